"""Match an imported row to its stored item, so that the answer keeps the item's role and draw."""

import re
from collections import defaultdict
from collections.abc import Container, Iterable
from typing import NamedTuple

from rapidfuzz import fuzz, process

from mediastance.core.near_duplicates import MIN_SIMILARITY, MIN_SUBSTRING_LENGTH
from mediastance.core.storage.label_log import Item
from mediastance.core.study import Study
from mediastance.core.tables.reading import Row
from mediastance.core.text import make_text_key, normalise_whitespace
from mediastance.tasks.labelling import label_studio
from mediastance.tasks.labelling.identifiers import BLIND_ID_PATTERN, make_blind_id

# A row with a valid id may differ from its item by more than a near-duplicate does.
MIN_SIMILARITY_WITH_ID = 75
# What a spreadsheet leaves of a text that it evaluated as a formula.
SPREADSHEET_ERROR = re.compile(r"#[\w/]+[!?]|#N/A|Err:\d+")


class Pair(NamedTuple):
    text: str
    hypothesis: str

    def make_key(self) -> tuple[str, str]:
        return make_text_key(self.text), make_text_key(self.hypothesis)


class ItemMatcher:
    def __init__(self, study: Study, items: Iterable[Item] | None = None) -> None:
        """Without `items`, ids are ignored and rows are matched only with each other."""
        self._study, self._uses_ids = study, items is not None
        self._pairs_by_id: dict[str, Pair] = {}
        self._pairs_by_key: dict[tuple[str, str], Pair] = {}
        self._drawn_by_text_key: dict[str, list[Pair]] = defaultdict(list)
        for item in items or []:
            self._pairs_by_id[make_blind_id(item.text, item.hypothesis)] = pair = Pair(item.text, item.hypothesis)
            key = pair.make_key()
            self._pairs_by_key.setdefault(key, pair)
            if item.round:
                self._drawn_by_text_key[key[0]].append(pair)
        self._text_keys = {text_key for text_key, _ in self._pairs_by_key}
        self._hypothesis_keys = {hypothesis_key for _, hypothesis_key in self._pairs_by_key}

    def match_row(self, row: Row) -> Pair:
        """Return the stored spelling of the row's pair. Raise ValueError if it could belong to the wrong item."""
        blind_id = (row[label_studio.ID_KEY] or row["id"]).lower()
        if self._uses_ids and re.fullmatch(BLIND_ID_PATTERN, blind_id):
            return self._match_id(blind_id, row)
        if SPREADSHEET_ERROR.fullmatch(row["text"]):
            raise ValueError(f"a spreadsheet replaced the text with {row['text']}; restore the text or the id")
        if not make_text_key(row["text"]):
            raise ValueError("the text is empty")
        if drawn := self._match_drawn_text(row):
            return drawn
        hypothesis = self._study.normalise_hypothesis(normalise_whitespace(row["hypothesis"]))
        pair = Pair(normalise_whitespace(row["text"]), hypothesis)
        return self._pairs_by_id.get(make_blind_id(*pair)) or self._pairs_by_key.setdefault(pair.make_key(), pair)

    def is_drawn(self, text: str, hypothesis: str) -> bool:
        return (text, hypothesis) in self._drawn_by_text_key.get(make_text_key(text), [])

    def _match_id(self, blind_id: str, row: Row) -> Pair:
        if not (pair := self._pairs_by_id.get(blind_id)):
            raise ValueError(f"id {blind_id} was not drawn in this workspace; import the sheet where it was made")
        for column, expected, stored_keys in zip(
            Pair._fields, pair, [self._text_keys, self._hypothesis_keys], strict=True
        ):
            if _is_other_text(row[column], expected, stored_keys):
                raise ValueError(
                    f"id {blind_id} belongs to another {column}, '{expected[:60]}'; was one column sorted without "
                    "the others? If the labels fit the text and hypothesis beside them, delete the id column"
                )
        return pair

    def _match_drawn_text(self, row: Row) -> Pair | None:
        text_key, hypothesis_key = Pair(row["text"], row["hypothesis"]).make_key()
        candidates = [
            pair
            for pair in self._drawn_by_text_key.get(text_key, [])
            if hypothesis_key in {"", make_text_key(pair.hypothesis)}
        ]
        if not hypothesis_key and len({pair.hypothesis for pair in candidates}) > 1:
            raise ValueError("this sentence was drawn for several hypotheses; give its id or its hypothesis")
        if candidates:
            return max(candidates, key=lambda pair: fuzz.ratio(pair.text, row["text"]))
        # A near-duplicate is never matched, since one word can negate a sentence.
        if not hypothesis_key and (
            nearest := process.extractOne(
                text_key, list(self._drawn_by_text_key), scorer=fuzz.ratio, score_cutoff=MIN_SIMILARITY
            )
        ):
            for _, hypothesis in self._drawn_by_text_key[nearest[0]]:
                if hypothesis != self._study.claims[0]:
                    raise ValueError(f"it is nearly a sentence drawn for '{hypothesis}'; give its id or hypothesis")
        return None


def _is_other_text(cell: str, expected: str, stored_keys: Container[str]) -> bool:
    """Return whether `cell` holds another text, as opposed to a garbled or truncated copy of `expected`."""
    key, expected_key = make_text_key(cell), make_text_key(expected)
    if key in {"", expected_key} or SPREADSHEET_ERROR.fullmatch(cell):
        return False
    is_truncated = len(key) >= MIN_SUBSTRING_LENGTH and key in expected_key
    return key in stored_keys or not (is_truncated or fuzz.ratio(key, expected_key) >= MIN_SIMILARITY_WITH_ID)
