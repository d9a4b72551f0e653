"""Summaries of a sequence's frames `(n_frames, n_features)` that learn nothing."""

from collections.abc import Iterable

import numpy as np

from seqkern.core.records import Array


def relative_time(n_frames: int) -> Array:
    """Each frame's place in its sequence, with a mean of 0 and a variance near 1."""
    return (np.sqrt(12) * ((np.arange(n_frames) + 0.5) / n_frames - 0.5)).astype(np.float32)


def log_moments(arrays: Iterable[Array], floor: float) -> Array:
    """For each sequence, the matrix logarithm of the second moments of `[x, 1]`: its mean and its covariance.

    `floor` is added to the eigenvalues. Inner products of the results are those of the matrices.
    """
    extended = (np.column_stack([frames, np.ones(len(frames))]) for frames in arrays)
    values, vectors = np.linalg.eigh(np.array([points.T @ points / len(points) for points in extended]))
    logarithms = (vectors * np.log(np.maximum(values, 0) + floor)[:, None]) @ vectors.mT
    rows, columns = np.triu_indices(values.shape[1], 1)
    return np.hstack([logarithms.diagonal(axis1=1, axis2=2), np.sqrt(2) * logarithms[:, rows, columns]])


def contour_statistics(frames: Array) -> Array:
    """Each feature's mean, deviation, least and greatest value, and its slope and bend over time."""
    time = relative_time(len(frames))
    shapes = np.stack([np.ones_like(time), time, time**2 - np.mean(time**2)])
    fits = shapes @ frames / len(frames)
    return np.concatenate([*fits, frames.std(axis=0), frames.min(axis=0), frames.max(axis=0)])
