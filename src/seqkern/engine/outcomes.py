"""What a method's last step gave in each fold: what every answer, score and plot is made from."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, Self

import numpy as np

from seqkern.core.records import Array
from seqkern.io.container import storable


@storable
@dataclass(frozen=True, eq=False)
class HeldOut:
    """The `scores` that training `rows` got when they were held out. `classes` name the columns, unless of numbers."""

    rows: Array
    scores: Array
    classes: Array | None


@storable
@dataclass(eq=False)
class Explanation:
    """A fold's test scores under other conditions.

    Attributes:
        alone, without: By kernel, from its part of the fitted model, and from the rest.
        swapped: By group of features, once it is taken from another sequence.
        curve: From as many training speakers or sequences as `sizes` says.
    """

    alone: dict[str, Array] = field(default_factory=dict)
    without: dict[str, Array] = field(default_factory=dict)
    swapped: dict[str, Array] = field(default_factory=dict)
    curve: list[Array] = field(default_factory=list)
    sizes: list[int] = field(default_factory=list)


@storable
@dataclass(frozen=True, eq=False)
class Outcome:
    """One of `n_folds` folds.

    Attributes:
        rows: The tested rows of the corpus.
        outputs: What the last step gave for each, such as a score for each of the fold's `classes`.
        chosen: The settings that training chose.
        dimension: The length of the vectors that the step took, if it took any.
        seconds: By stage. `once` is for the steps that all folds share.
        held_out: Scores from inside the training side, from which alone a head learns.
    """

    rows: Array
    outputs: Any
    classes: Array | None
    n_folds: int
    chosen: dict[str, Any]
    dimension: int | None
    seconds: dict[str, float]
    notes: list[str]
    held_out: HeldOut | None = None
    explanation: Explanation = field(default_factory=Explanation)


@dataclass(frozen=True, eq=False)
class ScoreTable:
    """A line for each time that a sequence was tested.

    Attributes:
        rows: The sequence's row in the corpus.
        folds: The fold that tested it, from 1.
        classes: What the columns of `scores` stand for. None for numbers, which have a column a target.
        scores: `(n_lines, n_classes)`, higher for a likelier class, and -inf for one that the fold never saw.
    """

    rows: Array
    folds: Array
    classes: Array | None
    scores: Array

    @classmethod
    def of(cls, outcomes: Sequence[Outcome]) -> Self:
        classes = all_classes(outcomes)
        return cls(
            np.concatenate([outcome.rows for outcome in outcomes]),
            np.repeat(np.arange(len(outcomes)) + 1, [len(outcome.rows) for outcome in outcomes]),
            classes,
            np.vstack([widened(outcome.outputs, outcome.classes, classes) for outcome in outcomes]),
        )

    @property
    def answers(self) -> Array:
        """The best class of each line, or its numbers."""
        return self.scores if self.classes is None else self.classes[self.scores.argmax(axis=1)]


def all_classes(outcomes: Sequence[Outcome]) -> Array | None:
    """Those that any fold trained on."""
    known = [outcome.classes for outcome in outcomes if outcome.classes is not None]
    return np.unique(np.concatenate(known)) if known else None


def widened(scores: Array, own: Array | None, classes: Array | None) -> Array:
    """Scores of a fold's `own` classes, with a column for each of `classes`."""
    if own is None or classes is None:
        return scores
    wide = np.full((len(scores), len(classes)), -np.inf, scores.dtype)
    wide[:, np.searchsorted(classes, own)] = scores
    return wide


def total_seconds(outcomes: Sequence[Outcome]) -> float:
    """For all folds, with the steps that they share counted once."""
    spent = sum(sum(outcome.seconds.values()) - outcome.seconds["once"] for outcome in outcomes)
    return round(spent + float(np.mean([outcome.seconds["once"] for outcome in outcomes])), 3)
