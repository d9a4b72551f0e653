"""Finding and labelling events in long recordings and streams."""
