"""How often each lemma of a corpus stands near each other one."""
