"""One method's held-out scores: what every metric, interval, threshold and plot is made from."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, Self

import numpy as np

from seqkern.core.records import Array
from seqkern.core.tasks import Classification


@dataclass(frozen=True, eq=False)
class ScoreTable:
    """A line for each time that a sequence was tested.

    Attributes:
        rows: The sequence's row in the corpus.
        folds: The fold that tested it, from 1.
        classes: What the columns of `scores` stand for.
        scores: `(n_lines, n_classes)`, higher for a likelier class, and -inf for one that the fold never saw.
        facts: For each fold, what training `chosen`, the `dimension` of its vectors, its `seconds` by stage, and
            its steps' `notes`.
    """

    rows: Array
    folds: Array
    classes: Array
    scores: Array
    facts: list[dict[str, Any]] = field(default_factory=list)

    @classmethod
    def of(cls, outcomes: Sequence[dict[str, Any]]) -> Self:
        """From each fold's `rows`, `classes`, `scores` and facts."""
        classes = np.unique(np.concatenate([outcome["classes"] for outcome in outcomes]))
        parts = []
        for outcome in outcomes:
            scores = np.full((len(outcome["rows"]), len(classes)), -np.inf, outcome["scores"].dtype)
            scores[:, np.searchsorted(classes, outcome["classes"])] = outcome["scores"]
            parts.append(scores)
        return cls(
            np.concatenate([outcome["rows"] for outcome in outcomes]),
            np.repeat(np.arange(len(parts)) + 1, [len(part) for part in parts]),
            classes,
            np.vstack(parts),
            [
                {name: outcome[name] for name in ("chosen", "dimension", "seconds", "notes")}
                for outcome in outcomes
            ],
        )

    @property
    def answers(self) -> Array:
        return Classification().decode(self.scores, self.classes)

    def columns_of(self, labels: Array) -> Array:
        """Each label's column in `scores`, or -1 where no fold trained on it."""
        columns = np.searchsorted(self.classes, labels).clip(max=len(self.classes) - 1)
        return np.where(self.classes[columns] == labels, columns, -1)

    def margins(self, labels: Array) -> Array:
        """How far the best score lay above the true class's: 0 when right, NaN where training lacked it."""
        columns = self.columns_of(labels)
        margins = self.scores.max(axis=1) - self.scores[np.arange(len(columns)), columns]
        return np.where((columns < 0) | np.isinf(margins), np.nan, margins)
