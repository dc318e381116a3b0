"""Writing corpora to both stores, and reading them back."""
