"""The Scrapy settings of a crawl."""

from importlib.metadata import version
from typing import Any

from scrapy.downloadermiddlewares.offsite import OffsiteMiddleware
from scrapy.downloadermiddlewares.retry import RetryMiddleware
from scrapy.downloadermiddlewares.robotstxt import RobotsTxtMiddleware

from mediastance.core.study import CrawlSettings
from mediastance.spiders.middlewares import (
    BackoffRetryMiddleware,
    OutagePageMiddleware,
    SameHostMiddleware,
    StrictRobotsMiddleware,
)

AGENT_NAME = "mediastance"
# The sitemap protocol allows 50 MB, and all other responses are much smaller.
MAX_RESPONSE_BYTES = 64 * 2**20
# Cloudflare returns 520 to 524 while the origin server is unavailable.
RETRY_STATUSES = [408, 429, 500, 502, 503, 504, 520, 521, 522, 523, 524]


def build_scrapy_settings(settings: CrawlSettings, base_url: str) -> dict[str, Any]:
    contact = " ".join(settings.contact.split())
    return {
        "BASE_URL": base_url,
        "USER_AGENT": f"{AGENT_NAME}/{version('mediastance')} (research crawler{f'; {contact}' if contact else ''})",
        "ROBOTSTXT_OBEY": True,
        "ROBOTSTXT_USER_AGENT": AGENT_NAME,
        "CONCURRENT_REQUESTS_PER_DOMAIN": 1,
        "DOWNLOAD_DELAY": settings.delay,
        "DOWNLOAD_DELAY_JITTER": 0,
        "DOWNLOAD_TIMEOUT": settings.timeout,
        "DOWNLOAD_MAXSIZE": MAX_RESPONSE_BYTES,
        "DOWNLOAD_VERIFY_CERTIFICATES": True,
        # The spiders await one response at a time, so there is no backlog to limit.
        "RESPONSE_MAX_ACTIVE_SIZE": 0,
        "RETRY_TIMES": 4,
        "RETRY_HTTP_CODES": RETRY_STATUSES,
        "REDIRECT_MAX_TIMES": 5,
        "METAREFRESH_ENABLED": False,
        "COOKIES_ENABLED": False,
        "TELNETCONSOLE_ENABLED": False,
        "REMOTE_CONTROL_ENABLED": False,
        "LOG_LEVEL": "ERROR",
        "DOWNLOADER_MIDDLEWARES": {
            OffsiteMiddleware: None,
            SameHostMiddleware: 50,
            RobotsTxtMiddleware: None,
            StrictRobotsMiddleware: 100,
            RetryMiddleware: None,
            BackoffRetryMiddleware: 550,
            # Responses pass from high numbers to low, so this runs after decompression (590) and before the retry.
            OutagePageMiddleware: 560,
        },
    }
