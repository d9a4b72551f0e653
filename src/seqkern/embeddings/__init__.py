"""A sequence to one vector."""
