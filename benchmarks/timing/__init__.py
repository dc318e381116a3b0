"""The sections of speed.py, and what they measure with."""
