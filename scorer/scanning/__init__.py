"""Finding the phrases of a text, and scoring each where it stands."""
