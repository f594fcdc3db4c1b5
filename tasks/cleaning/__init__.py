"""From a transcript's text as fetched to its sentences. Every rule runs in time linear in the text."""
