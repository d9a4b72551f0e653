"""The score to beat."""

import numpy as np

from seqkern.estimators import SequenceClassifier
from seqkern.sequences import Array, Sequences


class Chance(SequenceClassifier):
    """Always answers the commonest training class."""

    def __init__(self) -> None:
        pass

    def _fit(self, X: Sequences, targets: Array) -> None:
        self.log_priors_ = np.log(np.bincount(targets) / len(targets))

    def _scores(self, X: Sequences) -> Array:
        return np.tile(self.log_priors_, (len(X), 1))
