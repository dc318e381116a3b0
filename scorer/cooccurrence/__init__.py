"""What `neighbours` works with: the weighted co-occurrence space, and the substitutions in a phrase."""
