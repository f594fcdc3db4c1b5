"""The feeds that the registered sites offer, and those of them that a study crawls."""

from collections.abc import Iterable, Sequence
from urllib.parse import urlsplit

from mediastance.core.errors import UserError
from mediastance.core.records import make_network_key
from mediastance.core.storage.ledger import Feed
from mediastance.core.study import CrawlSettings, Study
from mediastance.core.text import make_text_key
from mediastance.spiders.sites import SITES, get_request_base_url

SITES_BY_FEED = {Feed(site.source, network): site for site in SITES.values() for network in site.networks}


def list_feeds(settings: CrawlSettings, networks: Sequence[str] = ()) -> list[Feed]:
    """Return the feeds of `settings.sources` for `networks`, or for all networks if that is empty."""
    if unknown_names := settings.mirrors.keys() - SITES.keys():
        raise UserError(f"[crawl] mirrors: there is no spider '{min(unknown_names)}'; choose from {', '.join(SITES)}")
    available = sorted({feed.network for feed in SITES_BY_FEED})
    for name in networks:
        if not make_text_key(name) or make_network_key(name) not in available:
            raise UserError(f"There is no spider for '{name}'; choose from {', '.join(available)}, or import its files")
    requested = {make_network_key(name) for name in networks} or available
    return [feed for feed in SITES_BY_FEED if feed.source in settings.sources and feed.network in requested]


def list_selected_feeds(study: Study) -> list[Feed]:
    """Return the feeds of `study.selection.networks`. A selected network without a spider has none."""
    networks = study.selection.networks
    return [feed for feed in list_feeds(study.crawl) if not networks or feed.network in networks]


def group_feeds_by_host(feeds: Iterable[Feed], settings: CrawlSettings) -> list[list[Feed]]:
    """Group feeds whose requests go to the same host and port, and must therefore be crawled in sequence."""
    groups: dict[str, list[Feed]] = {}
    for feed in feeds:
        host = urlsplit(get_request_base_url(SITES_BY_FEED[feed], settings)).netloc
        groups.setdefault(host, []).append(feed)
    return list(groups.values())
