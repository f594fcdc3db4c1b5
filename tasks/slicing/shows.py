"""Apply the `[selection]` settings that choose transcripts: networks, shows and excluded shows."""

from functools import lru_cache

import polars as pl

from mediastance.core.study import SelectionSettings
from mediastance.spiders.shows import make_show_key

SHOW_KEY = ["network", "show", "show_code"]


def select_transcripts(catalog: pl.DataFrame, settings: SelectionSettings) -> pl.DataFrame:
    shows = _list_shows(catalog, settings)
    is_selected = [
        (not settings.shows or any(_matches_show(entry, *show) for entry in settings.shows))
        and not any(_matches_show(entry, *show) for entry in settings.exclude_shows)
        for show in shows.rows()
    ]
    return catalog.join(
        shows.filter(pl.Series(is_selected, dtype=pl.Boolean)), on=SHOW_KEY, how="semi", maintain_order="left"
    )


def find_unmatched_shows(catalog: pl.DataFrame, settings: SelectionSettings) -> dict[str, list[str]]:
    """Map `shows` and `exclude_shows` to their entries that match no transcript. A setting with none is omitted."""
    shows = _list_shows(catalog, settings).rows()
    unmatched = {
        setting: [entry for entry in entries if not any(_matches_show(entry, *show) for show in shows)]
        for setting, entries in {"shows": settings.shows, "exclude_shows": settings.exclude_shows}.items()
    }
    return {setting: entries for setting, entries in unmatched.items() if entries}


def _list_shows(catalog: pl.DataFrame, settings: SelectionSettings) -> pl.DataFrame:
    shows = catalog.select(SHOW_KEY).unique()
    return shows.filter(pl.col("network").is_in(settings.networks)) if settings.networks else shows


def _matches_show(entry: str, network: str, show: str, show_code: str) -> bool:
    return entry.lower() == show_code or _make_show_key(network, entry) == _make_show_key(network, show)


_make_show_key = lru_cache(maxsize=4096)(make_show_key)
