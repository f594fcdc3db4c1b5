import pytest

from mediastance.tasks.cleaning.transcript import clean_captions, clean_official

HOST = "ODA QUILL, HOST:\n\nHello.\n\n"
CLIP = "\n\nSEN. REX TOLL: Clip words.\n\n"
SCRIPT = "\nif (window && window.kit) {\n kit.push(function(Kit) { Kit.insertAd('a'); });\n} else {\n log('No.');\n}\n"


def clean(text):
    return [(speaker, sentence) for speaker, _, sentence in clean_official(text, "npr").sentences]


@pytest.mark.parametrize(
    "unspoken",
    [
        f"(BEGIN TAPE){CLIP}(END TAPE)",
        f"(Videotape, June 3, 2020){CLIP}(End videotape)",
        f"(SOUNDBITE OF ARCHIVED RECORDING){CLIP}UNIDENTIFIED PERSON #1: More.",
        f'(Soundbite of TV show, "The Pier"){CLIP}',
        SCRIPT,
    ],
)
def test_clips_and_scripts_are_removed(unspoken):
    assert clean(f"{HOST}{unspoken}\n\nQUILL: Back.") == [("ODA QUILL", "Hello."), ("ODA QUILL", "Back.")]


@pytest.mark.parametrize(
    ("label", "expected"),
    [
        ("(SOUNDBITE OF MUSIC)\n\nIDA MARSH", "IDA MARSH"),
        ("Dr. IDA MARSH (Historian, Vale College)", "IDA MARSH"),
        ("REX TOLL, Harbour Police Chief", "REX TOLL"),
        ("Senator REX TOLL (Independent, Vale)", "REX TOLL"),
        ("Ms. QUILL", "ODA QUILL"),
        ("Unidentified Man", "UNIDENTIFIED MAN"),
        ("UNIDENTIFIED PERSON #1", "UNIDENTIFIED PERSON #1"),
    ],
)
def test_speaker_labels(label, expected):
    assert clean(f"{HOST}{label}: Yes.") == [("ODA QUILL", "Hello."), (expected, "Yes.")]


@pytest.mark.parametrize("text", ["Oda Quill: One.\nRex Toll: Two.", "ODA QUILL: One\nREX TOLL: Two."])
def test_labels_that_only_a_line_break_identifies(text):
    assert [speaker for speaker, _ in clean(text)] == ["ODA QUILL", "REX TOLL"]


@pytest.mark.parametrize("speech", ["Breaking News: it rains.", "OK, here it is: rain.", "The FBI, he said: no."])
def test_speech_with_a_colon_is_no_label(speech):
    assert clean(HOST + speech)[1:] == [("ODA QUILL", speech)]


@pytest.mark.parametrize(
    ("head", "tail"),
    [
        (
            "Transcript: The Pier\n\nTHIS IS A RUSH TRANSCRIPT FOR 'WEEK' ON June 3, 2020 and it will be updated.\n\n",
            "TO ORDER A VIDEO OF THIS TRANSCRIPT, PLEASE CALL 800-555-0100",
        ),
        ("", "Copyright © 2020 Vale Radio. All rights reserved. Visit our website."),
        ("The Pier\nCopyright 2020 Vale News All Rights Reserved\n\n", ""),
        ("The Pier\nLength: 740 words\nHighlight: It closed.\nBody\n\n", "Classification\nLanguage: ENGLISH\n"),
    ],
)
def test_notices_are_removed(head, tail):
    assert clean(head + HOST + tail) == [("ODA QUILL", "Hello.")]


def test_shared_surname_is_not_attributed():
    text = "PAUL REYES, SENATOR: One. REYES: Two. DANA REYES, MAYOR: Three. REYES: Four. P. REYES: Five."
    assert [speaker for speaker, _ in clean(text)] == ["PAUL REYES", "PAUL REYES", "DANA REYES", "REYES", "PAUL REYES"]


def test_unpunctuated_speech_is_split_without_loss():
    text = " ".join(f"on pier {index} the ferry left late and the weather stayed mild" for index in range(300))
    for cleaned in clean_captions(text), clean_official(text, "cnn"):
        pieces = [sentence for _, _, sentence in cleaned.sentences]
        assert " ".join(pieces) == text
        assert max(map(len, pieces)) <= 240
