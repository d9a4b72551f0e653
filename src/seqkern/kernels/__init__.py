"""Kernels between frames, strings and vectors."""
