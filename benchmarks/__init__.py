"""Measurements of speed, scale and accuracy, run by hand or by `make bench`."""
