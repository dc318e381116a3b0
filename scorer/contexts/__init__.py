"""Texts as vectors and ranked lists, and their similarities: the arithmetic of Wang et al.'s methods."""
