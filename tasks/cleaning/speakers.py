"""Speaker labels, which cut a transcript into turns.

A label is the run of capitals before a colon. The hard part is where it starts, since speech ends in capitals too.
"""

import re
from dataclasses import dataclass
from functools import lru_cache

from mediastance.tasks.cleaning.marks import LABEL_START, NARRATING, QUALIFIED

MAX_LABEL_CHARS = 240
TITLES = {
    *("DR", "MR", "MRS", "MS", "REP", "SEN", "GOV", "MAYOR", "PRES", "SEC", "AMB", "FMR", "PROF", "REV", "FR"),
    *("LT", "GEN", "COL", "SGT", "CAPT", "MAJ", "ADM", "BRIG", "DET", "OFC"),
}
ABBREVIATIONS = TITLES | {
    *("ST", "JR", "SR", "RET", "DEPT", "ASST", "ATTY", "UNIV", "INC", "CO", "CORP", "ASSOC", "EXEC", "DIR"),
    *("MT", "FT", "PH", "VS", "NATL"),
}
ANONYMOUS_LABELS = (
    "UNIDENTIFIED",
    "UNKNOWN",
    "QUESTION",
    "REPORTER",
    "CROWD",
    "GROUP",
    "PROTESTER",
    "ANNOUNCER",
    "ALL",
)
ON_SCREEN = {"TEXT", "ON SCREEN TEXT", "ON-SCREEN TEXT", "GRAPHIC"}

COLON = re.compile(rf"[:;](?<=[A-Z0-9{NARRATING}{QUALIFIED}.,\"' ][:;])(?!\d\d|//)")
# Matched backwards from the colon, so the prefixes of McENANY, MacCALLUM and DeSANTIS are reversed.
CAPITALS = re.compile(
    rf"(?:[A-ZÀ-Þ0-9 ,.'\"&/#@+!?{NARRATING}{QUALIFIED}-]++|(?<=[A-Z]{{2}})(?:cM|caM|[eiua][DL])(?![A-Za-z]))*+"
)
SPEECH_END = re.compile(r"(\w*)(\.+|[?!]| --|^--)(?:[\"']+(?![A-Z])|(?=[\"']))? *-* *|^[ ,\"'\d-]+")
# The rest of a label such as AUTHOR, "TITLE: SUBTITLE":
SUBTITLE = re.compile(r'[^a-z:]{1,120}":')
WORD = re.compile(r"[^\W\d][\w'-]*")


@dataclass(slots=True)
class Turn:
    text: str
    name: str = ""
    """As written in the label, without rank or job. Empty where the speaker goes on after a mark."""
    job: str = ""
    is_narrating: bool = False
    """In voice-over or on camera, as only a taped package's reporter is."""

    @property
    def surname(self) -> str:
        return get_surname(self.name)


@lru_cache(maxsize=4096)
def get_surname(name: str) -> str:
    """Return the name that later labels use for this speaker. It is empty for an anonymous label."""
    words = [word for word in WORD.findall(name) if word not in {"JR", "SR", "II", "III"}]
    return words[-1] if words and words[0].removesuffix("S") not in ANONYMOUS_LABELS else ""


def split_turns(text: str, known_surnames: set[str]) -> list[Turn]:
    """Split `text`, which has no marks, and add its speakers to `known_surnames`."""
    turns = [Turn("")]
    start = search_offset = 0
    label: tuple[int, Turn] | None
    for colon in COLON.finditer(text):
        end = colon.start()
        if end < search_offset:
            continue
        run = CAPITALS.match(text[max(search_offset, end - MAX_LABEL_CHARS) : end][::-1])
        assert run
        index, min_label_start, search_offset = end - run.end(), max(start, end - MAX_LABEL_CHARS), colon.end()
        if colon[0] == ":" and (label_start := text.rfind(LABEL_START, min_label_start, end)) >= 0:
            index, label = label_start, (0, _parse_standardised_label(text[label_start + 1 : end]))
        else:
            label = _parse_label(text[index:end], at_turn_start=index == start, known_surnames=known_surnames)
        if label and (colon[0] == ":" or (not label[1].job and label[1].name in known_surnames)):
            turns[-1].text = text[start : index + label[0]].strip()
            turns.append(label[1])
            known_surnames.add(label[1].surname)
            known_surnames.discard("")
            subtitle = label[1].job.count('"') % 2 and SUBTITLE.match(text, search_offset)
            start = search_offset = subtitle.end() if subtitle else search_offset
    turns[-1].text = text[start:].strip()
    return turns if turns[0].text else turns[1:]


def _parse_label(run: str, at_turn_start: bool, known_surnames: set[str]) -> tuple[int, Turn] | None:
    """Return the label's offset in `run`, and its turn. `at_turn_start` means that no speech precedes `run`."""
    is_narrating, is_qualified = run.endswith(NARRATING), run.endswith((NARRATING, QUALIFIED))
    run = run.rstrip(f" ,{NARRATING}{QUALIFIED}")
    start, after_stop = _find_label_start(run, at_turn_start)
    name, _, job = run[start:].partition(",")
    words = name.split()
    last_words = WORD.findall(run[start:])[-1:]
    if last_words and last_words[0] in known_surnames and run.endswith(last_words[0]):
        surname_offset = len(run) - len(last_words[0])
        # "the U.S. COOPER" and "OK, COOPER" end in a short label; "ANN LEE, WIFE OF TOM LEE" is a long one.
        begins_label = after_stop and name[:1].isalpha()
        in_speech = len(words) < 2 and (not begins_label or job.strip() == last_words[0]) if job else not begins_label
        if in_speech or re.search(r"(?:[A-Z]\.){2} ?$", run[:surname_offset]):
            return surname_offset, Turn("", last_words[0], is_narrating=is_narrating)
    if not WORD.search(name):
        return (len(run), Turn("", is_narrating=True)) if is_narrating else None
    has_title = words[0].rstrip(".") in TITLES or words[0] == "UNIDENTIFIED"
    is_introduction = is_qualified or (len(words) > 1 and (has_title or bool(job)))
    if not (is_introduction or (after_stop and len(name) > 1 and name[0].isalpha() and name.rstrip()[-1].isalpha())):
        return None
    return start, Turn("", _strip_titles(words), job.strip(), is_narrating)


def _parse_standardised_label(label: str) -> Turn:
    name, _, job = label.rstrip(f" {NARRATING}{QUALIFIED}").partition(",")
    return Turn("", _strip_titles(name.split()), job.strip(), label.endswith(NARRATING))


def _strip_titles(words: list[str]) -> str:
    while len(words) > 1 and words[0].rstrip(".") in TITLES:
        words = words[1:]
    return " ".join(words).upper()


@lru_cache(maxsize=4096)
def _find_label_start(run: str, at_turn_start: bool) -> tuple[int, bool]:
    """Return the end of the last sentence in `run`, and whether there is one."""
    start, after_stop = 0, at_turn_start
    for stop in SPEECH_END.finditer(run):
        if stop.end() == len(run):
            break
        word, mark = stop.groups("")
        in_job = after_stop and re.search(r"\w \S+ ?,", run[start : stop.start()])
        if in_job and (run[start : stop.end()].count('"') % 2 or mark == " --" or not stop[0].endswith(" ")):
            continue
        initial = len(word) == 1 and word.isalpha() and (after_stop or run[stop.end(2) + 1 : stop.end(2) + 2] == ".")
        if mark == "." and (word in ABBREVIATIONS or initial):
            continue
        start, after_stop = stop.end(), after_stop or bool(mark)
    return start, after_stop
