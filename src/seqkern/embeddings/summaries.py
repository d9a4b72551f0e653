"""Summaries of one sequence's frames `(n_frames, n_features)` that learn nothing."""

import numpy as np

from seqkern.core.records import Array


def relative_time(n_frames: int) -> Array:
    """Each frame's place in its sequence, with a mean of 0 and a variance near 1."""
    return (np.sqrt(12) * ((np.arange(n_frames) + 0.5) / n_frames - 0.5)).astype(np.float32)


def log_moments(frames: Array, floor: float) -> Array:
    """The matrix logarithm of the second moments of `[x, 1]`, which hold the mean and the covariance.

    `floor` is added to the eigenvalues. Inner products of the results are those of the matrices.
    """
    points = np.column_stack([frames, np.ones(len(frames))])
    values, vectors = np.linalg.eigh(points.T @ points / len(points))
    logarithm = (vectors * np.log(np.maximum(values, 0) + floor)) @ vectors.T
    return np.concatenate([np.diag(logarithm), np.sqrt(2) * logarithm[np.triu_indices(len(values), 1)]])


def contour_statistics(frames: Array) -> Array:
    """Each feature's mean, deviation, least and greatest value, and its slope and bend over time."""
    time = relative_time(len(frames))
    shapes = np.stack([np.ones_like(time), time, time**2 - np.mean(time**2)])
    fits = shapes @ frames / len(frames)
    return np.concatenate([*fits, frames.std(axis=0), frames.min(axis=0), frames.max(axis=0)])
