"""One Scrapy spider and parser per source."""
