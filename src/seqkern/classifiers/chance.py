"""The score to beat."""

import numpy as np

from seqkern.core.base import SequenceClassifier
from seqkern.core.records import Array, Sequences


class Chance(SequenceClassifier):
    """The score to beat: it always answers the commonest training class.

    Attributes
    ----------
    classes_ : array of shape (n_classes,)
        The labels, in the order of the scores.

    Examples
    --------
    >>> seqkern.Chance().fit(X[:3], y[:3]).predict(X[:2]).tolist()
    ['up', 'up']
    """

    def __init__(self) -> None:
        pass

    def _fit(self, X: Sequences, targets: Array) -> None:
        self.log_priors_ = np.log(np.bincount(targets) / len(targets))

    def _scores(self, X: Sequences) -> Array:
        return np.tile(self.log_priors_, (len(X), 1))
