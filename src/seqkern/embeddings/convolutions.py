"""Random dilated convolutions, pooled over time."""

from dataclasses import KW_ONLY
from typing import Any, Self

import numpy as np
from numba import njit
from sklearn.utils.validation import check_is_fitted

from seqkern.core.arrays import by_sequence, frame_arrays
from seqkern.core.base import SequenceTransformer
from seqkern.core.parameters import Count, Seed, check_parameters, with_init
from seqkern.core.records import Array, Sequences, take, with_data
from seqkern.core.threads import blocks, thread_map
from seqkern.embeddings.summaries import rank_thresholds, ranks

TAPS, N_THRESHOLDS, MOST_CHANNELS = 9, 4, 3
# Sequences whose responses give the thresholds and the ranks.
_EXAMPLES = 200
_SEQUENCES_A_TASK = 16
# Loops run over a multiple of this many frames, so that they vectorise with no remainder.
_LANES = 16


@with_init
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

    n_filters: Count = 2000
    _: KW_ONLY
    excess: bool = True
    random_state: Seed = 0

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
            own = np.flatnonzero(owners == index)
            padded, response = self._padded(frames)
            responses = np.empty((len(own), len(response)), np.float32)
            for k, response in zip(own, responses, strict=True):
                _respond(padded, self.channels_, self.weights_, k, self.dilations_[k], response)
            ordered, places = np.sort(responses[:, : len(frames)]), (shares[own] * len(frames)).astype(int)
            # Just above the response, so that where it is flat no count depends on rounding.
            self.thresholds_[own] = np.take_along_axis(ordered, places, axis=1) + np.float32(1e-5)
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
        pooled = np.empty((2, len(arrays), self.thresholds_.size), np.float32)

        def pool(some: slice) -> None:
            for row in range(len(arrays))[some]:
                padded, response = self._padded(arrays[row])
                _pool(padded, len(arrays[row]), *filters, response, pooled[0, row], pooled[1, row])

        list(thread_map(pool, blocks(len(arrays), _SEQUENCES_A_TASK)))
        return pooled

    def _padded(self, frames: Array) -> tuple[Array, Array]:
        """A row for each feature and its differences, with room for the widest filter; and room for a response."""
        margin, (n_frames, width) = TAPS // 2 * self.dilations_.max(), frames.shape
        length = -(-n_frames // _LANES) * _LANES
        padded = np.zeros((2 * width, length + 2 * margin), np.float32)
        padded[:width, margin : margin + n_frames] = frames.T
        padded[width:, margin + 1 : margin + n_frames] = np.diff(frames, axis=0).T
        return padded, np.empty(length, np.float32)


@njit(cache=True, nogil=True, fastmath={"contract"}, inline="always")
def _respond(padded: Array, channels: Array, weights: Array, k: int, dilation: int, response: Array) -> None:
    start = np.uint64((padded.shape[1] - len(response)) // 2 - TAPS // 2 * dilation)
    step = np.uint64(dilation)
    for t in range(len(response)):
        response[t] = 0
    for place in range(MOST_CHANNELS):
        if channels[k, place] < 0:
            break
        row = np.uint64(channels[k, place])
        for t in range(np.uint64(len(response))):
            total = response[t]
            for tap in range(TAPS):
                total += weights[k, place, tap] * padded[row, start + np.uint64(tap) * step + t]
            response[t] = total


@njit(cache=True, nogil=True, error_model="numpy", fastmath={"contract", "reassoc", "nnan", "nsz"})
def _pool(
    padded: Array,
    n_frames: int,
    channels: Array,
    weights: Array,
    dilations: Array,
    inside: Array,
    thresholds: Array,
    response: Array,
    shares: Array,
    excesses: Array,
) -> None:
    zero: Any = np.float32(0)
    for k in range(len(dilations)):
        _respond(padded, channels, weights, k, dilations[k], response)
        edge = min(TAPS // 2 * dilations[k], (n_frames - 1) // 3) if inside[k] else 0
        first, end = np.int32(edge), np.int32(n_frames - edge)
        a, b, c, d = thresholds[k, 0], thresholds[k, 1], thresholds[k, 2], thresholds[k, 3]
        n_a = n_b = n_c = n_d = over_a = over_b = over_c = over_d = zero
        for t in range(len(response)):
            # Nothing passes the lowest threshold itself.
            x = response[t] if first <= np.int32(t) < end else a
            n_a, over_a = n_a + np.float32(x > a), over_a + max(x - a, zero)
            n_b, over_b = n_b + np.float32(x > b), over_b + max(x - b, zero)
            n_c, over_c = n_c + np.float32(x > c), over_c + max(x - c, zero)
            n_d, over_d = n_d + np.float32(x > d), over_d + max(x - d, zero)
        for q, (count, over) in enumerate(((n_a, over_a), (n_b, over_b), (n_c, over_c), (n_d, over_d))):
            shares[k * N_THRESHOLDS + q] = count / np.float32(end - first)
            excesses[k * N_THRESHOLDS + q] = over / max(count, np.float32(1))
