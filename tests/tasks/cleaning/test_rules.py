import random

import polars as pl
import pytest

from mediastance.core.workspace import Workspace
from mediastance.tasks.cleaning.clean import clean_corpus
from mediastance.tasks.cleaning.transcript import clean_captions, clean_official
from mediastance.tasks.ingestion.import_transcripts import import_transcripts
from mediastance.tasks.slicing.selection import slice_corpus

HOST = "ANN LEE, CNN HOST: Hello. "
CLIP = "BO PARK, SENATOR: Clip words. "


def get_texts(text, network="cnn"):
    return [sentence for _, _, sentence in clean_official(text, network).sentences]


@pytest.mark.parametrize(
    ("opener", "closer"),
    [
        ("(BEGIN VIDEO CLIP)", "(END VIDEO CLIP)"),
        ("(BEGIN AUDIO CLIP)", "(END AUDIO CLIP)"),
        ("(BEGIN VIDEO CLIP, POLITICAL AD)", "(END OF VIDEO CLIP)"),
        ('(BEGIN "A SONG" VIDEO CLIP)', "(END VIDOE LCIP)"),
        ("(VIDEO CLIP BEGINS)", "(VIDEO CLIP ENDS)"),
        ("(BEING VIDEO CLIP)", "[END VIDEO CLIP]"),
        ("(BEGIN VIDEOTAPE)", "(END VIDEOTAPE)"),
        ("(BEGIN VIDEOTAPE)", "(END VIDEO CLIP)"),
        ("(BEGIN VIDEO CLIP)", "(END VIDEOTAPE)"),
        ("BEGIN VIDEO CLIP)", "(END VIDEO CLIP0"),
        ("(BEGIN VIDEO CLIP)", "(COMMERICAL BREAK)"),
        ("(BEGIN VIDEO CLIP)", "(BEGIN VIDEO CLIP)"),
        ("(BEGIN VIDEO CLIP)", ""),
        ("(BEGIN VIDEOTAPE)", ""),
        ("[VIDEO CLIP PLAYS]", ""),
        ("", "(END VIDEO CLIP)"),
    ],
)
def test_clip_is_removed_and_the_host_is_kept(opener, closer):
    assert get_texts(f"{HOST}{opener}{CLIP}{closer}LEE: Back again.") == ["Hello.", "Back again."]


def test_an_unclosed_clip_does_not_swallow_speech_up_to_the_next_closer():
    cleaned = clean_official(
        f"{HOST}(BEGIN VIDEO CLIP){CLIP}LEE: Mine. CY ORR, GUEST: Live. (BEGIN VIDEO CLIP){CLIP}(END VIDEO CLIP) More.",
        "cnn",
    )
    assert [row[2] for row in cleaned.sentences] == ["Hello.", "Mine.", "Live.", "More."]
    assert (cleaned.counts["repaired: never closed"], cleaned.counts["turn in a clip"]) == (1, 2)


def test_speech_goes_on_after_a_clip_that_only_plays():
    assert get_texts(f"{HOST}[VIDEO CLIP PLAYS] Quite a sight. CY ORR, GUEST: Yes.") == [
        "Hello.",
        "Quite a sight.",
        "Yes.",
    ]


def test_an_absent_hosts_taped_interview_stays():
    text = f"{HOST}(BEGIN VIDEOTAPE) AL DAY, HOST: Why? CY ORR, AUTHOR: Because. (END VIDEOTAPE) LEE: Thanks."
    assert get_texts(text) == ["Hello.", "Why?", "Because.", "Thanks."]


def test_a_package_stays_without_the_clip_inside_it():
    text = (
        f"{HOST}(BEGIN VIDEOTAPE) DI FOX, CNN CORRESPONDENT (voice-over): Dawn. ED KIM, FARMER: Dry. (on camera): Why? "
        f"(BEGIN VIDEO CLIP){CLIP}(END VIDEO CLIP) FOX (voice over): Dusk. (END VIDEOTAPE) LEE: Thanks."
    )
    assert clean_official(text, "cnn").sentences == [
        ("ANN LEE", "speech", "Hello."),
        ("DI FOX", "package", "Dawn."),
        ("ED KIM", "package", "Dry."),
        ("DI FOX", "package", "Why?"),
        ("DI FOX", "package", "Dusk."),
        ("ANN LEE", "speech", "Thanks."),
    ]


