"""Known corpora and users' own data, each read into the same manifest."""
