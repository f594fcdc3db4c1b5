"""Import a labelled table into the label store."""

from collections import Counter
from dataclasses import dataclass
from pathlib import Path

from mediastance.core.errors import UserError
from mediastance.core.records import STANCES
from mediastance.core.storage.label_log import Author, LabelLog
from mediastance.core.storage.labels import Label, Outcome
from mediastance.core.study import Study
from mediastance.core.tables.reading import Rejection, Table
from mediastance.core.workspace import Workspace
from mediastance.tasks.labelling.identifiers import LabellerNames
from mediastance.tasks.labelling.label_studio import get_user_number
from mediastance.tasks.labelling.label_tables import LABEL_STUDIO_TEAM, LabelledRow, parse_labels, read_label_table
from mediastance.tasks.labelling.sheet_matching import ItemMatcher


@dataclass(frozen=True)
class LabelImport:
    outcomes: Counter[Outcome]
    rejected: list[Rejection]
    default_labellers: list[str]
    """The names given to rows that name no labeller."""
    model_labellers: list[str]
    """The file's labellers that are declared to be models, by this import or an earlier one."""
    inferred_hypothesis_count: int
    """Rows without a hypothesis whose sentence was drawn for a claim other than the first."""
    undrawn_count: int
    """Labels that match no drawn item."""
    blank_count: int
    unknown_hypotheses: Counter[str]
    dispute_count: int
    """In the whole store."""


def import_labels(
    workspace: Workspace, path: Path, labeller: str = "", model_labelled: bool | None = None
) -> LabelImport:
    """`model_labelled` declares every labeller in the file to be a model or a person; None changes no declaration."""
    study, store, labeller = workspace.study, workspace.labels, labeller.strip()
    table, log = read_label_table(path), store.read_log()
    matcher = ItemMatcher(study, log.items.values())
    rows = parse_labels(table, study, matcher, LabellerNames(log.labellers), labeller)
    if not rows and not table.rejected:
        raise UserError(f"{path} has no labels; fill in its label column with {', '.join(STANCES)}")
    unsigned = [label for row, label in rows if not labeller and (not row["labeller"] or get_user_number(row))]
    _check_unsigned_labels(log, path, unsigned)
    names = {label.labeller for _, label in rows}
    outcomes = store.add(
        (label for _, label in rows), {} if model_labelled is None else dict.fromkeys(names, model_labelled)
    )
    log = store.read_log()
    answered = [(row, label) for row, label in rows if label.label]
    hypotheses = {text for claim in study.hypotheses for text in (claim.text, claim.negation)}
    return LabelImport(
        outcomes,
        table.rejected,
        default_labellers=sorted({label.labeller for label in unsigned}),
        model_labellers=sorted(names & log.model_labellers),
        inferred_hypothesis_count=sum(
            not row["hypothesis"] and label.hypothesis != study.claims[0] for row, label in answered
        ),
        undrawn_count=sum(not matcher.is_drawn(label.text, label.hypothesis) for _, label in answered),
        blank_count=sum(not row["label"] for row in table.rows),
        unknown_hypotheses=Counter(label.hypothesis for _, label in answered if label.hypothesis not in hypotheses),
        dispute_count=sum(item.verdict.state == "disputed" for item in log.items.values()),
    )


def read_labels(path: Path, study: Study) -> tuple[Table, list[LabelledRow]]:
    """Parse `path` without a label store. Rows with a blank label are omitted; invalid ones are in `rejected`."""
    table = read_label_table(path)
    rows = parse_labels(table, study, ItemMatcher(study), LabellerNames())
    return table, [(row, label) for row, label in rows if label.label]


def _check_unsigned_labels(log: LabelLog, path: Path, unsigned: list[Label]) -> None:
    """In a file that names no labeller, one person's corrections look the same as another person's answers."""
    items = {(item.text, item.hypothesis): item for item in log.items.values()}
    changed = [
        label
        for label in unsigned
        if label.label
        and (item := items.get((label.text, label.hypothesis)))
        and item.get_label(Author(label.labeller, label.adjudication)) not in {None, label.label}
    ]
    if changed:
        name = changed[0].labeller
        raise UserError(
            f"{path} names no labeller, and would change {len(changed):,} answers stored under '{name}', so nothing "
            "was imported. For another person's answers add --labeller NAME; for corrections add "
            f'--labeller "{LABEL_STUDIO_TEAM if name.startswith(LABEL_STUDIO_TEAM) else path.stem}"'
        )
