"""Takes transcripts out of the corpus, and puts them back. The history keeps a copy of each."""

import datetime as dt
from collections import defaultdict
from collections.abc import Collection, Iterator
from dataclasses import dataclass, field
from pathlib import Path

import polars as pl

from mediastance.core.errors import UserError
from mediastance.core.records import make_network_key
from mediastance.core.storage.corpus import Corpus, CorpusEdit
from mediastance.core.storage.history import Change, ChangeKind
from mediastance.core.storage.spool import CatalogRow, open_spool, summarise_rows


@dataclass(frozen=True)
class RemovalFilter:
    """A transcript is removed if it meets every condition that is given."""

    imported: str = ""
    """The number of an import, or the path of an imported file or directory."""
    networks: list[str] = field(default_factory=list)
    source: str = ""
    start: dt.date | None = None
    end: dt.date | None = None
    ids: list[str] = field(default_factory=list)

    def describe(self) -> str:
        values = {
            "import": self.imported,
            "network": ", ".join(self.networks),
            "source": self.source,
            "from": self.start,
            "to": self.end,
            "id": ", ".join(self.ids),
        }
        return "; ".join(f"{name} {value}" for name, value in values.items() if value)


@dataclass(frozen=True)
class Removal:
    removed: pl.DataFrame
    """The `summarise_rows` of the transcripts that left the corpus."""
    restored: pl.DataFrame
    change: Change | None
    """None for a dry run."""


@dataclass(frozen=True)
class DisplacedRow:
    row: CatalogRow
    change_number: int
    successors: list[str]


def remove_transcripts(corpus: Corpus, conditions: RemovalFilter, dry_run: bool = False) -> Removal:
    """Removing an import also restores what it replaced, and keeps what another import or a crawl supplied too."""
    if not conditions.describe():
        raise UserError("Say what to remove: give --import, --network, --source, --start, --end or --id")
    with corpus.history.lock():
        versions = _filter_versions(corpus.read_versions(), conditions)
        numbers: list[int] = []
        if conditions.imported:
            numbers, digests = _find_imported(corpus, conditions.imported)
            versions = versions.filter(pl.col("digest").is_in(digests))
        rows = list(map(CatalogRow._make, versions.iter_rows()))
        is_whole_import = conditions == RemovalFilter(conditions.imported)
        if not (rows or (numbers and is_whole_import)):
            raise UserError(f"No transcript matches {conditions.describe()}")
        removed_digests = {row.digest for row in rows}
        predecessors = _find_predecessors(corpus, removed_digests, numbers) if conditions.imported else []
        reverts = numbers if is_whole_import else []
        return _exchange(corpus, rows, predecessors, "removal", conditions.describe(), reverts, dry_run)


def restore_transcripts(corpus: Corpus, number: int, dry_run: bool = False) -> Removal:
    """Put back what change `number` removed or replaced, and take out what took its place."""
    with corpus.history.lock():
        change = next((change for change in corpus.history.list_changes() if change.number == number), None)
        if change is None:
            raise UserError(f"There is no change {number}; `mediastance remove --list` lists them")
        versions = corpus.read_versions()
        stored = set(versions["digest"])
        displaced = [entry for entry in _iter_displaced(corpus, number) if entry.row.digest not in stored]
        if not displaced:
            raise UserError(f"Change {number} displaced no transcript that is missing from the corpus")
        successors = [digest for entry in displaced for digest in entry.successors]
        rows = list(map(CatalogRow._make, versions.filter(pl.col("digest").is_in(successors)).iter_rows()))
        reverts = [number] if change.kind != "import" else []
        return _exchange(corpus, rows, displaced, "restore", f"change {number}", reverts, dry_run)


def list_history(corpus: Corpus) -> pl.DataFrame:
    """Return a row for each change, with the number of transcripts that an import `stored` and that it `displaced`."""
    history = corpus.history
    stored_counts = dict(history.read_entries().group_by("change").agg(pl.col("written").sum()).iter_rows())
    reverted = history.find_reverted()
    rows = [
        (
            change.number,
            f"{change.created_at.astimezone():%Y-%m-%d %H:%M}",
            change.kind,
            change.description,
            stored_counts.get(change.number, 0),
            sum(map(len, history.iter_displaced(change.number, ["digest"]))),
            "undone" if change.number in reverted else "",
        )
        for change in history.list_changes()
    ]
    return pl.DataFrame(rows, ["number", "time", "change", "of", "stored", "displaced", "state"], orient="row")


