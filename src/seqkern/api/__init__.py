"""`evaluate`, `train`, `predict`, `score` and `embed`. The commands of those names only parse and print."""
