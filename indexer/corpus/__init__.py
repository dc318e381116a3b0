"""What a corpus is in both stores, and reading it."""
