"""Runs spiders in forks of a process that has imported Scrapy, which saves about two seconds for each crawl."""

import multiprocessing
from contextlib import suppress

import pytest
from scrapy.settings.default_settings import DOWNLOADER_MIDDLEWARES_BASE, EXTENSIONS_BASE, SPIDER_MIDDLEWARES_BASE

from mediastance.spiders.worker import run_job
from mediastance.tasks.ingestion import check, crawl

PRELOADED_MODULES = [
    __name__,
    "mediastance.spiders.worker",
    "mediastance.spiders.base",
    "mediastance.spiders.sitemaps",
    "scrapy.core.downloader.handlers.ftp",
    "scrapy.core.downloader.handlers.http11",
    "scrapy.core.scheduler",
    *(path.rpartition(".")[0] for path in (*EXTENSIONS_BASE, *DOWNLOADER_MIDDLEWARES_BASE, *SPIDER_MIDDLEWARES_BASE)),
]


@pytest.fixture
def forked_spiders(monkeypatch):
    multiprocessing.set_forkserver_preload(PRELOADED_MODULES)
    for module in (check, crawl):
        monkeypatch.setattr(module, "run_spider", run_forked_spider)


def run_forked_spider(job, cancel_event=None):
    context = multiprocessing.get_context("forkserver")
    receiver, sender = context.Pipe(duplex=False)
    process = context.Process(target=run_job, args=(job, sender.send), daemon=True)
    process.start()
    sender.close()
    try:
        with receiver, suppress(EOFError):
            while True:
                yield receiver.recv()
    finally:
        process.kill()
        process.join()
