"""The parts of the default method: what it reads, what it measures, and the network that weighs them."""
