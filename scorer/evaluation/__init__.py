"""How well methods agree with ratings: statistics, sweeps and plots."""
