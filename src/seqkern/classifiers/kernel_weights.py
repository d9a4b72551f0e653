"""Choosing a least-squares SVM's penalty and kernel weights, and whether to let in a view of last resort.

With `H` the inverse of the SVM's system and `dual = H goals`, the residuals that a group would have had if it
had been left out are `inverse(H[group, group]) dual[group]`. So one inverse gives every held-out score, and one
more product gives the loss's gradient with respect to any number of weights.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import combinations
from typing import ClassVar

import numpy as np
import scipy.linalg
from scipy.special import log_softmax, softmax

from seqkern.classifiers.solvers import system_of
from seqkern.core.arrays import Batch
from seqkern.core.records import Array

# How strongly the logarithms of a weight, of C and of the softmax's sharpness are drawn to where they start.
# The loss is a sum over groups, so a small corpus stays near the start and a large one goes its own way.
_WEIGHT_PULL, _PENALTY_PULL, _SHARPNESS_PULL = 3.0, 0.5, 0.1
# The search ends on the slope, not on the gain, since it crawls where a view of noise stands in for a lower C.
_LIMITS = {"gtol": 0.03, "maxfun": 40}

# Two classes count as told apart at this mean recall, if it is also this many deviations above chance.
_TOLD_APART, _CLEARLY = 0.85, 3.0
# Below this many deviations above chance, and this mean recall, nothing has told them apart.
_HARDLY, _CONFUSED = 2.0, 0.7


@dataclass
class HeldOutProblem:
    """Training data for which held-out scores are wanted.

    Attributes:
        goals: `(n, n_classes)`: what each example's scores should be.
        weights: Each example's share of the penalty, and `worth` its share of the loss.
        groups: A number for each example, shared by those that are left out together.
    """

    goals: Array
    weights: Array
    worth: Array
    groups: Array
    first_sharpness: ClassVar[float] = 8.0

    def __post_init__(self) -> None:
        members = Batch(
            np.argsort(self.groups, kind="stable"), np.append(0, np.bincount(self.groups).cumsum())
        )
        # Groups of one size are solved together.
        self._by_size = [
            np.array([m for m in members if len(m) == size]) for size in set(members.lengths) - {0}
        ]

    def scores(self, gram: Array) -> Array:
        """Each example's scores from the SVM that never saw its group. `gram` is C times the kernel."""
        inverse = self._inverse(gram)
        return self.goals - self._within_groups(inverse, inverse @ self.goals)

    def loss(self, grams: Array, factors: Array, sharpness: float) -> tuple[float, Array, float]:
        """The held-out loss under `factors @ grams`, and its slopes along each factor and log sharpness."""
        inverse = self._inverse(np.tensordot(factors.astype(np.float32), grams, 1))
        dual = inverse @ self.goals
        residuals = self._within_groups(inverse, dual)
        loss, by_residual, by_sharpness = self._loss_of(residuals, sharpness)
        pulled = self._within_groups(inverse, by_residual)
        blocks = np.where(self.groups[:, None] == self.groups, pulled @ residuals.T, 0).astype(np.float32)
        narrow = inverse.astype(np.float32)
        along_gram = narrow @ blocks @ narrow - (inverse @ pulled @ dual.T).astype(np.float32)
        return loss, grams.reshape(len(grams), -1) @ along_gram.ravel(), by_sharpness

    def _loss_of(self, residuals: Array, sharpness: float) -> tuple[float, Array, float]:
        """The log-loss of the scores' softmax, and its slopes along the residuals and log sharpness."""
        logits = sharpness * (self.goals - residuals)
        # As in Platt's scaling, the targets keep a little doubt, or data with no errors would give certainty.
        wanted = self.goals * (1 - 1 / (len(logits) + 2)) + 1 / logits.shape[1]
        log_probabilities = log_softmax(logits, axis=1)
        slopes = self.worth[:, None] * (np.exp(log_probabilities) - wanted)
        loss = -self.worth @ (wanted * log_probabilities).sum(axis=1)
        return float(loss), -sharpness * slopes, float((slopes * logits).sum())

    def _inverse(self, gram: Array) -> Array:
        factor = scipy.linalg.cholesky(
            system_of(gram, self.weights).T, lower=True, overwrite_a=True, check_finite=False
        )
        lower = scipy.linalg.lapack.dpotri(factor, lower=True, overwrite_c=True)[0]
        inverse = lower + np.tril(lower, -1).T
        # This frees the intercept. The vectors and goals were centred with the held-out group among them, so
        # otherwise the others' sums would give that group's mean goal away.
        sums = inverse.sum(axis=0)
        inverse -= np.outer(sums, sums / (sums.sum() * (1 + 1e-7)))
        return inverse

    def _within_groups(self, inverse: Array, values: Array) -> Array:
        solved = np.empty_like(values)
        for rows in self._by_size:
            solved[rows] = np.linalg.solve(inverse[rows[:, :, None], rows[:, None, :]], values[rows])
        return solved


