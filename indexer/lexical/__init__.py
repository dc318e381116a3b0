"""What Postgres knows of words apart from any corpus: WordNet, knowledge bases and vectors."""
