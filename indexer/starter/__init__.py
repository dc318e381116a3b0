"""The text, WordNet and word vectors that are installed on first need."""
