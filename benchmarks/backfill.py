"""Crawl a synthetic corpus from mock sites on loopback, with delay = 0.

    python benchmarks/backfill.py [--size 34710]

This process serves the sites, and the feeds are crawled in sequence. Peak memory is the sum of the resident set sizes
of the crawling process and its spider.
"""

import argparse
import datetime as dt
import multiprocessing
import random
import string
import sys
import tempfile
import time
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

import psutil

from mediastance.app.demo.sites import serve_mock_sites
from mediastance.core.records import Transcript
from mediastance.core.storage.corpus import Corpus
from mediastance.core.study import CrawlSettings
from mediastance.tasks.ingestion.crawl import crawl_feed
from mediastance.tasks.ingestion.feeds import list_feeds

DEFAULT_SIZE = 4_800
START = dt.date(2019, 5, 25)
# A day of the paper's corpus. CNN posts mostly half hours, and the others whole hours.
DAILY_NETWORKS = ["cnn"] * 39 + ["fox"] * 5 + ["msnbc"] * 4
PARAGRAPH_COUNTS = {"cnn": 100, "fox": 150, "msnbc": 150}
WORDS_PER_PARAGRAPH = 50


class SyntheticCorpus(Sequence[Transcript]):
    """Generates each transcript on access, since a corpus of the paper's size exceeds 1 GB."""

    def __init__(self, size: int) -> None:
        self._size = size
        rng = random.Random(0)
        words = ["".join(rng.choices(string.ascii_lowercase, k=rng.randint(2, 8))) for _ in range(5000)]
        self._paragraphs = [f"ANN LEE: {' '.join(rng.choices(words, k=WORDS_PER_PARAGRAPH))}." for _ in range(50_000)]

    def __len__(self) -> int:
        return self._size

    def __getitem__(self, index: int) -> Transcript:  # type: ignore[override]
        day, slot = divmod(range(self._size)[index], len(DAILY_NETWORKS))
        network = DAILY_NETWORKS[slot]
        text = "\n".join(random.Random(index).choices(self._paragraphs, k=PARAGRAPH_COUNTS[network]))
        return Transcript(network=network, date=START + dt.timedelta(days=day), show="The Evening Desk", text=text)


def crawl_corpus(corpus: Corpus, settings: CrawlSettings, end: dt.date) -> None:
    for feed in list_feeds(settings, list(PARAGRAPH_COUNTS)):
        if errors := crawl_feed(corpus, settings, feed, START, end).errors:
            sys.exit("\n".join(errors))


def measure_memory(process: psutil.Process) -> int:
    with suppress(psutil.NoSuchProcess):
        return sum(member.memory_info().rss for member in (process, *process.children(recursive=True)))
    return 0


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--size", type=int, default=DEFAULT_SIZE, help="number of transcripts; the paper has 34710")
    size = parser.parse_args().size
    transcripts = SyntheticCorpus(size)
    with serve_mock_sites(transcripts) as sites, tempfile.TemporaryDirectory() as directory:
        corpus = Corpus(Path(directory))
        settings = CrawlSettings.model_validate({"mirrors": sites.mirrors, "delay": 0, "sources": ["official"]})
        crawler = multiprocessing.get_context("spawn").Process(
            target=crawl_corpus, args=(corpus, settings, transcripts[size - 1].date)
        )
        started_at, peak_bytes = time.perf_counter(), 0
        crawler.start()
        crawler_process = psutil.Process(crawler.pid)
        while crawler.is_alive():
            peak_bytes = max(peak_bytes, measure_memory(crawler_process))
            crawler.join(0.1)
        seconds = time.perf_counter() - started_at
        stored_count = len(corpus.read_catalog())
        request_count = sum(len(server.requests) for server in sites.servers.values())
    print(f"{stored_count:,} of {size:,} transcripts from {request_count:,} requests in {seconds:.1f} s")
    print(f"{request_count / seconds:.0f} requests and {stored_count / seconds:.0f} transcripts a second")
    print(f"peak memory {peak_bytes / 1e6:,.0f} MB, sampled every 0.1 s")
    if crawler.exitcode or stored_count != size:
        sys.exit("The crawl is incomplete")


if __name__ == "__main__":
    main()
