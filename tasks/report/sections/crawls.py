"""The counts and errors of a run's crawls."""

import polars as pl

from mediastance.tasks.ingestion.crawl import CrawlResult
from mediastance.tasks.report.blocks import Block, Caution, Section, Table


def build_crawl_section(crawls: list[CrawlResult]) -> Section:
    rows = pl.DataFrame([{"feed": str(crawl.feed)} | crawl.counts for crawl in crawls]).fill_null(0)
    errors: list[Block] = [Caution(f"{crawl.feed}: {error}") for crawl in crawls for error in crawl.errors]
    return Section("crawl", "The crawl", [Table("Transcripts and pages", rows), *errors])
