"""Fitting the supervised methods. Only `network` needs PyTorch."""
