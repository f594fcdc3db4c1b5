"""Finds the column of a table that holds each field of a transcript."""

from collections.abc import Collection
from pathlib import Path

from mediastance.core.errors import UserError
from mediastance.core.tables.reading import make_column_key
from mediastance.tasks.ingestion.readers.document import ImportOptions

# The first group that has a column in the table decides, after the field's own name.
ALIASES: dict[str, list[list[str]]] = {
    "text": [["transcript", "content", "body", "full_text"], ["utt", "utterance", "utterances", "turns", "snippet"]],
    "path": [],
    "date": [
        ["aired_date", "air_date", "aired", "published"],
        ["airdate", "broadcast_date", "episode_date", "show_date", "datetime", "date_time"],
        ["publication_date", "published_date", "pub_date", "matchdatetime", "match_date_time"],
    ],
    "network": [["channel_name", "channel", "outlet"], ["station"]],
    "show": [["program_name", "program", "programme"], ["show_name"]],
    "url": [["link"]],
    "source": [],
    "speaker": [["speakers", "speaker_name"]],
    "broadcast": [["transcript_id"], ["episode_id"], ["episode"], ["broadcast_id"], ["segment_id"], ["transcript"]],
}
ARCHIVE_COLUMNS = "identifier", "iashowid", "ia_show_id"


def check_field_names(options: ImportOptions) -> None:
    if unknown := options.columns.keys() - ALIASES.keys():
        raise UserError(f"--column takes one of {', '.join(ALIASES)} before the '=', not '{min(unknown)}'")


def list_required_columns(options: ImportOptions) -> list[str]:
    """Return the `required` argument of `stream_table`."""

    def list_keys(*fields: str) -> list[str]:
        return [key for field in fields for group in _list_groups(field, options) for key in group]

    required = [*map(make_column_key, options.columns.values()), "|".join(list_keys("text", "path"))]
    if not options.date:
        required.append("|".join([*list_keys("date", "path"), "day", *ARCHIVE_COLUMNS]))
    return list(filter(None, required))


def find_columns(path: Path, keys: Collection[str], options: ImportOptions) -> dict[str, str]:
    """Return the column key of each field, or "" where the table has none."""
    columns: dict[str, str] = {}
    for field in ALIASES:
        groups = _list_groups(field, options)
        # Beside `path`, a column called `transcript` more likely holds a title or a number.
        if field == "text" and "path" in keys:
            groups = groups[:1]
        available = keys if field in options.columns else set(keys) - set(columns.values())
        candidates = ([key for key in group if key in available] for group in groups)
        found = next(filter(None, candidates), [""])
        if len(found) > 1:
            raise UserError(f"{path}: {' or '.join(found)} could be the {field}; give --column {field}=HEADING")
        columns[field] = found[0]
    return columns


def _list_groups(field: str, options: ImportOptions) -> list[list[str]]:
    if field in options.columns:
        return [[key] if (key := make_column_key(options.columns[field])) else []]
    taken = set(map(make_column_key, options.columns.values()))
    return [[key for key in group if key not in taken] for group in [[field], *ALIASES[field]]]
