"""Fisher vectors on random subspaces of the frames."""

import math
from dataclasses import KW_ONLY
from typing import Any, Self

import numpy as np
from numba import njit
from sklearn.utils.validation import check_is_fitted

from seqkern.core.arrays import Batch, frame_arrays
from seqkern.core.base import SequenceTransformer
from seqkern.core.parameters import Count, Seed, Whole, check_parameters, with_init
from seqkern.core.records import Array, Sequences, with_data
from seqkern.core.threads import blocks, thread_map
from seqkern.embeddings.summaries import relative_time
from seqkern.mixtures.density import Density, Mixture
from seqkern.mixtures.em import at_most
from seqkern.mixtures.gaussian_mixture import GaussianMixture
from seqkern.mixtures.posteriors import sums_by_sequence
from seqkern.mixtures.scaling import Scaling

# What each mixture is fitted to. Many rough mixtures do better than a few converged ones.
FRAMES_A_MIXTURE, ITERATIONS = 10_000, 6
# Added to variances, in the standardised features' units: before whitening, and in the mixtures.
WHITENING_FLOOR, VARIANCE_FLOOR = 0.01, 0.05
SEQUENCES_A_TASK = 32


@with_init
class SubspaceFisherVectors(SequenceTransformer):
    """Standardised frames to the Fisher vectors of several small mixtures, end to end.

    Each mixture sees a few features, drawn at random, each from a random number of frames earlier or later.
    They are whitened, and joined by the frame's relative time. A speaker who is unusual in some features
    upsets only the mixtures that drew them.

    Parameters
    ----------
    n_subspaces : int, default=24
        The number of mixtures behind the Fisher vectors.
    n_features : int, default=10
        How many features each mixture draws. With fewer to draw from, some come again at other lags.
    n_components : int, default=32
        The number of diagonal Gaussians in each mixture.
    max_lag : int, default=6
        How far, in frames, a drawn feature may be shifted. The mixtures' own limits rise evenly from 0 to
        this.
    time : bool, default=True
        Give the mixtures each frame's relative place in its sequence as a further feature.
    random_state : int, RandomState or None, default=0
        Seeds every random choice, so that a fit can be repeated.

    Attributes
    ----------
    columns_, lags_ : array of shape (n_subspaces, n_features)
        The features that each mixture drew, and their shifts in frames.

    Examples
    --------
    >>> scaled = seqkern.Standardize().fit_transform(X)
    >>> seqkern.SubspaceFisherVectors(2, n_features=3, n_components=4).fit_transform(scaled).shape
    (24, 64)
    """

    n_subspaces: Count = 24
    _: KW_ONLY
    n_features: Count = 10
    n_components: Count = 32
    max_lag: Whole = 6
    time: bool = True
    random_state: Seed = 0

    def fit(self, X: Sequences, y: Any = None) -> Self:
        check_parameters(self)
        batch = Batch.of(frame_arrays(X))
        self.n_inputs_ = batch.values.shape[1]
        rng = np.random.default_rng(self._seed)
        shape = (self.n_subspaces, self.n_features)
        # Dealing from shuffled packs uses every feature about equally often.
        packs = [rng.permutation(self.n_inputs_) for _ in range(-(-np.prod(shape) // self.n_inputs_))]
        self.columns_ = np.resize(np.concatenate(packs), shape)
        limits = np.linspace(0, self.max_lag, self.n_subspaces).round().astype(int)[:, None]
        self.lags_ = rng.integers(-limits, limits + 1, shape)
        seeds = rng.integers(2**31, size=self.n_subspaces).tolist()
        places = _places(batch)

        def fit_one(index: int) -> tuple[Array, ...]:
            sample = at_most(np.arange(len(batch.values)), FRAMES_A_MIXTURE, seeds[index])
            own = tuple(part[sample] for part in places)
            drawn = self._draw(batch.values, own, index)
            centred = drawn - drawn.mean(axis=0)
            values, vectors = np.linalg.eigh(centred.T @ centred / len(centred))
            whitening = ((vectors / np.sqrt(values + WHITENING_FLOOR)) @ vectors.T).astype(np.float32)
            points = self._points(drawn, whitening, own).T
            model = GaussianMixture(
                self.n_components,
                max_iter=ITERATIONS,
                tol=0,
                regularisation=VARIANCE_FLOOR,
                random_state=seeds[index],
            )
            return whitening, *model.fit(points, scale=np.ones(points.shape[1])).mixture

        fitted = zip(*thread_map(fit_one, range(self.n_subspaces)), strict=True)
        self.whitenings_, self.weights_, self.means_, self.variances_ = map(np.stack, fitted)
        return self

    def transform(self, X: Sequences) -> Any:
        check_is_fitted(self)
        arrays = frame_arrays(X, self.n_inputs_)
        parts = thread_map(lambda part: self.embed(Batch.of(arrays[part])), blocks(len(X), SEQUENCES_A_TASK))
        return with_data(X, np.vstack(list(parts)), "vector")

    def embed(self, batch: Batch) -> Array:
        """Give the vectors of checked sequences that lie end to end.

        Parameters
        ----------
        batch : Batch
            The frames, and where each sequence starts.

        Returns
        -------
        float32 array of shape (n_sequences, n_values)
        """
        self._check_shapes(batch.values.shape[1])
        places, vectors = _places(batch), []
        for index, whitening in enumerate(self.whitenings_):
            points = self._points(self._draw(batch.values, places, index), whitening, places)
            mixture = Mixture(self.weights_[index], self.means_[index], self.variances_[index])
            vectors.append(fisher_vectors(mixture, points, batch.offsets))
        return np.hstack(vectors)

    def _check_shapes(self, n_inputs: int) -> None:
        """The compiled loops check no bounds."""
        in_range = 0 <= self.columns_.min() <= self.columns_.max() < n_inputs
        shape = (*self.weights_.shape, self.columns_.shape[1] + self.time)
        if not in_range or self.lags_.shape != self.columns_.shape:
            raise ValueError("Every subspace must draw features that the frames have, each with a lag.")
        if not self.means_.shape == self.variances_.shape == shape:
            raise ValueError(
                "Every Gaussian must have a mean and a variance for each feature of its subspace."
            )

    def _draw(self, frames: Array, places: tuple[Array, ...], index: int) -> Array:
        """One subspace's features, a row a frame."""
        drawn = np.empty((self.columns_.shape[1], len(places[0])), frames.dtype)
        _fill_lagged(frames, *places[:3], self.columns_[index], self.lags_[index], drawn)
        return drawn.T

    def _points(self, drawn: Array, whitening: Array, places: tuple[Array, ...]) -> Array:
        """What a mixture sees, a column a frame."""
        points = np.empty((len(whitening) + self.time, len(drawn)), drawn.dtype)
        np.matmul(whitening.T, drawn.T, out=points[: len(whitening)])
        points[len(whitening) :] = places[-1]
        return points


def fisher_vectors(mixture: Mixture, points: Array, offsets: Array) -> Array:
    """Unit vectors: each sequence's gradient with respect to a diagonal mixture's means and deviations.

    `points` has a column for each whitened frame of a `Batch`. Signed roots are taken of each entry and of each
    component's length, so that long steady stretches don't outweigh brief events.
    """
    centre = (mixture.weights @ mixture.means).astype(points.dtype)
    density = Density(mixture, Scaling(centre, np.ones(len(points))), np.dtype(np.float32))
    centred = (points - centre[:, None]).astype(np.float32, copy=False)
    sums = sums_by_sequence(density.coefficients.astype(np.float32), centred, offsets)
    gains, precisions = np.maximum(mixture.weights, 1e-6) ** -0.5, mixture.variances**-0.5
    vectors = np.empty((len(sums), 2 * mixture.means.size), np.float32)
    _fill_vectors(sums, gains, mixture.means - centre, precisions, vectors)
    return vectors


@njit(cache=True, nogil=True, error_model="numpy", fastmath={"contract", "reassoc"})
def _fill_vectors(sums: Array, gains: Array, means: Array, precisions: Array, vectors: Array) -> None:
    """`gains` are the inverse roots of the weights, and `precisions` those of the variances."""
    (n_components, n), width = means.shape, 2 * means.shape[1]
    factors = np.empty(vectors.shape[1], np.float32)
    for s in range(len(sums)):
        vector, total = vectors[s], 0.0
        for k in range(n_components):
            count, size = sums[s, k, 0], 0.0
            for i in range(n):
                first, mean, precision = sums[s, k, 1 + i], means[k, i], precisions[k, i]
                centred = first - count * mean
                square = (sums[s, k, 1 + n + i] - mean * (first + centred)) * precision * precision
                by_mean, by_deviation = gains[k] * centred * precision, gains[k] * 0.5**0.5 * (square - count)
                vector[np.uint64(k * width + i)], vector[np.uint64(k * width + n + i)] = by_mean, by_deviation
                size += abs(by_mean) + abs(by_deviation)
            factor = 1 / math.sqrt(math.sqrt(size) + 1e-6)
            total += size * factor * factor
            for i in range(width):
                factors[np.uint64(k * width + i)] = factor
        unit = np.float32(1 / max(math.sqrt(total), 1e-12))
        for j in range(len(vector)):
            vector[j] = math.copysign(math.sqrt(abs(vector[j])), vector[j]) * factors[j] * unit


@njit(cache=True, nogil=True)
def _fill_lagged(
    frames: Array, here: Array, first: Array, last: Array, columns: Array, lags: Array, drawn: Array
) -> None:
    """A lag that leaves the sequence stops at its end."""
    for t in range(len(here)):
        for i in range(len(columns)):
            row = min(max(here[t] + lags[i], first[t]), last[t])
            drawn[i, t] = frames[np.uint64(row), np.uint64(columns[i])]


def _places(batch: Batch) -> tuple[Array, ...]:
    """For each frame: its index, those of its sequence's first and last frames, and its relative time."""
    first, last = (np.repeat(ends, batch.lengths) for ends in (batch.offsets[:-1], batch.offsets[1:] - 1))
    return np.arange(len(first)), first, last, np.concatenate([relative_time(n) for n in batch.lengths])
