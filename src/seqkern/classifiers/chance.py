"""The scores to beat."""

from collections import Counter

import numpy as np

from seqkern.core.base import SequenceClassifier, SequenceRegressor
from seqkern.core.parameters import Count
from seqkern.core.records import Array, Sequences


class Chance(SequenceClassifier):
    """The score to beat: it always answers the commonest training class.

    Parameters
    ----------
    class_counts : dict, optional
        How common each class is, by its label as text, in place of the counts that `fit` sees. `evaluate` gives
        every fold the same ones. Otherwise, holding a speaker out would make that speaker's class rarer, and
        the score would fall below chance.

    Attributes
    ----------
    classes_ : array of shape (n_classes,)
        The labels, in the order of the scores.

    Examples
    --------
    >>> seqkern.Chance().fit(X[:3], y[:3]).predict(X[:2]).tolist()
    ['up', 'up']
    """

    from_all_targets = {"class_counts": lambda labels: dict(Counter(labels.astype(str).tolist()))}

    def __init__(self, class_counts: dict[str, Count] | None = None) -> None:
        self.class_counts = class_counts

    def _fit(self, X: Sequences, targets: Array) -> None:
        given = self.class_counts or {}
        seen = zip(self.classes_.astype(str), np.bincount(targets), strict=True)
        counts = np.array([given.get(label, count) for label, count in seen])
        self.log_priors_ = np.log(counts / counts.sum())

    def _scores(self, X: Sequences) -> Array:
        return np.tile(self.log_priors_, (len(X), 1))


class MeanValue(SequenceRegressor):
    """The error to beat in regression: it always answers the training mean.

    Parameters
    ----------
    target_means : list of float, optional
        The answers, in place of the means that `fit` sees. `evaluate` gives every fold the same ones, for the
        reason that `Chance` has.

    Examples
    --------
    >>> seqkern.MeanValue().fit(X[:3], [1, 2, 6]).predict(X[:2]).tolist()
    [3.0, 3.0]
    """

    from_all_targets = {"target_means": lambda values: values.mean(axis=0).tolist()}

    def __init__(self, target_means: list[float] | None = None) -> None:
        self.target_means = target_means

    def _fit(self, X: Sequences, targets: Array) -> None:
        self.means_ = np.array(self.target_means or targets.mean(axis=0))

    def _scores(self, X: Sequences) -> Array:
        return np.tile(self.means_, (len(X), 1))
