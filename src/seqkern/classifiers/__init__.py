"""Generative classifiers and support vector machines."""
