"""Finding a corpus's expressions, and exporting those that are almost never literal. See docs/discover.md."""
