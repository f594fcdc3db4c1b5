"""The spider for the Internet Archive's TV News captions."""

import datetime as dt
from functools import cached_property
from urllib.parse import urlencode

from mediastance.spiders import archive_parser
from mediastance.spiders.archive_parser import SITE, Item
from mediastance.spiders.daily import DailySpider, Links

# /services/search/v1/scrape is not used: it can return an earlier query's items with HTTP 200.
SEARCH_URL = f"{SITE.base_url}/advancedsearch.php"
# A station has a few dozen items a day, so one page of results holds them all.
MAX_SEARCH_ROWS = 300
STATIONS = {"cnn": ["CNNW"], "fox": ["FOXNEWSW"], "msnbc": ["MSNBCW", "MSNOW"]}
LEGACY_STATIONS = {"cnn": ["CNN"], "fox": ["FOXNEWS"], "msnbc": ["MSNBC"]}
PAID_PROGRAMMING = "paid programming"


class ArchiveSpider(DailySpider):
    name = SITE.name
    custom_settings = {"OUTAGE_PAGE_TITLE": "Internet Archive: Temporarily Offline"}  # noqa: RUF012
    publication_lag_days = 2
    parse_page = staticmethod(archive_parser.parse_page)

    def get_listing_url(self, day: dt.date) -> str:
        return SEARCH_URL

    async def fetch_links(self, day: dt.date) -> Links:
        items = await self._list_items(STATIONS[self.job.network], day)
        # Legacy stations are a fallback, because a broadcast that both recorded would be fetched twice.
        items = items or await self._list_items(LEGACY_STATIONS[self.job.network], day)
        return {
            item.url: PAID_PROGRAMMING if item.show.casefold().startswith("paid program") else None for item in items
        }

    async def _list_items(self, stations: list[str], day: dt.date) -> list[Item]:
        # Identifiers are dated in UTC, so an Eastern day spans two of their dates.
        utc_days = day, day + dt.timedelta(days=1)
        results = [await self._search(station, utc_day) for station in stations for utc_day in utc_days]
        return [item for items in results for item in items if item.date == day]

    async def _search(self, station: str, utc_day: dt.date) -> list[Item]:
        prefix = f"{station}_{utc_day:%Y%m%d}_"
        if prefix not in self._items_by_prefix:
            query = f"collection:TV-{station} AND identifier:{prefix}*"
            parameters = {"q": query, "fl[]": "identifier", "rows": MAX_SEARCH_ROWS, "output": "json"}
            response = await self.fetch_response(f"{SEARCH_URL}?{urlencode(parameters)}")
            self._items_by_prefix[prefix] = archive_parser.parse_search_response(response.body, prefix)
        return self._items_by_prefix[prefix]

    @cached_property
    def _items_by_prefix(self) -> dict[str, list[Item]]:
        return {}
