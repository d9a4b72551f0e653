"""What is to be predicted: how targets are read, spread over folds, decoded from scores and judged."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from seqkern.core.arrays import label_array
from seqkern.core.folds import class_weights
from seqkern.core.protocols import Metric
from seqkern.core.records import Array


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
