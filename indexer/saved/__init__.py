"""What users save: runs of results, and trained models."""
