"""The study's selection from the corpus: keywords, periods and coverage."""
