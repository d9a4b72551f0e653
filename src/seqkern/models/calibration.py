"""Turning scores into probabilities, and numbers into intervals, by what held-out scores have shown."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.special import log_softmax, softmax

from seqkern.core.folds import sequence_weights
from seqkern.core.records import Array
from seqkern.core.threads import one_blas_thread
from seqkern.io.container import storable
from seqkern.models.heads import Pools

COVERAGE = 0.9
# How strongly the log of the power, and the offsets, are drawn to 0, against a loss that is summed over sequences.
_POWER_PULL, _OFFSET_PULL = 5.0, 3.0


@storable
@dataclass(frozen=True)
class Calibration:
    """A class's log-odds against the best are `-(gap / temperature) ** power`, which keeps the classes' order.

    `single` has the temperature and power for one sequence, and `pooled` those for the mean of `usual_size`.
    A pool's scores are moved by `offsets` first, since a bias that one sequence's noise hides decides a mean.
    """

    single: list[float]
    pooled: list[float]
    usual_size: float = 1.0
    offsets: list[float] | None = None

    @classmethod
    def learn(cls, scores: Array, targets: Array, balanced: bool, pools: Pools | None = None) -> Self:
        """`targets` are columns of the held-out `scores`, and the same throughout a pool."""
        single = fit_temperature(scores, targets, balanced)
        if pools is None or len(scores) == 0 or pools.sizes.max() == 1:
            return cls(single, single)
        means, targets = pools.mean(scores), targets[pools.firsts]
        offsets = _fit_offsets(means, targets, balanced)
        return cls(
            single, fit_temperature(means + offsets, targets, balanced), pools.usual_size, offsets.tolist()
        )

    def moved(self, scores: Array, sizes: Array | None) -> Array:
        """The scores whose best is the label."""
        if sizes is None or self.offsets is None:
            return scores
        return scores + (1 - singleness(sizes, self.usual_size)) * self.offsets

    def probabilities(self, scores: Array, sizes: Array | None = None, trust: Array | None = None) -> Array:
        """For means of `sizes` sequences. A `trust` below 1 draws a row's probabilities towards even."""
        scores = self.moved(scores.astype(np.float64), sizes)
        gaps = scores.max(axis=1, keepdims=True) - scores
        known = np.isfinite(gaps)
        single, pooled = (
            -((np.where(known, gaps, 0) / temperature) ** power)
            for temperature, power in (self.single, self.pooled)
        )
        logits = single if sizes is None else for_sizes(single, pooled, sizes, self.usual_size)
        return softmax(np.where(known, logits if trust is None else trust[:, None] * logits, -np.inf), axis=1)


@storable
@dataclass(frozen=True)
class Intervals:
    """What to add to a prediction for the ends of its 90% interval, `(2, n_targets)`: for one sequence, and a pool."""

    single: Array
    pooled: Array
    usual_size: float = 1.0

    @classmethod
    def learn(cls, predicted: Array, values: Array, pools: Pools | None = None) -> Self:
        single = error_range(values - predicted)
        if pools is None or len(values) == 0 or pools.sizes.max() == 1:
            return cls(single, single)
        return cls(single, error_range(pools.mean(values - predicted)), pools.usual_size)

    def ends(self, predicted: Array, sizes: Array | None = None) -> Array:
        """`(2, n_sequences, n_targets)`."""
        single, pooled = self.single[:, None], self.pooled[:, None]
        return predicted + (single if sizes is None else for_sizes(single, pooled, sizes, self.usual_size))


def error_range(errors: Array) -> Array:
    """Each column's quantiles between which a new error will lie nine times in ten, widened to hold 0."""
    if len(errors) == 0:
        return np.full((2, errors.shape[1]), np.nan)
    low, high = np.quantile(errors, [(1 - COVERAGE) / 2, (1 + COVERAGE) / 2], axis=0, method="weibull")
    return np.array([np.minimum(low, 0), np.maximum(high, 0)])


