import pytest

from mediastance.core.errors import UserError
from mediastance.core.example import load_example_study
from mediastance.core.storage.ledger import Feed
from mediastance.core.study import CrawlSettings, SelectionSettings
from mediastance.tasks.ingestion.feeds import group_feeds_by_host, list_feeds, list_selected_feeds
from tests.support.crawling import CAPTIONS, CNN, FOX, MSNBC

FOX_CAPTIONS = Feed("captions", "fox")


def test_feeds_are_filtered_by_source_and_network():
    assert {CNN, FOX, MSNBC, CAPTIONS} <= set(list_feeds(CrawlSettings()))
    assert list_feeds(CrawlSettings(sources=["captions"]), ["Fox News"]) == [FOX_CAPTIONS]
    with pytest.raises(UserError, match="no spider for 'Example TV'"):
        list_feeds(CrawlSettings(), ["Example TV"])


def test_a_selected_network_without_a_spider_has_no_feed():
    study = load_example_study().model_copy(update={"selection": SelectionSettings(networks=["fox", "Example TV"])})
    assert list_selected_feeds(study) == [FOX, FOX_CAPTIONS]


def test_a_misspelt_mirror_is_rejected_instead_of_crawling_the_real_site():
    with pytest.raises(UserError, match="mirrors: there is no spider 'cnnn'; choose from cnn, "):
        list_feeds(CrawlSettings(mirrors={"cnnn": "http://127.0.0.1:8000"}))


def test_feeds_are_grouped_by_the_host_that_receives_their_requests():
    feeds = [CNN, CAPTIONS, FOX, FOX_CAPTIONS]
    assert group_feeds_by_host(feeds, CrawlSettings()) == [[CNN], [CAPTIONS, FOX_CAPTIONS], [FOX]]
    settings = CrawlSettings(mirrors={"cnn": "http://127.0.0.1:8000/cnn", "fox": "http://127.0.0.1:8000/fox"})
    assert group_feeds_by_host(feeds, settings) == [[CNN, FOX], [CAPTIONS, FOX_CAPTIONS]]