class HeldOutRegression(HeldOutProblem):
    """The same for standardised numbers. Their errors are taken to be normal, and `sharpness` is the precision."""

    first_sharpness = 2.0

    def _loss_of(self, residuals: Array, sharpness: float) -> tuple[float, Array, float]:
        slopes = sharpness * self.worth[:, None] * residuals
        squares, count = float((slopes * residuals).sum()), self.worth.sum() * residuals.shape[1]
        return (squares - count * np.log(sharpness)) / 2, slopes, (squares - count) / 2


def choose_weights(
    problem: HeldOutProblem, grams: Array, priors: Array, C: Sequence[float], weights: Sequence[float]
) -> tuple[float, Array]:
    """C, and the kernels' shares. Each starts in the geometric middle of its range, the weights times `priors`."""
    from scipy.optimize import minimize

    ranges = np.log([[min(weights), max(weights)]] * len(grams) + [[min(C), max(C)]])
    middles = ranges.mean(axis=1)
    pulls = np.array([*[_WEIGHT_PULL] * len(grams), _PENALTY_PULL, _SHARPNESS_PULL])

    def setting(shifts: Array) -> tuple[float, Array]:
        return float(np.exp(middles[-1] + shifts[-2])), softmax(np.log(priors) + shifts[:-2])

    def objective(shifts: Array) -> tuple[float, Array]:
        penalty, shares = setting(shifts)
        loss, slopes, by_sharpness = problem.loss(
            grams, penalty * shares, problem.first_sharpness * np.exp(shifts[-1])
        )
        slopes = penalty * shares * slopes
        gradient = np.append(slopes - shares * slopes.sum(), [slopes.sum(), by_sharpness]) + pulls * shifts
        # Scaled, so that the first step has about the right length for any amount of data.
        scale = problem.worth.sum() ** -0.5
        return scale * (loss + pulls @ shifts**2 / 2), scale * gradient

    shifts = np.zeros(len(pulls))
    if problem.worth.any() and np.ptp(ranges, axis=1).any():
        bounds = [*(ranges - middles[:, None]), (-4, 4)]
        shifts = minimize(objective, shifts, jac=True, method="L-BFGS-B", bounds=bounds, options=_LIMITS).x
    return setting(shifts)


def only_separated_by(candidate: Array, others: Array, targets: Array) -> list[tuple[int, int]]:
    """The pairs of classes that the held-out scores `candidate` tell apart, and the scores `others` don't."""
    members = {target: targets == target for target in np.unique(targets).tolist()}

    def recall(scores: Array, a: int, b: int) -> float:
        return float(
            sum(np.mean(scores[members[x], x] > scores[members[x], y]) for x, y in [(a, b), (b, a)]) / 2
        )

    def is_needed(a: int, b: int) -> bool:
        deviation = 0.25 * np.sqrt(1 / members[a].sum() + 1 / members[b].sum())
        confused = recall(others, a, b) < min(0.5 + _HARDLY * deviation, _CONFUSED)
        return bool(confused and recall(candidate, a, b) >= max(0.5 + _CLEARLY * deviation, _TOLD_APART))

    return [(a, b) for a, b in combinations(members, 2) if is_needed(a, b)]
