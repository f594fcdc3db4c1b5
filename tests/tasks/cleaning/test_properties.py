import re

from hypothesis import given
from hypothesis import strategies as st

from mediastance.core.text import make_text_key
from mediastance.tasks.cleaning.transcript import clean_captions, clean_official

PIECES = [
    *["(BEGIN VIDEO CLIP)", "(END VIDEO CLIP)", "(BEGIN VIDEOTAPE)", "(END VIDEOTAPE)", "(COMMERCIAL BREAK)"],
    *[
        "AL DAY, CNN HOST:",
        "DAY:",
        "(voice-over):",
        "[20:15:03]",
        "(CROSSTALK)",
        "McKAY;",
        "THIS IS A RUSH TRANSCRIPT.",
    ],
    *["police", "Dr.", "U.S.", "it.Thank", "&amp;", "&#16;", "&#x0;", "â€", "İ", ">>", "Summary", "Transcript"],
    *"()[]\"'.,:;?!- \n`♪…\x01\x10\x15",
]
markup = st.lists(st.sampled_from(PIECES) | st.text(max_size=4), max_size=40).map("".join)
sentences = st.lists(st.sampled_from(["police", "came", "home", "late", "today"]), min_size=2, max_size=6).map(
    lambda words: " ".join(words).capitalize() + "."
)


@given(markup)
def test_any_text_cleans_to_tidy_sentences(text):
    for _, _, sentence in clean_official(text, "cnn").sentences + clean_captions(text).sentences:
        assert sentence == " ".join(sentence.split()) and make_text_key(sentence)
        assert not re.search(r"[\x00-\x1f]", sentence)


@given(st.lists(st.tuples(sentences, st.sampled_from([" ", "\n", "\r\n", "\xa0 ", " [20:01:02] ", " (LAUGHTER) "]))))
def test_plain_speech_survives_whatever_stands_between_its_sentences(speech):
    text = "AL DAY, HOST: " + "".join(sentence + gap for sentence, gap in speech)
    assert clean_official(text, "cnn").sentences == [("AL DAY", "speech", sentence) for sentence, _ in speech]
