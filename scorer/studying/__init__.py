"""How a corpus uses some phrases: their rates, and the share of each reading."""
