"""The spider for CNN's transcripts."""

import datetime as dt

from mediastance.spiders import cnn_parser
from mediastance.spiders.base import parse_response
from mediastance.spiders.cnn_parser import SITE
from mediastance.spiders.daily import DailySpider, Links
from mediastance.spiders.errors import PageSkipped


class CnnSpider(DailySpider):
    name = SITE.name
    publication_lag_days = 0
    parse_page = staticmethod(cnn_parser.parse_page)

    def get_listing_url(self, day: dt.date) -> str:
        return f"{SITE.base_url}/date/{day}"

    async def fetch_links(self, day: dt.date) -> Links:
        try:
            response = await self.fetch_response(self.get_listing_url(day))
        except PageSkipped:
            # Today's index may return 404 until its first segment is published.
            return {}
        return cnn_parser.parse_index(parse_response(response), day)
