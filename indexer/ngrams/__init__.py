"""Runs of two to four words: how often a corpus has each, and samples of where. `discover` reads them."""
