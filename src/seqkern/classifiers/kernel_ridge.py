"""The algebra of kernel ridge regression: its solvers, its held-out scores, and the choice of its settings.

It solves `(K + 1 + diag(1 / penalties)) dual = responses`, where the added one stands for the intercept. `responses`
and `dual` are `(n_examples, n_classes)`.

With `H` the inverse of the SVM's system and `dual = H responses`, the residuals that a group would have had if it
had been left out are `inverse(H[group, group]) dual[group]`. So one inverse gives every held-out score, and one
more product gives the loss's gradient with respect to any number of weights.
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import partial, reduce
from itertools import combinations
from typing import ClassVar

import numpy as np
import scipy.linalg
from scipy.special import log_softmax, softmax

from seqkern.core.arrays import Batch
from seqkern.core.records import Array
from seqkern.core.threads import one_blas_thread, thread_map

TOLERANCE = 1e-3
# Stopping early only regularises, and bounds the time.
MAX_ITERATIONS = 150
# One class may be solved exactly while the others go on.
TINY = 1e-100

# How strongly the logarithms of a weight, of C and of the softmax's sharpness are drawn to where they start.
# The loss is a sum over groups, so a small corpus stays near the start and a large one goes its own way.
_WEIGHT_PULL, _PENALTY_PULL, _SHARPNESS_PULL = 3.0, 0.5, 0.1
# The search ends on the slope, not on the gain, since it crawls where a view of noise stands in for a lower C.
_LIMITS = {"gtol": 0.03, "maxfun": 40}

# Two classes count as told apart at this mean recall, if it is also this many deviations above chance.
_TOLD_APART, _CLEARLY = 0.85, 3.0
# Below this many deviations above chance, and this mean recall, nothing has told them apart.
_HARDLY, _CONFUSED = 2.0, 0.7


def system_of(gram: Array, penalties: Array) -> Array:
    system = np.add(gram, 1, dtype=np.float64)
    system[np.diag_indices_from(system)] += 1 / penalties
    return system


def solve_exactly(gram: Array, responses: Array, penalties: Array) -> Array:
    """The solution from the Gram matrix."""
    with one_blas_thread():
        factor = scipy.linalg.cho_factor(system_of(gram, penalties).T, overwrite_a=True, check_finite=False)
        return scipy.linalg.cho_solve(factor, responses)


def solve_iteratively(blocks_of_rows: Iterable[Array], responses: Array, penalties: Array) -> Array:
    """The same from the vectors, by conjugate gradients, in time and memory that grow as the examples do."""
    rows = list(map(_in_bytes, blocks_of_rows))
    dual, residual, direction = np.zeros_like(responses), responses.copy(), responses.copy()
    first = error = np.square(residual).sum(axis=0)
    for _ in range(MAX_ITERATIONS):
        image = _gram_times(rows, direction) + direction.sum(axis=0) + direction / penalties[:, None]
        step = error / ((direction * image).sum(axis=0) + TINY)
        dual += step * direction
        residual -= step * image
        previous, error = error, np.square(residual).sum(axis=0)
        if (error <= TOLERANCE**2 * first).all():
            break
        direction = residual + error / (previous + TINY) * direction
    return dual


def combine_rows(products: Iterable[Array]) -> Array:
    """`vstack(rows).T @ dual` in float32, from each block's `dual.T @ rows`, which are added in float64."""
    return np.ascontiguousarray(reduce(partial(np.add, dtype=np.float64), products).T, dtype=np.float32)


def _in_bytes(block: Array) -> tuple[Array, Array]:
    """A block as int8 with a step for each column. Rounding changes a product by far less than the tolerance."""
    steps = np.maximum(np.abs(block).max(axis=0), 1e-30) / 127
    return np.rint(block / steps).astype(np.int8), steps


def _gram_times(rows: Sequence[tuple[Array, Array]], dual: Array) -> Array:
    parts = np.split(dual.astype(np.float32), np.cumsum([len(block) for block, _ in rows[:-1]], dtype=int))
    weights = combine_rows(
        thread_map(lambda i: parts[i].T @ rows[i][0].astype(np.float32) * rows[i][1], range(len(rows)))
    )
    return np.vstack(
        list(thread_map(lambda row: row[0].astype(np.float32) @ (row[1][:, None] * weights), rows))
    )


@dataclass
class HeldOutProblem:
    """Training data for which held-out scores are wanted.

    Attributes:
        responses: `(n, n_classes)`: what each example's scores should be.
        weights: Each example's share of the penalty.
        loss_weights: Its share of the held-out loss.
        groups: A number for each example, shared by those that are left out together.
    """

    responses: Array
    weights: Array
    loss_weights: Array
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
        return self.responses - self._within_groups(inverse, inverse @ self.responses)

    def loss(self, grams: Array, factors: Array, sharpness: float) -> tuple[float, Array, float]:
        """The held-out loss under `factors @ grams`, and its slopes along each factor and log sharpness."""
        inverse = self._inverse(np.tensordot(factors.astype(np.float32), grams, 1))
        dual = inverse @ self.responses
        residuals = self._within_groups(inverse, dual)
        loss, by_residual, by_sharpness = self._loss_of(residuals, sharpness)
        pulled = self._within_groups(inverse, by_residual)
        blocks = np.where(self.groups[:, None] == self.groups, pulled @ residuals.T, 0).astype(np.float32)
        narrow = inverse.astype(np.float32)
        along_gram = narrow @ blocks @ narrow - (inverse @ pulled @ dual.T).astype(np.float32)
        return loss, grams.reshape(len(grams), -1) @ along_gram.ravel(), by_sharpness

    def _loss_of(self, residuals: Array, sharpness: float) -> tuple[float, Array, float]:
        """The log-loss of the scores' softmax, and its slopes along the residuals and log sharpness."""
        logits = sharpness * (self.responses - residuals)
        # As in Platt's scaling, the targets keep a little doubt, or data with no errors would give certainty.
        wanted = self.responses * (1 - 1 / (len(logits) + 2)) + 1 / logits.shape[1]
        log_probabilities = log_softmax(logits, axis=1)
        slopes = self.loss_weights[:, None] * (np.exp(log_probabilities) - wanted)
        loss = -self.loss_weights @ (wanted * log_probabilities).sum(axis=1)
        return float(loss), -sharpness * slopes, float((slopes * logits).sum())

    def _inverse(self, gram: Array) -> Array:
        factor = scipy.linalg.cholesky(
            system_of(gram, self.weights).T, lower=True, overwrite_a=True, check_finite=False
        )
        lower = scipy.linalg.lapack.dpotri(factor, lower=True, overwrite_c=True)[0]
        inverse = lower + np.tril(lower, -1).T
        # This frees the intercept. The vectors and responses were centred with the held-out group among them, so
        # otherwise the others' sums would give that group's mean response away.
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
        slopes = sharpness * self.loss_weights[:, None] * residuals
        squares, count = float((slopes * residuals).sum()), self.loss_weights.sum() * residuals.shape[1]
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
        scale = problem.loss_weights.sum() ** -0.5
        return scale * (loss + pulls @ shifts**2 / 2), scale * gradient

    shifts = np.zeros(len(pulls))
    if problem.loss_weights.any() and np.ptp(ranges, axis=1).any():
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
