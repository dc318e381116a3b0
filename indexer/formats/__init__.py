"""File formats: each is a small lazy iterator of plain records."""
