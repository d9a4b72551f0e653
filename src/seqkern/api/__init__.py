"""`evaluate`, `train`, `predict` and `score`. The commands of those names only parse and print."""
