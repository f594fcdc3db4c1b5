"""The entry point of a spider process. It reads a job from stdin and writes batches to stdout."""

import sys
from collections.abc import Callable
from importlib import import_module

from scrapy.crawler import AsyncCrawlerProcess
from scrapy.utils.spider import iter_spider_classes

from mediastance.core.runtime.processes import exit_with_parent
from mediastance.spiders.messages import CrawlBatch, CrawlJob
from mediastance.spiders.settings import build_scrapy_settings


def run_job(job: CrawlJob, send_batch: Callable[[CrawlBatch], None]) -> None:
    """Run the site's spider to completion. This starts the reactor, so a process can call it only once."""
    (spider_class,) = iter_spider_classes(import_module(f"mediastance.spiders.{job.site.name}"))
    process = AsyncCrawlerProcess(build_scrapy_settings(job.settings, job.request_base_url))
    process.crawl(spider_class, job=job, send_batch=send_batch)
    process.start(install_signal_handlers=False)


def write_batch(batch: CrawlBatch) -> None:
    sys.stdout.buffer.write(batch.model_dump_json().encode() + b"\n")
    sys.stdout.buffer.flush()


if __name__ == "__main__":
    exit_with_parent(int(sys.argv[1]))
    run_job(CrawlJob.model_validate_json(sys.stdin.buffer.readline()), write_batch)
