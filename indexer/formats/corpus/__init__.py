"""The readers of corpus files, one a format. `recognition.py` has the table of them."""
