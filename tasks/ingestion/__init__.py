"""Getting transcripts into the corpus: crawling, checking sources and importing files."""
