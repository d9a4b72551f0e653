"""What the project's estimators have in common.

Everything fitted lives in public attributes that end in an underscore and hold numbers, text, arrays, lists,
dicts or other estimators of the project: `seqkern.storage` saves exactly those.
"""

from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin, TransformerMixin
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted

from seqkern.errors import SeqkernError
from seqkern.parameters import check_parameters
from seqkern.sequences import Array, Sequences, label_array


class SequenceEstimator(BaseEstimator):
    """An estimator whose `X` is a list of sequences."""

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.two_d_array = False
        return tags


class SequenceTransformer(TransformerMixin, SequenceEstimator, auto_wrap_output_keys=None):  # type: ignore[call-arg]
    """A step that learns from the training sequences."""


class StatelessTransformer(SequenceTransformer):
    """A step whose output for a sequence depends on that sequence alone."""

    def fit(self, X: Sequences, y: Any = None) -> Self:
        check_parameters(self)
        return self

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.requires_fit = False
        return tags


class SequenceClassifier(ClassifierMixin, SequenceEstimator):
    """A classifier that scores every class and predicts the best. Subclasses give `_fit` and `_scores`."""

    def fit(self, X: Sequences, y: Any) -> Self:
        check_parameters(self)
        self.classes_, targets = np.unique(label_array(y, len(X)), return_inverse=True)
        if len(self.classes_) < 2:
            raise SeqkernError(f"Training needs two classes or more, and has only {self.classes_.tolist()}.")
        self._fit(X, targets)
        return self

    def class_scores(self, X: Sequences) -> Array:
        """`(n_sequences, n_classes)`, also for two classes; higher is likelier."""
        check_is_fitted(self)
        return self._scores(X)

    def decision_function(self, X: Sequences) -> Array:
        """`class_scores`, but one number a sequence for two classes, as scikit-learn expects."""
        scores = self.class_scores(X)
        return scores[:, 1] - scores[:, 0] if scores.shape[1] == 2 else scores

    def predict(self, X: Sequences) -> Array:
        best = self.class_scores(X).argmax(axis=1)
        return self.classes_[best]

    def _fit(self, X: Sequences, targets: Array) -> None:
        """Learn from `targets`, which index `classes_`."""
        raise NotImplementedError

    def _scores(self, X: Sequences) -> Array:
        raise NotImplementedError
