"""Random dilated convolutions, pooled over time."""

from typing import Any, Self

import numpy as np
from numba import njit
from sklearn.utils.validation import check_is_fitted

from seqkern.core.arrays import by_sequence, frame_arrays
from seqkern.core.base import SequenceTransformer
from seqkern.core.parameters import Count, Seed, check_parameters
from seqkern.core.records import Array, Sequences, take, with_data
from seqkern.core.threads import blocks, thread_map
from seqkern.embeddings.ranks import rank_thresholds, ranks

TAPS, N_THRESHOLDS, MOST_CHANNELS = 9, 4, 3
# Sequences whose responses give the thresholds and the ranks.
_EXAMPLES = 200
_SEQUENCES_A_TASK = 16


class RandomConvolutions(SequenceTransformer):
    """Standardised frames to how often, and how far, random filters' responses pass their thresholds.

    A filter has nine random weights for each of up to three features, or of their differences, and a random
    dilation of up to the typical sequence's length. Its four thresholds are quantiles of its response to one
    training sequence. Half of the filters ignore the sequence's ends. Each sequence becomes a dict:
    "convolutions" has the share of responses above each threshold, and "excess" the rank of their mean excess.

    Parameters
    ----------
    n_filters : int, default=2000
        The number of filters.
    excess : bool, default=True
        Give the excess as well.
    random_state : int, RandomState or None, default=0
        Seeds the filters.

    Attributes
    ----------
    weights_ : array of shape (n_filters, 3, 9)
        The filters' weights, which sum to zero for each feature.
    dilations_ : array of shape (n_filters,)
        The spacing of their taps, in frames.
    thresholds_ : array of shape (n_filters, 4)
        What their responses are compared with.

    Examples
    --------
    >>> seqkern.RandomConvolutions(10).fit_transform(X)[0]["convolutions"].shape
    (40,)
    """

    def __init__(self, n_filters: Count = 2000, *, excess: bool = True, random_state: Seed = 0) -> None:
        self.n_filters = n_filters
        self.excess = excess
        self.random_state = random_state

    def fit(self, X: Sequences, y: Any = None) -> Self:
        check_parameters(self)
        arrays, rng, n = frame_arrays(X), np.random.default_rng(self._seed), self.n_filters
        self.n_features_in_ = width = arrays[0].shape[1]
        widest = max((np.median([len(frames) for frames in arrays]) - 1) / (TAPS - 1), 1)
        self.dilations_ = np.exp(rng.uniform(0, np.log(widest + 1), n)).astype(np.int64)
        # Rows past `width` of a padded sequence are the differences, and -1 marks a place that is not used.
        channels = rng.integers(width, size=(n, MOST_CHANNELS)) + width * rng.integers(2, size=(n, 1))
        counts = rng.integers(1, min(width, MOST_CHANNELS) + 1, (n, 1))
        self.channels_ = np.where(np.arange(MOST_CHANNELS) < counts, channels, -1)
        weights = rng.standard_normal((n, MOST_CHANNELS, TAPS), np.float32)
        self.weights_ = weights - weights.mean(axis=2, keepdims=True)
        self.inside_ = rng.random(n) < 0.5

        examples = take(arrays, rng.permutation(len(arrays))[:_EXAMPLES])
        owners, shares = (
            rng.integers(len(examples), size=n),
            (np.arange(N_THRESHOLDS) + rng.random((n, 1))) / N_THRESHOLDS,
        )
        self.thresholds_ = np.empty((n, N_THRESHOLDS), np.float32)
        for index, frames in enumerate(examples):
            own = owners == index
            filters = self.channels_[own], self.weights_[own], self.dilations_[own]
            self.thresholds_[own] = _quantiles(self._padded(frames), len(frames), *filters, shares[own])
        self.rank_thresholds_ = rank_thresholds(self._pooled(examples)[1]) if self.excess else None
        return self

    def transform(self, X: Sequences) -> Any:
        check_is_fitted(self)
        shares, excesses = self._pooled(frame_arrays(X, self.n_features_in_))
        views = {"convolutions": shares}
        if self.rank_thresholds_ is not None:
            views["excess"] = ranks(excesses, self.rank_thresholds_)
        return with_data(X, by_sequence(views), "parts")

    def _pooled(self, arrays: list[Array]) -> Array:
        """`(2, n_sequences, n_thresholds)`: the shares, and the mean excesses."""
        filters = self.channels_, self.weights_, self.dilations_, self.inside_, self.thresholds_

        def pool(some: slice) -> Array:
            return np.stack(
                [_pool(self._padded(frames), len(frames), *filters) for frames in arrays[some]], axis=1
            )

        return np.concatenate(list(thread_map(pool, blocks(len(arrays), _SEQUENCES_A_TASK))), axis=1)

    def _padded(self, frames: Array) -> Array:
        """A row for each feature and then for its differences, with room for the widest filter on each side."""
        margin, width = TAPS // 2 * self.dilations_.max(), frames.shape[1]
        padded = np.zeros((2 * width, len(frames) + 2 * margin), np.float32)
        padded[:width, margin:-margin], padded[width:, margin + 1 : -margin] = (
            frames.T,
            np.diff(frames, axis=0).T,
        )
        return padded


@njit(cache=True, nogil=True, fastmath={"contract"})
def _respond(padded: Array, channels: Array, weights: Array, dilation: int, response: Array) -> None:
    start = (padded.shape[1] - len(response)) // 2 - TAPS // 2 * dilation
    response[:] = 0
    for place in range(MOST_CHANNELS):
        if channels[place] < 0:
            break
        # Three taps a pass, so that fewer of the operations are loads and stores of the response.
        for tap in range(0, TAPS, 3):
            a = padded[channels[place], start + tap * dilation :]
            b, c = a[dilation:], a[2 * dilation :]
            u, v, w = weights[place, tap], weights[place, tap + 1], weights[place, tap + 2]
            for t in range(len(response)):
                response[t] += u * a[t] + v * b[t] + w * c[t]


@njit(cache=True, nogil=True)
def _quantiles(
    padded: Array, n_frames: int, channels: Array, weights: Array, dilations: Array, shares: Array
) -> Array:
    response, found = np.empty(n_frames, np.float32), np.empty(shares.shape, np.float32)
    for k in range(len(dilations)):
        _respond(padded, channels[k], weights[k], dilations[k], response)
        response.sort()
        for q in range(N_THRESHOLDS):
            found[k, q] = response[int(shares[k, q] * n_frames)]
    # Just above the response, so that where it is flat no count depends on rounding.
    return found + np.float32(1e-5)


@njit(cache=True, nogil=True, fastmath={"contract", "reassoc"})
def _pool(
    padded: Array,
    n_frames: int,
    channels: Array,
    weights: Array,
    dilations: Array,
    inside: Array,
    thresholds: Array,
) -> Array:
    response, pooled = np.empty(n_frames, np.float32), np.empty((2, thresholds.size), np.float32)
    for k in range(len(dilations)):
        _respond(padded, channels[k], weights[k], dilations[k], response)
        edge = min(TAPS // 2 * dilations[k], (n_frames - 1) // 3) if inside[k] else 0
        kept = response[edge : n_frames - edge]
        for q in range(N_THRESHOLDS):
            threshold, count, excess = thresholds[k, q], np.float32(0), np.float32(0)
            for t in range(len(kept)):
                above = np.float32(kept[t] > threshold)
                count += above
                excess += above * (kept[t] - threshold)
            pooled[0, k * N_THRESHOLDS + q] = count / len(kept)
            pooled[1, k * N_THRESHOLDS + q] = excess / count if count else 0
    return pooled
