"""Text, file formats, ingest, the two stores and the local servers."""