def _filter_versions(versions: pl.DataFrame, conditions: RemovalFilter) -> pl.DataFrame:
    if unknown := set(conditions.ids).difference(versions["transcript"]):
        raise UserError(f"No transcript has the id {min(unknown)}; ids are in the transcript column of an export")
    try:
        # A stored key can predate its alias, and then names only itself.
        stored = set(versions["network"])
        networks = [name if name in stored else make_network_key(name) for name in conditions.networks]
    except ValueError as error:
        raise UserError(f"--network: {error}") from error
    sources = [conditions.source] if conditions.source else []
    for column, values in {"network": networks, "source": sources, "transcript": conditions.ids}.items():
        if values:
            versions = versions.filter(pl.col(column).is_in(values))
    return versions.filter(pl.col("date").is_between(conditions.start or dt.date.min, conditions.end or dt.date.max))


def _find_imported(corpus: Corpus, name: str) -> tuple[list[int], list[str]]:
    """Return the imports that `name` covers entirely, and the digests that only the named input supplied."""
    entries = corpus.history.read_entries()
    if name.isdecimal():
        is_named = pl.col("change").cast(pl.String) == name.lstrip("0")
    else:
        path = str(Path(name).resolve())
        is_named = (pl.col("path") == path) | pl.col("path").str.starts_with(f"{path}/")
    active = entries.filter(~pl.col("change").is_in(list(corpus.history.find_reverted())))
    if (named := active.filter(is_named)).is_empty():
        raise UserError(f"There is no import {name} to remove; `mediastance remove --list` lists them")
    others = active.filter(~is_named)
    own = named.join(entries.filter("written"), on="digest", how="semi").join(others, on="digest", how="anti")
    return sorted(set(named["change"]) - set(others["change"])), own["digest"].to_list()


def _find_predecessors(corpus: Corpus, digests: set[str], removed_imports: Collection[int]) -> list[DisplacedRow]:
    """Return the last version before each of `digests` that did not come from a removed import."""
    entries = corpus.history.read_entries()
    is_removed = pl.col("change").is_in([*removed_imports, *corpus.history.find_reverted()])
    withdrawn = set(entries.filter(is_removed, "written")["digest"]) - set(entries.filter(~is_removed)["digest"])
    # The removed digest that each version led to, following a chain of corrections backwards.
    descendants = {digest: digest for digest in digests}
    predecessors = {}
    for number in entries["change"].unique().sort(descending=True):
        for entry in _iter_displaced(corpus, number):
            if successors := [descendants[digest] for digest in entry.successors if digest in descendants]:
                if entry.row.digest in withdrawn:
                    descendants[entry.row.digest] = successors[0]
                elif entry.row.digest not in digests:
                    predecessors[entry.row.digest] = DisplacedRow(entry.row, number, successors)
    return list(predecessors.values())


def _iter_displaced(corpus: Corpus, number: int) -> Iterator[DisplacedRow]:
    for frame in corpus.history.iter_displaced(number, [*CatalogRow._fields, "successors"]):
        for *fields, successors in frame.iter_rows():
            yield DisplacedRow(CatalogRow._make(fields), number, successors)


def _exchange(
    corpus: Corpus,
    rows: list[CatalogRow],
    returning: list[DisplacedRow],
    kind: ChangeKind,
    description: str,
    reverts: list[int],
    dry_run: bool,
) -> Removal:
    """Take `rows` out and put `returning` back, as one change."""
    remaining = corpus.read_versions().filter(~pl.col("digest").is_in([row.digest for row in rows]))
    taken_ids = set(remaining["transcript"])
    replacements = defaultdict(list)
    incoming = []
    for entry in returning:
        # A later import may have given the id to another version or broadcast, which stays.
        row = entry.row.with_variant_id() if entry.row.transcript in taken_ids else entry.row
        taken_ids.add(row.transcript)
        incoming.append(row)
        for digest in entry.successors:
            replacements[digest].append(row.digest)
    change = None
    if not dry_run:
        with open_spool(corpus.root) as spool:
            digests = {row.digest for row in incoming}
            for number in {entry.change_number for entry in returning}:
                for frame in corpus.history.iter_displaced(number, ["digest", "text"]):
                    for digest, text in frame.iter_rows():
                        if digest in digests:
                            spool.add_text(digest, text)
            recorded = change = corpus.history.record_change(kind, description, reverts=reverts)
            edit = CorpusEdit(incoming, {row: replacements[row.digest] for row in rows})
            corpus.apply_edit(edit, spool.read_frame, lambda: recorded)
    return Removal(summarise_rows(rows), summarise_rows(incoming), change)
