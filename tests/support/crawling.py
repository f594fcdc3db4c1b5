"""Transcripts, faults and queries for crawls of the mock sites."""

import datetime as dt
from dataclasses import replace

import polars as pl

from mediastance.app.demo.mock_sites import MockResponse
from mediastance.core.records import Transcript
from mediastance.core.storage.ledger import Feed, Ledger
from mediastance.core.study import CrawlSettings
from mediastance.tasks.ingestion.crawl import crawl_feed

CNN, FOX, MSNBC = (Feed("official", network) for network in ("cnn", "fox", "msnbc"))
CAPTIONS = Feed("captions", "msnbc")
REDESIGNED = MockResponse(b"<html><body><main>Welcome to our new site</main></body></html>")


def make_june_date(day):
    return dt.date(2020, 6, day)


def make_transcript(feed, date, topic="the budget"):
    text = f"ANN LEE, HOST: It’s {date}, and the café <talk> is of {topic} & more.\n>> RAY ORTIZ: “Quite so.”"
    return Transcript(source=feed.source, network=feed.network, show="The Evening Desk", date=date, text=text)


def make_daily_transcripts(feed, last_day):
    return [make_transcript(feed, make_june_date(day)) for day in range(1, last_day + 1)]


def make_crawl_settings(sites, **overrides):
    return CrawlSettings(**{"mirrors": sites.mirrors, "delay": 0, **overrides})


def crawl_june(corpus, sites, feed, first_day, last_day, **overrides):
    settings = make_crawl_settings(sites, **overrides)
    return crawl_feed(corpus, settings, feed, make_june_date(first_day), make_june_date(last_day))


def inject_faults(server, faults):
    """For a path that contains a key of `faults`, send its value: a response, or a function of the correct one."""
    respond_correctly = server.respond

    def respond(path):
        response = respond_correctly(path)
        fault = next((fault for substring, fault in faults.items() if substring in path), response)
        return fault(response) if callable(fault) else fault

    server.respond = respond
    return faults


def fail_once(fault):
    pending_faults = [fault]
    return lambda response: pending_faults.pop() if pending_faults else response


def replace_in_body(old, new):
    return lambda response: replace(response, body=response.body.replace(old, new))


def get_requested_paths(server, substring=""):
    return [path for path, _ in server.requests if substring in path]


def read_transcripts(corpus):
    return pl.concat(corpus.read("transcripts", partition) for partition in corpus.list_partitions())


def get_stored_days(corpus):
    return sorted(date.day for date in corpus.read_catalog()["date"])


def get_days_in_state(corpus, state):
    """Return the reason of each day of the month that is in `state`."""
    return {day.day: reason for day, reason in Ledger(corpus).read_days().filter(state=state)["date", "reason"].rows()}
