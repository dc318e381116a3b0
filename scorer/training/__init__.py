"""Fitting the supervised methods. Only `members` and `lstm_network` need PyTorch."""
