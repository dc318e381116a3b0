"""Counting over a whole corpus, in bounded memory."""
