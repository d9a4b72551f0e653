"""One module a family of hot paths, each with a list `CASES`."""
