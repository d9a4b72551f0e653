"""Estimators from outside the project, which expect plain arrays and not `Utterance` records."""

from copy import deepcopy
from typing import Any, Self

import numpy as np
from sklearn.pipeline import Pipeline
from sklearn.utils.validation import has_fit_parameter

from seqkern.estimators import SequenceClassifier, SequenceEstimator, SequenceTransformer
from seqkern.sequences import Array, Sequences, carry, contents, speakers_of


def adapt(estimator: Any, classifies: bool) -> Any:
    """An estimator that takes records. A pipeline is adapted step by step, so ours still see speakers."""
    if isinstance(estimator, SequenceEstimator):
        return estimator
    if isinstance(estimator, Pipeline):
        steps = [(name, step) for name, step in estimator.steps if step not in (None, "passthrough")]
        return Pipeline([(name, adapt(step, classifies and name == steps[-1][0])) for name, step in steps])
    return ForeignClassifier(estimator) if classifies else ForeignTransformer(estimator)


def class_scores(classifier: Any, X: Sequences) -> Array:
    """The scores of one of our classifiers, or of a pipeline that ends in one."""
    if not isinstance(classifier, Pipeline):
        return classifier.class_scores(X)
    for _, step in classifier.steps[:-1]:
        X = step.transform(X)
    return class_scores(classifier[-1], X)


class ForeignTransformer(SequenceTransformer):
    def __init__(self, estimator: Any) -> None:
        self.estimator = estimator

    def fit(self, X: Sequences, y: Any = None) -> Self:
        self.estimator_ = _fit(self.estimator, X, y)
        return self

    def transform(self, X: Sequences) -> Sequences:
        return carry(X, self.estimator_.transform(_plain(X)))


class ForeignClassifier(SequenceClassifier):
    def __init__(self, estimator: Any) -> None:
        self.estimator = estimator

    def _fit(self, X: Sequences, targets: Array) -> None:
        self.estimator_ = _fit(self.estimator, X, self.classes_[targets])

    def _scores(self, X: Sequences) -> Array:
        # `predict` has the last word; probabilities only say how sure it was.
        plain = _plain(X)
        scores = 2.0 * (np.asarray(self.estimator_.predict(plain))[:, None] == self.classes_)
        if hasattr(self.estimator_, "predict_proba"):
            scores += self.estimator_.predict_proba(plain)
        return scores


def _fit(estimator: Any, X: Sequences, y: Any) -> Any:
    fresh = deepcopy(estimator)
    groups = {"groups": speakers_of(X)} if has_fit_parameter(fresh, "groups") else {}
    fresh.fit(_plain(X), y, **groups)
    return fresh


def _plain(X: Sequences) -> Any:
    """A matrix where each sequence has become one vector; otherwise a list of arrays."""
    data = contents(X)
    vectors = all(np.ndim(item) == 1 and np.asarray(item).dtype.kind == "f" for item in data)
    return np.array(data) if vectors and len({len(item) for item in data}) == 1 else data
