"""What is to be predicted: how targets are read, spread over folds, decoded from scores and judged."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from seqkern.core.arrays import label_array
from seqkern.core.errors import SeqkernError
from seqkern.core.folds import class_weights
from seqkern.core.protocols import Metric
from seqkern.core.records import Array

_MOST_BANDS = 5


@dataclass(frozen=True)
class Classification:
    """One class for each sequence. `metric` says whether every class counts the same, or every sequence."""

    metric: Metric = "uar"

    def parse(self, y: Any, n_sequences: int) -> Array:
        """The checked targets, one a sequence."""
        return label_array(y, n_sequences)

    def strata(self, targets: Array) -> Array:
        """What folds should spread evenly."""
        return targets

    def weights(self, targets: Array) -> Array:
        """How much each sequence counts, summing to one."""
        return class_weights(targets) if self.metric == "uar" else np.full(len(targets), 1 / len(targets))

    def decode(self, scores: Array, classes: Array) -> Array:
        """The answers that `(n_sequences, n_classes)` scores stand for."""
        return classes[scores.argmax(axis=1)]

    def merits(self, answers: Array, targets: Array) -> Array:
        """How good each answer is; more is better."""
        return (answers == targets).astype(float)


@dataclass(frozen=True)
class Regression:
    """Numbers for each sequence. They are held as a matrix with a column a target, which no array of labels is."""

    def parse(self, y: Any, n_sequences: int) -> Array:
        """The checked targets, `(n_sequences, n_targets)`."""
        try:
            targets = np.asarray(y, dtype=float)
        except (TypeError, ValueError) as error:
            raise SeqkernError(f"To regress, y must hold numbers ({error}).") from error
        if targets.ndim not in (1, 2) or len(targets) != n_sequences or targets.size == 0:
            raise SeqkernError(
                f"y must hold a number, or a row of them, for each of the {n_sequences} sequences."
            )
        if not np.isfinite(targets).all():
            raise SeqkernError("y holds NaN or infinity. Fill in those sequences' values, or leave them out.")
        return targets.reshape(n_sequences, -1)

    def strata(self, targets: Array) -> Array:
        """What folds should spread evenly: bands of the first target, each with as many sequences."""
        n_bands = int(np.clip(len(targets) // 5, 2, _MOST_BANDS))
        return targets[:, 0].argsort(kind="stable").argsort() * n_bands // len(targets)


def task_of(labels: Array) -> Classification | Regression:
    return Regression() if labels.ndim == 2 else Classification()
