"""A study under one protocol: checks, counting, and the reuse of saved counts."""
