"""The ways in which people lay a corpus out, each read into a `Listing`."""