def _fit_offsets(scores: Array, targets: Array, balanced: bool) -> Array:
    """What to add to each class's scores, from a logistic regression with one slope and an intercept a class."""
    from scipy.optimize import minimize

    usable = (targets >= 0) & np.isfinite(scores).all(axis=1)
    if len(np.unique(targets[usable])) < scores.shape[1]:
        return np.zeros(scores.shape[1])
    centred = scores[usable] - scores[usable].mean(axis=1, keepdims=True)
    wanted = np.eye(scores.shape[1])[targets[usable]]
    scale, weights = centred.std() or 1.0, sequence_weights(targets[usable], balanced) * usable.sum()

    def loss(values: Array) -> tuple[float, Array]:
        logits = np.exp(values[0]) * (centred / scale + values[1:])
        log_probabilities = log_softmax(logits, axis=1)
        slopes = weights[:, None] * (np.exp(log_probabilities) - wanted)
        gradient = (
            np.append((slopes * logits).sum(), np.exp(values[0]) * slopes.sum(axis=0)) + _OFFSET_PULL * values
        )
        cross_entropy = -weights @ (wanted * log_probabilities).sum(axis=1)
        return cross_entropy + _OFFSET_PULL * values @ values / 2, gradient

    with one_blas_thread():
        return scale * minimize(loss, np.zeros(1 + scores.shape[1]), jac=True, method="L-BFGS-B").x[1:]


def fit_temperature(scores: Array, targets: Array, balanced: bool) -> list[float]:
    """The temperature and power with the least cross-entropy. A score of -inf marks a class that a fold lacked."""
    from scipy.optimize import minimize

    usable = (targets >= 0) & np.isfinite(scores[np.arange(len(targets)), targets])
    if not usable.any():
        return [1.0, 1.0]
    scores, targets = scores[usable].astype(np.float64), targets[usable]
    known, weights = np.isfinite(scores), sequence_weights(targets, balanced)
    # As in Platt's scaling, the targets keep a little doubt, or data with no errors would give certainty.
    doubt = 1 / (len(targets) + 2)
    wanted = doubt * known / known.sum(axis=1, keepdims=True)
    wanted[np.arange(len(targets)), targets] += 1 - doubt
    gaps = np.where(known, scores.max(axis=1, keepdims=True) - scores, 0)
    if not gaps.any():
        return [1.0, 1.0]
    scale, pull = float(np.median(gaps[gaps > 0])), _POWER_PULL / len(targets)
    logs = np.log(np.where(gaps > 0, gaps / scale, 1))

    def cross_entropy(shape: Array) -> tuple[float, Array]:
        logits = -np.exp(shape[0] + np.exp(shape[1]) * logs) * (gaps > 0)
        log_probabilities = np.where(known, log_softmax(np.where(known, logits, -np.inf), axis=1), 0)
        slopes = weights[:, None] * (known * np.exp(log_probabilities) - wanted) * logits
        loss = -weights @ (wanted * log_probabilities).sum(axis=1) + pull * shape[1] ** 2
        return loss, np.array([slopes.sum(), np.exp(shape[1]) * (slopes * logs).sum() + 2 * pull * shape[1]])

    with one_blas_thread():  # Waking BLAS's threads for each tiny step would take longer than the search.
        sharpness, log_power = minimize(cross_entropy, [0.0, 0.0], jac=True, bounds=[(-6, 10), (-1, 0.5)]).x
    return [scale * float(np.exp(-sharpness / np.exp(log_power))), float(np.exp(log_power))]


def singleness(sizes: Array, usual_size: float) -> Array:
    """A column that is 1 for one sequence and 0 for a pool of the usual size, falling as the noise in a mean does."""
    return np.clip((usual_size / sizes - 1) / max(usual_size - 1, 1e-9), 0, 1)[:, None]


def for_sizes(single: Array | float, pooled: Array | float, sizes: Array, usual_size: float) -> Array:
    """A row for each pool: `single` for one sequence, `pooled` for the usual size, and a blend between them."""
    return pooled + singleness(sizes, usual_size) * (single - pooled)
