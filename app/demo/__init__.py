"""The demo: a synthetic corpus, crawled from mock sites on loopback."""
