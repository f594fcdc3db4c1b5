"""The command line, the labelling page and the Python API."""
