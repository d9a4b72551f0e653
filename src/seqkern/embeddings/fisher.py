"""Fisher vectors on random subspaces of the frames."""

from typing import Any, Self

import numpy as np
from numba import njit
from sklearn.utils.validation import check_is_fitted

from seqkern.core.arrays import Batch, frame_arrays
from seqkern.core.base import SequenceTransformer
from seqkern.core.parameters import Count, Seed, Whole, check_parameters
from seqkern.core.records import Array, Sequences, with_data
from seqkern.core.threads import blocks, thread_map
from seqkern.embeddings.summaries import relative_time
from seqkern.mixtures.density import Mixture
from seqkern.mixtures.em import at_most
from seqkern.mixtures.gaussian_mixture import GaussianMixture
from seqkern.mixtures.scaling import Scaling
from seqkern.mixtures.statistics import Statistics, statistics_of_points

# What each mixture is fitted to. Many rough mixtures do better than a few converged ones.
FRAMES_A_MIXTURE, ITERATIONS = 10_000, 6
# Added to variances, in the standardised features' units: before whitening, and in the mixtures.
WHITENING_FLOOR, VARIANCE_FLOOR = 0.01, 0.05
SEQUENCES_A_TASK = 32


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

    def __init__(
        self,
        n_subspaces: Count = 24,
        *,
        n_features: Count = 10,
        n_components: Count = 32,
        max_lag: Whole = 6,
        time: bool = True,
        random_state: Seed = 0,
    ) -> None:
        self.n_subspaces = n_subspaces
        self.n_features = n_features
        self.n_components = n_components
        self.max_lag = max_lag
        self.time = time
        self.random_state = random_state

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
        parts = thread_map(lambda part: self._embed(Batch.of(arrays[part])), blocks(len(X), SEQUENCES_A_TASK))
        return with_data(X, np.vstack(list(parts)), "vector")

    def _embed(self, batch: Batch) -> Array:
        n_subspaces, n_components, n_features = self.means_.shape
        places, vectors = (
            _places(batch),
            np.empty((len(batch), n_subspaces, 2 * n_components * n_features), np.float32),
        )
        white = Scaling(np.zeros(n_features), np.ones(n_features))
        for index, whitening in enumerate(self.whitenings_):
            points = self._points(self._draw(batch.values, places, index), whitening, places)
            mixture = Mixture(self.weights_[index], self.means_[index], self.variances_[index])
            statistics = statistics_of_points(mixture, white, points, batch.offsets)
            vectors[:, index] = fisher_vectors(mixture.weights, statistics)
        return vectors.reshape(len(batch), -1)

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


def fisher_vectors(weights: Array, statistics: Statistics) -> Array:
    """Unit vectors: each sequence's gradient with respect to a diagonal mixture's means and deviations.

    Signed roots are taken of each entry and of each component's length, so that long steady stretches
    don't outweigh brief events.
    """
    counts, first, second = statistics
    gradients = np.empty((*counts.shape, 2 * first.shape[2]), np.float32)
    _fill_gradients(counts, first, second, np.maximum(weights, 1e-6) ** -0.5, gradients)
    sizes = np.abs(gradients)
    squares = sizes @ np.ones(sizes.shape[2], np.float32)
    gains = (np.sqrt(squares) + 1e-6) ** -0.5
    gains /= np.maximum(np.sqrt(np.vecdot(squares, gains**2)), 1e-12)[:, None]
    return (np.copysign(np.sqrt(sizes), gradients) * gains[..., None]).reshape(len(counts), -1)


@njit(cache=True, nogil=True)
def _fill_gradients(counts: Array, first: Array, second: Array, gains: Array, gradients: Array) -> None:
    n_sequences, n_components, n_features = first.shape
    for s in range(n_sequences):
        for k in range(n_components):
            for i in range(n_features):
                gradients[s, k, i] = gains[k] * first[s, k, i]
                gradients[s, k, n_features + i] = gains[k] * 0.5**0.5 * (second[s, k, i] - counts[s, k])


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
