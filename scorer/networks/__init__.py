"""The trained networks that `blend` and `skim` end in."""
