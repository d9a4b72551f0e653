"""The corpus: reading it, checking it and splitting it."""
