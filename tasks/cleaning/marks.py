"""Bracketed annotations. Structural marks become single control characters, and the others are removed."""

import re
from collections import Counter
from enum import StrEnum
from functools import lru_cache

from rapidfuzz import process
from rapidfuzz.distance import OSA


class Mark(StrEnum):
    CLIP = "\x10"
    CLIP_END = "\x11"
    TAPE = "\x12"
    TAPE_END = "\x13"
    PLAYS = "\x14"
    BREAK = "\x15"
    SOUNDBITE = "\x16"


LABEL_START = "\x03"
# These two immediately precede a speaker label's colon.
NARRATING = "\x01"
QUALIFIED = "\x02"

CLIPS = "VIDEOCLIP", "AUDIOCLIP", "VOICECLIP", "CLIP", "VIDEO", "AUDIO", "AUDIOTAPE"
TAPES = "VIDEOTAPE", "TAPE", "TAPEDINTERVIEW", "LIVEVIDEO", "VIDEOLIVEFEED", "LIVEFEED"
SINGLE_SPELLINGS = {"COMMERCIALBREAK": Mark.BREAK, "ANNOUNCEMENTS": Mark.BREAK, "VIDEOCLIPPLAYS": Mark.PLAYS}
SPELLINGS = SINGLE_SPELLINGS | {
    spelling.format(medium): mark
    for media, opener, closer in [(CLIPS, Mark.CLIP, Mark.CLIP_END), (TAPES, Mark.TAPE, Mark.TAPE_END)]
    for medium in media
    for mark, spellings in [(opener, ["BEGIN{}", "START{}", "{}BEGINS"]), (closer, ["END{}", "ENDOF{}", "{}ENDS"])]
    for spelling in spellings
}

# NPR marks music and sound effects in the same way as recorded speech, and closes neither.
SPOKEN_SOUNDBITE = re.compile(
    r"SOUND ?BITE OF (?:.*\b(?:ARCHIV\w+|RECORDING|BROADCAST|SHOW|PROGRAM|FILM|MOVIE|DOCUMENTARY|VIDEO|PODCAST|MONTAGE"
    r"|SPEECH|CONFERENCE|BRIEFING|HEARING|DEBATE|INTERVIEW|NEWS\w*|AD|ADVERT\w*|COMMERCIAL|RALLY|PROTEST|CLIP|TAPE)"
    r"|SONG)\b"
)
TIMESTAMP = re.compile(r"\[ ?\d{1,3}[:.;][\d:.;]{2,9}(?: ?(?:[AP]M ?)?\])?")
BRACKETS = re.compile(r"[(\[]([^()\[\]]{1,160})[)\]]( ?:)?")
# A mark that lost a bracket; 0 shares a key with the closing one.
MARK_WORDS = r"(?:B[A-Z]{3,5}|END(?: OF)?) (?:VIDEO|AUDIO) ?(?:CLIP|TAPE)|COMMERCIAL BREAK"
BROKEN_MARK = re.compile(rf"[(\[](?:{MARK_WORDS})0?|(?:{MARK_WORDS})[)\]]")
ENCLOSED_SPEECH = re.compile(r"[A-Z]: ")
NARRATION = re.compile(r"voice[- ]*over|on[- ]*cam", re.IGNORECASE)
ASIDE = re.compile(
    r"ph$|sic$|\?$|text$|blank$|muted$|in unison|via |through (?:an )?(?:transl|interp)|on (?:the )?(?:tele)?phone"
    r"|(?:inaud|unintell|bleep|crosstalk|laugh|applau|cheer|chant|singing|music|expletive|audio gap|off-mi|soundbite)"
    r"|speaking .*language|foreign language",
    re.IGNORECASE,
)


@lru_cache(maxsize=4096)
def parse_mark(content: str) -> Mark | None:
    """Return the mark that bracketed text represents, allowing for typos and for a description of the clip."""
    undescribed = re.sub(r'"[^"]*"|[,:].*| - .*', "", content.upper())
    if SPOKEN_SOUNDBITE.match(undescribed):
        return Mark.SOUNDBITE
    letters = re.sub(r"[^A-Z]", "", undescribed)
    # NBC opens a tape with "(Videotape, June 3, 2020)".
    if content.startswith(("Videotape", "Audiotape")):
        return Mark.TAPE if letters == "VIDEOTAPE" else Mark.CLIP
    if closest := process.extractOne(letters, list(SPELLINGS), scorer=OSA.distance, score_cutoff=len(letters) // 5):
        return SPELLINGS[closest[0]]
    if described := re.match(r"(BEGIN|END)\b.*(CLIP|VIDEO|AUDIO)", content):
        return SPELLINGS[described[1] + ("VIDEOTAPE" if "VIDEOTAPE" in letters else "CLIP")]
    return None


def replace_marks(text: str, counts: Counter[str]) -> str:
    def replace(brackets: re.Match[str]) -> str:
        content, colon = brackets[1].strip(), brackets[2] or ""
        if mark := parse_mark(content):
            # A mark that was never closed runs on into speech, and is left to BROKEN_MARK.
            return brackets[0] if ENCLOSED_SPEECH.search(content) and not content.isupper() else mark
        if NARRATION.match(content):
            return NARRATING + ":" if colon else " "
        if colon:
            return " UNKNOWN:" if content.startswith(("UNKNOWN", "UNIDENTIFIED")) else QUALIFIED + ":"
        if content.isupper() or ASIDE.match(content) or brackets[0][0] == "[":
            counts["aside"] += 1
            return " "
        return brackets[0]

    text, timestamps = TIMESTAMP.subn(" ", text)
    counts["timestamp"] += timestamps
    text = BRACKETS.sub(replace, text)
    if any(word in text for word in ("VIDEO", "AUDIO", "COMMERCIAL")):
        text = BROKEN_MARK.sub(lambda broken: parse_mark(broken[0]) or broken[0], text)
    return text
