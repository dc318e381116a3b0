"""Pretrained transformers, run without PyTorch."""
