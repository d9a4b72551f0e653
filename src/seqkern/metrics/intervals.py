"""95% intervals for a mean of ratios, such as UAR, that treat each speaker as one observation.

The variance is a jackknife's over speakers, corrected as Bell and McCaffrey (2002) do for clusters of unequal size.
Its degrees of freedom are Satterthwaite's, so they fall where one speaker has most of the data, or most of a class.
tests/metrics/test_coverage.py measures how often the intervals cover the truth.
"""

from dataclasses import dataclass

import numpy as np
from scipy.special import expit, logit, stdtr, stdtrit

from seqkern.core.records import Array

SIGNIFICANCE = 0.05
# The correlation within a speaker that the corrections assume. More would widen the intervals of unequal speakers.
_WORKING_CORRELATION = 0.02
# Something that happens this many times in a sample, on average, goes unseen one time in forty.
_UNSEEN = -np.log(SIGNIFICANCE / 2)


@dataclass(frozen=True)
class Estimate:
    """A value with its 95% interval."""

    value: float
    low: float
    high: float


@dataclass(frozen=True)
class Mean:
    """A value with its standard `error`, and that error's degrees of `freedom`."""

    value: float
    error: float
    freedom: float

    def reach(self, level: float = SIGNIFICANCE) -> float:
        """Half the width of the t interval that misses with this probability."""
        return self.error * float(stdtrit(self.freedom, 1 - level / 2))

    def interval(self, level: float = SIGNIFICANCE) -> Estimate:
        return Estimate(self.value, self.value - self.reach(level), self.value + self.reach(level))

    def p_below(self, limit: float) -> float:
        """The one-sided p of a value this low, if the truth were `limit`."""
        return float(stdtr(self.freedom, (self.value - limit) / self.error))


def share_interval(hits: Array, counts: Array, *, inflation: float = 1.0) -> Estimate:
    """The mean over columns of `hits / counts` in per cent. Both are `(n_speakers, n_columns)`.

    `inflation` multiplies the standard error.
    """
    mean, size = mean_of_ratios(hits, counts), _effective_size(counts)
    share = min(max(mean.value, 0.0), 1.0)
    # A few speakers may agree by luck, or all be right, so Wilson's interval sets the least width.
    low, high = _wilson(share, size, 1.0)
    if min(share, 1 - share) < 1e-9 or mean.error < 1e-9:
        low, high = _wilson(share, size, Mean(share, 1.0, mean.freedom).reach())
    else:
        reach = inflation * mean.reach() / (share * (1 - share))
        low, high = min(low, expit(logit(share) - reach)), max(high, expit(logit(share) + reach))
    return Estimate(100 * share, 100 * float(low), 100 * float(high))


def mean_difference(gains: Array, squares: Array, counts: Array) -> Mean:
    """The same mean for paired differences in points, given their sums and the sums of their squares."""
    mean, size = mean_of_ratios(gains, counts), _effective_size(counts)
    variance = max(squares.sum() / counts.sum() - (gains.sum() / counts.sum()) ** 2, 0.0)
    least_reach = max(np.sqrt(variance / size), min(_UNSEEN / size, 1.0))
    error = max(mean.error, least_reach / Mean(0.0, 1.0, mean.freedom).reach())
    return Mean(100 * mean.value, 100 * float(error), mean.freedom)


def mean_of_ratios(sums: Array, counts: Array) -> Mean:
    """The error is 0 where no column has two speakers."""
    totals, n_columns = counts.sum(axis=0), counts.shape[1]
    ratios, weights = sums.sum(axis=0) / totals, counts / totals
    pulls = (
        np.divide(weights, np.sqrt(1 - weights), out=np.zeros_like(weights), where=weights < 1) / n_columns
    )
    if not pulls.any():
        return Mean(float(ratios.mean()), 0.0, np.inf)
    present = np.where(counts > 0, counts, 1)
    residuals = (pulls * (sums / present - ratios)).sum(axis=1)

    # Under the working model, the residuals' covariance is `diag(own) + left @ right.T`.
    shared, whole = _WORKING_CORRELATION, pulls.sum(axis=1, keepdims=True)
    own = shared * whole[:, 0] ** 2 + (1 - shared) * (pulls**2 / present).sum(axis=1)
    crossed = shared * (pulls @ (weights.T @ weights) - whole * weights) - (1 - shared) * pulls / totals
    left, right = np.hstack([whole * weights, pulls]), np.hstack([-shared * pulls, crossed])
    diagonal, inner = (left * right).sum(axis=1), right.T @ left
    trace = (own + diagonal).sum()
    freedom = trace**2 / (own @ own + 2 * own @ diagonal + (inner * inner.T).sum())
    wanted = shared * (weights.mean(axis=1) ** 2).sum() + (1 - shared) / _effective_size(counts)
    return Mean(float(ratios.mean()), float(np.sqrt(residuals @ residuals * wanted / trace)), float(freedom))


def jackknife_reach(left_out: Array, freedom: float) -> float:
    """Half the width of a statistic's t interval, from its values with each speaker `left_out` in turn."""
    return Mean(0.0, np.sqrt((len(left_out) - 1) * left_out.var()), freedom).reach()


def _effective_size(counts: Array) -> float:
    """How many independent recordings would give a plain mean the same variance."""
    return float(counts.shape[1] ** 2 / (1 / counts.sum(axis=0)).sum())


def _wilson(share: float, size: float, deviations: float) -> tuple[float, float]:
    added = deviations**2 / size
    reach = np.sqrt(added * share * (1 - share) + added**2 / 4)
    low, high = (share + added / 2 + np.array([-reach, reach])) / (1 + added)
    return float(np.clip(low, 0, share)), float(np.clip(high, share, 1))
