"""Mixtures of the few frames in one utterance or segment."""

from seqkern.mixtures.density import Mixture
from seqkern.mixtures.em import climb
from seqkern.mixtures.moments import CovarianceType, is_full, maximise
from seqkern.mixtures.points import Units
from seqkern.mixtures.sample import Sample
from seqkern.sequences import Array

# One seed for all, so that a mixture depends on its own frames and on nothing else.
SEED = 0
MAX_ITER = 10
TOL = 0.02


def fit_short(
    frames: Array, units: Units, n_components: int, covariance_type: CovarianceType, regularisation: float
) -> Mixture:
    """A few EM iterations from k-means, without an estimator's checks, which would outlast the fit."""
    sample = Sample(frames, units, n_components, is_full(covariance_type))

    def step(mixture: Mixture) -> tuple[Mixture, float]:
        moments, score = sample.expect(mixture)
        return maximise(moments, units.scale, covariance_type, regularisation), score

    start = maximise(sample.cluster("kmeans", SEED), units.scale, covariance_type, regularisation)
    return start if n_components == 1 else climb(step, start, MAX_ITER, TOL)[0]
