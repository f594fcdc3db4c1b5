"""A reader for each format that can be imported. `detection` chooses among them."""
