"""The spider for MSNBC's transcripts."""

import datetime as dt
from collections.abc import AsyncIterator
from typing import NamedTuple
from urllib.parse import urlencode

from mediastance.spiders.base import PROBE_PAGE_COUNT, SiteSpider
from mediastance.spiders.errors import CrawlError, LayoutError
from mediastance.spiders.messages import CrawlBatch
from mediastance.spiders.msnbc_parser import POST_LIST, SITE, Post, PostParser, resolve_air_date

API_URL = f"{SITE.base_url}/wp-json/wp/v2/transcript"
POSTS_PER_PAGE = 100


class ResultPage(NamedTuple):
    posts: list[Post]
    total_post_count: int
    total_page_count: int


class MsnbcSpider(SiteSpider):
    name = SITE.name

    async def crawl_days(self) -> AsyncIterator[CrawlBatch]:
        days = set(self.job.days)
        query = {
            "after": f"{min(days) - dt.timedelta(days=1)}T23:59:59",
            # A few posts were published months after their broadcast.
            "before": f"{max(days) + dt.timedelta(days=SITE.provisional_days + 1)}T00:00:00",
            # Ordering by date is unstable across pages for posts that share a date.
            "orderby": "id",
            "order": "asc",
        }
        parser = PostParser()
        post_ids: set[int] = set()
        failed_days: dict[dt.date, str] = {}
        page_number, page_count, post_count, has_parsed = 0, 1, 0, False
        while page_number < page_count:
            page_number += 1
            posts, post_count, page_count = await self._fetch_posts(per_page=POSTS_PER_PAGE, page=page_number, **query)
            post_ids |= {post.id for post in posts}
            batch = CrawlBatch(progress=(page_number, max(page_number, page_count)))
            for post in posts:
                day = resolve_air_date(post.title.rendered, post.date)
                # A post of another day is parsed only to verify that the parser works.
                if day not in days and has_parsed:
                    continue
                post_batch = CrawlBatch()
                with self.capture_errors(post_batch, post.link):
                    post_batch.transcripts.append(parser.parse_post(post))
                    has_parsed = True
                if day in days:
                    batch.merge_batch(post_batch)
                    if post_batch.errors:
                        failed_days[day] = post_batch.errors[0]
            yield batch
        if len(post_ids) < post_count:
            raise CrawlError(f"{API_URL} returned {len(post_ids)} of {post_count} posts")
        if post_ids and not has_parsed:
            raise LayoutError(f"none of the {len(post_ids)} posts has a transcript")
        if not post_ids and not (await self._fetch_posts(per_page=1)).posts:
            raise LayoutError(f"{API_URL} lists no posts for any date")
        yield CrawlBatch(failed_days=failed_days, finished_days=dict.fromkeys(days - failed_days.keys(), ""))

    async def probe_site(self) -> CrawlBatch:
        batch, parser = CrawlBatch(), PostParser()
        for post in (await self._fetch_posts(per_page=PROBE_PAGE_COUNT)).posts:
            with self.capture_errors(batch, post.link):
                batch.transcripts.append(parser.parse_post(post))
        return batch

    async def _fetch_posts(self, **query: str | int) -> ResultPage:
        url, batch = f"{API_URL}?{urlencode(query)}", CrawlBatch()
        with self.capture_errors(batch, url, required=True):
            response = await self.fetch_response(url)
            post_count, page_count = response.headers.get("X-WP-Total"), response.headers.get("X-WP-TotalPages")
            if post_count is None or page_count is None:
                raise LayoutError("the response lacks the X-WP-Total or X-WP-TotalPages header")
            return ResultPage(POST_LIST.validate_json(response.body), int(post_count), int(page_count))
        raise CrawlError(batch.errors[0])
