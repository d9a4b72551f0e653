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
        classes: What the columns of `scores` stand for. In regression they count the targets.
        scores: `(n_lines, n_classes)`, higher for a likelier class, and -inf for one that the fold never saw.
        facts: For each fold, what training `chosen`, the `dimension` of its vectors, its `seconds` by stage, and
            its steps' `notes`. Its `study` may have `inner` scores of the training side, and what else
            `fit_and_study` gives.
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
        parts = [widened(outcome["scores"], outcome["classes"], classes) for outcome in outcomes]
        return cls(
            np.concatenate([outcome["rows"] for outcome in outcomes]),
            np.repeat(np.arange(len(parts)) + 1, [len(part) for part in parts]),
            classes,
            np.vstack(parts),
            [
                {name: outcome[name] for name in ("chosen", "dimension", "seconds", "notes")}
                | {"classes": outcome["classes"], "study": outcome.get("study", {})}
                for outcome in outcomes
            ],
        )

    @property
    def answers(self) -> Array:
        return Classification().decode(self.scores, self.classes)

    def inner(self, fold: int) -> "ScoreTable":
        """The held-out scores of that fold's training side, which may be none. Folds count from 1."""
        return self.of_inner(self.facts[fold - 1]["study"].get("inner"), self.classes)

    @classmethod
    def of_inner(cls, inner: dict[str, Array] | None, classes: Array) -> Self:
        if inner is None:
            return cls(np.arange(0), np.arange(0), classes, np.empty((0, len(classes))))
        scores = widened(inner["scores"].astype(float), inner["classes"], classes)
        return cls(inner["rows"], np.ones(len(scores), int), classes, scores)

    def columns_of(self, labels: Array) -> Array:
        """Each label's column in `scores`, or -1 where no fold trained on it."""
        columns = np.searchsorted(self.classes, labels).clip(max=len(self.classes) - 1)
        return np.where(self.classes[columns] == labels, columns, -1)

    def margins(self, labels: Array) -> Array:
        """How far the best other class's score lay above the true one's: below 0 when right, NaN if one is unknown."""
        columns = self.columns_of(labels)
        is_own = columns[:, None] == np.arange(len(self.classes))
        with np.errstate(invalid="ignore"):
            margins = (
                np.where(is_own, -np.inf, self.scores).max(axis=1)
                - self.scores[np.arange(len(columns)), columns]
            )
        return np.where((columns < 0) | np.isinf(margins), np.nan, margins)


def widened(scores: Array, own: Array, classes: Array) -> Array:
    """Scores of a fold's `own` classes, with a column for each of `classes`."""
    wide = np.full((len(scores), len(classes)), -np.inf, scores.dtype)
    wide[:, np.searchsorted(classes, own)] = scores
    return wide
