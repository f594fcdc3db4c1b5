from mediastance.core.storage.ledger import Ledger
from mediastance.tasks.ingestion.freshness import find_missing_range, find_stale_feeds
from tests.support.crawling import CAPTIONS, CNN, FOX, MSNBC, make_june_date, make_transcript


def record_days(corpus, days, state, today):
    Ledger(corpus).record_days(CNN, [(make_june_date(day), state, "") for day in days], make_june_date(today))


def find_missing_days(corpus, today):
    start, end = find_missing_range(corpus, CNN, make_june_date(today))
    return start.day, end.day


def test_the_first_nightly_run_crawls_recent_days_even_after_a_historical_backfill(corpus):
    assert find_missing_days(corpus, today=30) == (27, 30)
    record_days(corpus, [1, 2], "failed", today=29)
    assert find_missing_days(corpus, today=30) == (27, 30)


def test_a_site_that_no_longer_publishes_has_no_missing_range(corpus):
    assert [find_missing_range(corpus, feed, make_june_date(30)) for feed in (FOX, MSNBC)] == [None, None]


def test_a_killed_run_resumes_at_the_first_unfinished_day(corpus):
    record_days(corpus, [1, 2], "provisional", today=2)
    assert find_missing_days(corpus, today=29) == (1, 29)
    record_days(corpus, range(1, 10), "complete", today=29)
    assert find_missing_days(corpus, today=30) == (10, 30)


def test_a_failed_day_is_retried_for_14_days(corpus):
    record_days(corpus, [1], "failed", today=1)
    record_days(corpus, range(2, 27), "complete", today=30)
    record_days(corpus, [1], "failed", today=14)
    assert find_missing_days(corpus, today=30) == (1, 30)
    record_days(corpus, [1], "failed", today=15)
    assert find_missing_days(corpus, today=30) == (27, 30)


def test_only_a_requested_feed_that_was_kept_up_to_date_becomes_stale(corpus):
    corpus.add([make_transcript(CNN, make_june_date(10))])
    record_days(corpus, [1], "complete", today=10)
    assert find_stale_feeds(corpus, make_june_date(30)) == []
    record_days(corpus, [10], "provisional", today=10)
    assert find_stale_feeds(corpus, make_june_date(13)) == []
    (stale,) = find_stale_feeds(corpus, make_june_date(14))
    assert (stale.feed, stale.start.day, stale.end.day) == (CNN, 11, 14)
    assert str(stale) == "cnn official: the newest transcript is from 2020-06-10, 4 days ago"
    assert find_stale_feeds(corpus, make_june_date(14), [CAPTIONS]) == []


def test_a_stale_range_starts_no_earlier_than_the_first_nightly_run(corpus):
    record_days(corpus, [20], "provisional", today=20)
    assert [(stale.start.day, stale.end.day) for stale in find_stale_feeds(corpus, make_june_date(30))] == [(20, 30)]
    corpus.add([make_transcript(CNN, make_june_date(1))])
    assert [(stale.start.day, stale.end.day) for stale in find_stale_feeds(corpus, make_june_date(30))] == [(20, 30)]
