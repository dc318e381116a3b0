"""One phrase's page: its literality, senses and perturbations."""
