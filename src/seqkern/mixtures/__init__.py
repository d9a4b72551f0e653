"""Gaussian mixtures: densities, EM, variational EM and adaptation."""
