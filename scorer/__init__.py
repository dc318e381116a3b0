"""The methods, their evidence and their evaluation."""
