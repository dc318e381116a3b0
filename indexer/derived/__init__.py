"""What is worked out from a corpus, and kept until the corpus changes."""
