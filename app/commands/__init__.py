"""One module per command group. Imports are lazy, so that `--help` and short commands start quickly."""
