"""From scored sentences to numbers that can be published."""
