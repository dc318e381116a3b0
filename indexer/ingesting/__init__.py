"""Writing corpora to both stores."""
