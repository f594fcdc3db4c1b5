"""Loopback HTTP servers for the mock sites."""

import datetime as dt
import threading
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from mediastance.app.demo.mock_sites import MOCK_SITES, NOT_FOUND, Entry, MockResponse
from mediastance.core.records import Transcript
from mediastance.core.storage.ledger import Feed
from mediastance.spiders.sites import SITES
from mediastance.tasks.ingestion.feeds import SITES_BY_FEED

type Responder = Callable[[str], MockResponse]
"""Takes the path and query of a request. Raising `ConnectionError` closes the connection without a response."""


class MockRequestHandler(BaseHTTPRequestHandler):
    server: MockServer
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def handle(self) -> None:
        # A spider that is killed or times out resets its connection.
        with suppress(ConnectionError):
            super().handle()

    def do_GET(self) -> None:
        self.server.requests.append((self.path, self.headers.get("User-Agent", "")))
        response = self.server.respond(self.path)
        self.send_response(response.status)
        for name, value in ({"Content-Length": str(len(response.body))} | response.headers).items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(response.body)

    def log_message(self, format: str, *args: object) -> None:
        pass


class MockServer(ThreadingHTTPServer):
    def __init__(self, respond: Responder) -> None:
        super().__init__(("127.0.0.1", 0), MockRequestHandler)
        self.respond = respond
        """Replace it to inject faults."""
        self.requests: list[tuple[str, str]] = []
        """The path and user agent of every request so far."""
        self.url = f"http://127.0.0.1:{self.server_port}"


@dataclass(frozen=True)
class MockServers:
    servers: dict[str, MockServer]
    """By site name."""

    @property
    def mirrors(self) -> dict[str, str]:
        return {name: server.url for name, server in self.servers.items()}


@contextmanager
def run_mock_server(respond: Responder) -> Iterator[MockServer]:
    with MockServer(respond) as server:
        threading.Thread(target=server.serve_forever, kwargs={"poll_interval": 0.02}, daemon=True).start()
        try:
            yield server
        finally:
            server.shutdown()


@contextmanager
def serve_mock_sites(transcripts: Sequence[Transcript]) -> Iterator[MockServers]:
    """Serve every registered site. One without a mock returns 404, so that no request goes to the real site."""
    entries: dict[str, list[Entry]] = defaultdict(list)
    daily_counts: Counter[tuple[Feed, dt.date]] = Counter()
    for index, transcript in enumerate(transcripts):
        feed, date = Feed(transcript.source, transcript.network), transcript.date
        daily_counts[feed, date] += 1
        entry = Entry(index, feed.network, transcript.show or "News", date, daily_counts[feed, date])
        entries[SITES_BY_FEED[feed].name].append(entry)
    responders: dict[str, Responder] = dict.fromkeys(SITES, lambda target: NOT_FOUND)
    responders |= {name: site_class(transcripts, entries[name]) for name, site_class in MOCK_SITES.items()}
    with ExitStack() as stack:
        yield MockServers({name: stack.enter_context(run_mock_server(respond)) for name, respond in responders.items()})
