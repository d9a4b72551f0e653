"""Classifiers that fit one model a class and choose the likeliest, with equal priors."""

from collections.abc import Callable
from typing import Any

import numpy as np

from seqkern.core.base import SequenceClassifier
from seqkern.core.errors import SeqkernError
from seqkern.core.records import Array, take
from seqkern.core.threads import thread_map


class GenerativeClassifier(SequenceClassifier):
    """Its `class_scores` are mean log-likelihoods of a frame.

    Attributes:
        models_: The fitted model of each class, in the order of `classes_`.
    """

    models_: list[Any]

    def _fit_classes(
        self, arrays: list[Array], targets: Array, fit: Callable[[int, list[Array]], Any]
    ) -> None:
        """Set `models_` to what `fit` makes of each class's index and sequences."""

        def fit_class(index: int) -> Any:
            try:
                return fit(index, take(arrays, np.flatnonzero(targets == index)))
            except SeqkernError as error:
                raise SeqkernError(f"Class {self.classes_[index].item()!r}: {error}") from error

        self.models_ = list(thread_map(fit_class, range(len(self.classes_))))

    def _settings(self, *own: str) -> dict[str, Any]:
        """The parameters that belong to the models: all but the classifier's `own`."""
        return {name: value for name, value in self.get_params().items() if name not in own}
