"""Parse a labelled table: a returned sheet, an export, or a file from another tool."""

from collections import defaultdict
from pathlib import Path

from mediastance.core.errors import UserError
from mediastance.core.records import STANCES, Role
from mediastance.core.storage.labels import SKIP, Label
from mediastance.core.study import Study
from mediastance.core.tables.reading import Row, Table, read_table
from mediastance.core.text import make_text_key
from mediastance.tasks.labelling.identifiers import LabellerNames
from mediastance.tasks.labelling.label_studio import get_user_number, read_tasks
from mediastance.tasks.labelling.sheet_matching import ItemMatcher

COLUMN_ALIASES = {
    **dict.fromkeys(["premise", "sentence"], "text"),
    **dict.fromkeys(["labeler", "annotator", "coder", "rater"], "labeller"),
    "claim": "hypothesis",
    "role": "split",
    "flag": "flagged",
    "notes": "note",
}
LABEL_STUDIO_TEAM = "Label Studio"
# Numbers are refused, because every data set orders the classes differently.
LABELS_BY_SPELLING = {spelling: stance for stance in STANCES for spelling in (stance, stance[0])} | {SKIP: SKIP}
# Beside any of these or another single letter, "n" may mean no or negative, and "c" may mean con or correct.
OTHER_SCHEME_LABELS = {"yes", "no", "pos", "neg", "positive", "negative", "pro", "con", "correct", "incorrect"}
ROLES_BY_SPLIT: dict[str, Role] = {
    **dict.fromkeys(["", "train", "training", "pool"], "train"),
    **dict.fromkeys(["validation", "valid", "val", "dev"], "validation"),
    # Only a draw makes an audit item. Another workspace's audit is held out here, but corrects nothing.
    **dict.fromkeys(["test", "audit"], "test"),
}
FALSE_SPELLINGS = {"", "false", "0", "no", "n"}
TRUE_SPELLINGS = {"true", "1", "yes", "y", "x"}

type LabelledRow = tuple[Row, Label]


def read_label_table(path: Path) -> Table:
    if path.suffix.lower() == ".json":
        return read_tasks(path, COLUMN_ALIASES)
    return read_table(path, ["text", "label"], COLUMN_ALIASES)


def parse_labels(
    table: Table, study: Study, matcher: ItemMatcher, names: LabellerNames, labeller: str = ""
) -> list[LabelledRow]:
    """Parse the rows that have a label, a flag or a note. Invalid rows are added to `table.rejected`."""
    _check_abbreviations(table)
    _check_hypothesis_column(table, study)
    has_several_users = len({*map(get_user_number, table.rows)} - {""}) > 1
    groups: dict[tuple[object, ...], list[LabelledRow]] = defaultdict(list)
    for row in table.rows:
        try:
            if row["label"] or row["note"] or _parse_boolean(row, "flagged"):
                name = names.normalise_name(_choose_labeller(row, labeller, table.path, has_several_users))
                label = _parse_label(row, name, matcher)
                groups[label.text, label.hypothesis, label.labeller, label.adjudication].append((row, label))
        except ValueError as error:
            table.reject(row, str(error))
    labelled_rows = []
    for group in groups.values():
        if len({label.label for _, label in group} - {""}) <= 1:
            labelled_rows += group
        else:
            numbers = ", ".join(str(row.number) for row, _ in group)
            for row, _ in group:
                table.reject(row, f"rows {numbers} give one labeller's different labels for the same sentence")
    return labelled_rows


def _parse_boolean(row: Row, column: str) -> bool:
    if (spelling := row[column].lower()) not in TRUE_SPELLINGS | FALSE_SPELLINGS:
        raise ValueError(f"{column} '{row[column]}' is neither true nor false")
    return spelling in TRUE_SPELLINGS


def _get_spelling(row: Row) -> str:
    return row["label"].lower().rstrip(".")


def _check_abbreviations(table: Table) -> None:
    spellings = {*map(_get_spelling, table.rows)}
    abbreviations = {spelling for spelling in spellings if len(spelling) == 1 and spelling.isalpha()}
    foreign = (abbreviations | (spellings & OTHER_SCHEME_LABELS)) - LABELS_BY_SPELLING.keys()
    if foreign and (ambiguous := abbreviations - foreign):
        raise UserError(
            f"{table.path} has the label '{min(foreign)}', so '{max(ambiguous)}' may not mean "
            f"{LABELS_BY_SPELLING[max(ambiguous)]}, and nothing was read; use only {', '.join(STANCES)} and skip"
        )


def _check_hypothesis_column(table: Table, study: Study) -> None:
    """Without a hypothesis column every row gets the first claim, which is wrong if another column names one."""
    if "hypothesis" in table.headers:
        return
    keys = {make_text_key(text) for claim in study.hypotheses for text in (claim.text, claim.negation) if text}
    for column, heading in table.headers.items():
        if column not in {"text", "note"} and any(make_text_key(row[column]) in keys for row in table.rows):
            raise UserError(f"{table.path}: column '{heading}' holds a hypothesis of the study; rename it 'hypothesis'")


def _choose_labeller(row: Row, labeller: str, path: Path, has_several_users: bool) -> str:
    if user_number := get_user_number(row):
        # The file's name would not do, since each export of one project has a new one.
        team = labeller or LABEL_STUDIO_TEAM
        return f"{team} user {user_number}" if has_several_users or team == LABEL_STUDIO_TEAM else labeller
    return row["labeller"] or labeller or path.stem


def _parse_label(row: Row, labeller: str, matcher: ItemMatcher) -> Label:
    text, hypothesis = matcher.match_row(row)
    if row["label"] and _get_spelling(row) not in LABELS_BY_SPELLING:
        raise ValueError(f"label '{row['label']}' is not one of {', '.join(STANCES)}")
    if row["split"].lower() not in ROLES_BY_SPLIT:
        raise ValueError(f"split '{row['split']}' is not one of train, pool, validation, test")
    return Label(
        text,
        hypothesis,
        LABELS_BY_SPELLING.get(_get_spelling(row), ""),
        labeller,
        ROLES_BY_SPLIT[row["split"].lower()],
        adjudication=_parse_boolean(row, "adjudication"),
        context_shown=_parse_boolean(row, "context_shown"),
        flagged=_parse_boolean(row, "flagged"),
        note=row["note"],
        model_labelled=_parse_boolean(row, "model_labelled"),
    )