@pytest.mark.parametrize(
    ("text", "speaker", "before"),
    [
        ("It is so. REP. JO RAY (D-NY): Yes.", "JO RAY", "It is so."),
        ("It is so.KAY McENROE, PRESS SECRETARY: Yes.", "KAY MCENROE", "It is so."),
        ("It is so LEE: Yes.", "ANN LEE", "It is so"),
        ("It is soLEE: Yes.", "ANN LEE", "It is so"),
        ("It is so. LEE; Yes.", "ANN LEE", "It is so."),
        ("Ask the FBI. LEE: Yes.", "ANN LEE", "Ask the FBI."),
        ("Not in the U.S. LEE: Yes.", "ANN LEE", "Not in the U.S."),
        ("Not in the U.S. DR. AL DAY, FORMER U.S. SURGEON: Yes.", "AL DAY", "Not in the U.S."),
        ('This is "THE DESK." LEE: Yes.', "ANN LEE", 'This is "THE DESK."'),
        ('Go on. AL DAY, AUTHOR, "WHY? A LIFE: PART TWO": Yes.', "AL DAY", "Go on."),
        ("Go on. AL DAY, FORMER POLICE CHIEF" + ", CITY OF ST. ELMO" * 6 + ": Yes.", "AL DAY", "Go on."),
        ("Go on. UNIDENTIFIED MALE (through translator): Yes.", "UNIDENTIFIED MALE", "Go on."),
        ("Go on. TEXT: POLICE LINE - 1999. LEE: Yes.", "ANN LEE", "Go on."),
    ],
)
def test_speaker_labels(text, speaker, before):
    assert clean_official(HOST + text, "cnn").sentences[1:] == [
        ("ANN LEE", "speech", before),
        (speaker, "speech", "Yes."),
    ]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Read the Guide to COVID: Questions and all.", ["Read the Guide to COVID: Questions and all."]),
        ("It is at 8:00 p.m. Eastern, Ms. Ray.", ["It is at 8:00 p.m. Eastern, Ms. Ray."]),
        ("One[20:15:03]two [20.30.10] three [20:15:] four [20:05:12 five.", ["One two three four five."]),
        ("We (INAUDIBLE) met Jon (ph), a [bleep] fool. (CROSSTALK)", ["We met Jon, a fool."]),
        (
            "It`s a low- income\xa0area, pre- and post-war &amp; poor.",
            ["It's a low-income area, pre- and post-war & poor."],
        ),
        ("A hard\nwrap\r\n\r\nhere.Thank you.", ["A hard wrap here.", "Thank you."]),
        ('He said "Go. Now." Then "Stop. Please.', ['He said "Go.', 'Now."', 'Then "Stop.', "Please."]),
        ('It was "fine."Next came rain."Why?" he asked.', ['It was "fine."', "Next came rain.", '"Why?" he asked.']),
        ("Ask me. No. OK. It is No. 1.", ["Ask me.", "No.", "OK.", "It is No. 1."]),
        ("My 401(k) is gone.", ["My 401(k) is gone."]),
    ],
)
def test_text(text, expected):
    assert get_texts(HOST + text)[1:] == expected


@pytest.mark.parametrize(
    ("head", "tail"),
    [
        (
            "SummaryPolice did a thing.Transcript",
            "THIS IS A RUSH TRANSCRIPT. THIS COPY MAY NOT BE FINAL AND MAY BE UPDATED. END",
        ),
        (
            "Police headline\nNEW\nYou can now listen to Fox News articles!\n"
            'This is a rush transcript from "The Desk," May 1, 2020. This copy may be updated.\n',
            "Content and Programming Copyright 2020 Some Network, LLC. ALL RIGHTS RESERVED.",
        ),
        ("Summary:Police did a thing. And another.", ""),
        ("", "Copyright 2020 Some Transcriber, LLC. All materials herein are protected."),
    ],
)
def test_notices(head, tail):
    assert get_texts(head + HOST + tail) == ["Hello."]


def test_captions():
    text = ">> Dr. Lee called the police\nin the u.s. today. they came. [ applause ] >>> reporter: why? ♪ la la ♪"
    assert [row[2] for row in clean_captions(text).sentences] == [
        "dr. lee called the police in the u.s. today.",
        "they came.",
        "why?",
    ]


def test_no_arrangement_of_marks_loses_the_hosts_speech_or_leaks_a_clip():
    marks = ["(BEGIN VIDEO CLIP)", "(END VIDEO CLIP)", "(BEGIN VIDEOTAPE)", "(END VIDEOTAPE)", "(COMMERCIAL BREAK)"]
    rng = random.Random(0)
    for _ in range(500):
        chosen = rng.choices(marks, k=6)
        text = HOST + "".join(
            f"{mark} BO {'ABCDEF'[index]}PARK, SENATOR: Words {index}. LEE: Turn {index}. "
            for index, mark in enumerate(chosen)
        )
        in_clips = {index for index in range(5) if chosen[index : index + 2] == marks[:2]}
        texts = get_texts(text)
        expected = ["Hello.", *(f"Turn {index}." for index in range(6) if index not in in_clips)]
        assert sorted(text for text in texts if not text.startswith("Words")) == expected
        # Only the turn after a clip's opener is certain to be in a clip; after any other mark it may be live.
        assert not {f"Words {index}." for index, mark in enumerate(chosen) if mark == marks[0]} & set(texts)


def test_little_markup_is_left_in_the_real_corpus(real_corpus, tmp_path):
    workspace = Workspace.create(tmp_path)
    corpus = workspace.corpus
    assert import_transcripts(corpus, [real_corpus]).counts == {"new": 1075}
    assert (clean_corpus(corpus), clean_corpus(corpus)) == (1075, 0)
    sentences = slice_corpus(workspace).keyword_sentences
    markup = sentences.filter(
        pl.col("text").str.contains(r"[A-Z]{3}\)?:|[\[\]`\x00-\x1f]|\([A-Z]{3}|(?i)rush transcript")
    )
    assert len(sentences) > 4000
    assert len(markup) <= 0.002 * len(sentences)
