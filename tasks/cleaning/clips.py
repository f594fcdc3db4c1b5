"""Classify each turn as the outlet's own speech, one of its taped packages, or a clip of other people.

A fifth of real transcripts have marks that do not balance. Those are repaired from who is speaking: a clip that is
never closed ends when somebody from the studio speaks, and one that is never opened starts after they last did.
"""

import re
from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from typing import Literal

from mediastance.tasks.cleaning.marks import Mark
from mediastance.tasks.cleaning.speakers import Turn, split_turns

Kind = Literal["speech", "package", "clip"]

MARKS = re.compile(f"([{''.join(Mark)}])")
OPENERS = {Mark.CLIP, Mark.TAPE, Mark.PLAYS, Mark.SOUNDBITE}
UNPAIRED_OPENERS = {Mark.PLAYS, Mark.SOUNDBITE}
CLOSERS = {Mark.CLIP_END, Mark.TAPE_END}
STAFF = re.compile(r"HOST|ANCHOR|CORRESPONDENT|REPORTER|BYLINE")


@dataclass
class Span:
    """The turns between two marks. The start and the end of a transcript count as breaks."""

    opener: Mark
    turns: list[Turn]
    closer: Mark
    in_tape: bool = False
    """Between a tape's opener and its own closer."""


@dataclass
class Studio:
    network: str
    surnames: set[str] = field(default_factory=set)
    staff_surnames: set[str] = field(default_factory=set)

    def is_live(self, turn: Turn) -> bool:
        return turn.surname in self.surnames and not turn.is_narrating

    def is_own(self, turn: Turn) -> bool:
        return turn.surname in self.surnames or turn.is_narrating or self.employs(turn)

    def employs(self, turn: Turn) -> bool:
        return bool(STAFF.search(turn.job) if turn.job.startswith(self.network) else STAFF.fullmatch(turn.job))

    def classify_tape(self, turns: list[Turn]) -> Kind:
        """A tape in which nobody from the outlet speaks is a clip."""
        return "package" if any(self.is_own(turn) or not turn.name for turn in turns) else "clip"


def classify_turns(text: str, network: str, counts: Counter[str]) -> Iterator[tuple[Turn, Kind]]:
    spans = _split_spans(text)
    studio = _identify_studio(spans, network)
    tape: list[Turn] = []
    for span in spans:
        for turns, kind in _classify_span(span, studio, counts):
            if kind == "speech" and span.in_tape:
                tape += turns
            else:
                yield from ((turn, kind) for turn in turns)
        if span.closer == Mark.TAPE_END:
            kind = studio.classify_tape(tape)
            yield from ((turn, kind) for turn in tape)
            tape = []


def _split_spans(text: str) -> list[Span]:
    pieces = MARKS.split(text)
    marks = [Mark.BREAK, *map(Mark, pieces[1::2]), Mark.BREAK]
    known_surnames: set[str] = set()
    spans = [
        Span(marks[index], split_turns(piece, known_surnames), marks[index + 1])
        for index, piece in enumerate(pieces[::2])
    ]
    tape_start = None
    for index, span in enumerate(spans):
        if span.opener == Mark.TAPE:
            tape_start = index
        if span.closer == Mark.TAPE_END and tape_start is not None:
            for inner_span in spans[tape_start : index + 1]:
                inner_span.in_tape = True
        if span.closer in {Mark.TAPE_END, Mark.BREAK}:
            tape_start = None
    return spans


def _identify_studio(spans: list[Span], network: str) -> Studio:
    studio = Studio(network.upper().replace("-", " "))
    for span in spans:
        if span.in_tape or (span.opener, span.closer) == (Mark.CLIP, Mark.CLIP_END):
            continue
        is_unmarked = span.opener not in OPENERS and span.closer not in CLOSERS
        studio.surnames.update(
            turn.surname for turn in span.turns if not turn.is_narrating and (is_unmarked or studio.employs(turn))
        )
        studio.staff_surnames.update(turn.surname for turn in span.turns if turn.job and studio.employs(turn))
    studio.surnames.discard("")
    return studio


def _classify_span(span: Span, studio: Studio, counts: Counter[str]) -> list[tuple[list[Turn], Kind]]:
    turns, opener, closer = span.turns, span.opener, span.closer
    if (opener, closer) == (Mark.CLIP, Mark.CLIP_END):
        return [(turns, "clip")]
    opens = opener in OPENERS and not (span.in_tape and opener == Mark.TAPE)
    closes = closer in CLOSERS and not (span.in_tape and closer == Mark.TAPE_END)

    if opens and closes and opener not in UNPAIRED_OPENERS:
        counts["repaired: closed by another kind"] += 1
        # A reporter's package may open with an interviewee. Otherwise a clip's first speakers are in the clip.
        is_tape = opener == Mark.TAPE or any(turn.is_narrating or studio.employs(turn) for turn in turns)
        end = 0 if is_tape else _find_index(turns, lambda turn: studio.is_own(turn) or not turn.name)
        return [(turns[:end], "clip"), (turns[end:], studio.classify_tape(turns))]
    parts: list[tuple[list[Turn], Kind]] = []
    if opens:
        counts["repaired: never closed"] += opener not in UNPAIRED_OPENERS
        # With no label, nothing shows that the speaker changed.
        continues_turn = bool(turns) and not turns[0].name and (len(turns) == 1 or opener in UNPAIRED_OPENERS)
        end = 0 if continues_turn else _find_index(turns, studio.is_live if opener == Mark.TAPE else studio.is_own)
        if opener == Mark.SOUNDBITE and not continues_turn:
            end = _find_soundbite_end(turns, studio)
        parts.append((turns[:end], studio.classify_tape(turns[:end]) if opener == Mark.TAPE else "clip"))
        turns = turns[end:]
    if not closes:
        return [*parts, (turns, "speech")]
    counts["repaired: never opened"] += 1
    start = _find_index(turns, lambda turn: turn.is_narrating)
    if closer == Mark.TAPE_END and start < len(turns):
        return [*parts, (turns[:start], "speech"), (turns[start:], "package")]
    start = len(turns) - _find_index(turns[::-1], lambda turn: studio.is_own(turn) or not turn.name)
    return [*parts, (turns[:start], "speech"), (turns[start:], "clip")]


def _find_soundbite_end(turns: list[Turn], studio: Studio) -> int:
    """A guest of the studio can also be the one who is heard in the recording; a host or reporter cannot."""
    surnames = studio.surnames
    if turns and studio.staff_surnames and turns[0].surname not in studio.staff_surnames:
        surnames = surnames - {turns[0].surname}
    return _find_index(turns, lambda turn: turn.surname in surnames or turn.is_narrating)


def _find_index(turns: list[Turn], predicate: Callable[[Turn], bool]) -> int:
    return next((index for index, turn in enumerate(turns) if predicate(turn)), len(turns))
