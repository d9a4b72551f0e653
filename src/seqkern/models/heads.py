"""From a model's scores to its answers. Every fold of `evaluate` builds the same head that `train` ships."""

from collections.abc import Container, Sequence
from dataclasses import dataclass
from typing import Any, ClassVar, Protocol, Self, TypeAlias

import numpy as np
import pandas as pd

from seqkern.core.errors import SeqkernError
from seqkern.core.messages import say_notes
from seqkern.core.records import Array

# What is said of one event or window: its `start` and `end`, and its answer.
Found: TypeAlias = dict[str, Any]

# Below this trust, a sequence is unlike the training data.
LEAST_TRUST = 0.5


@dataclass(frozen=True)
class Pools:
    """Each row's pool as a number, in order of first appearance. `firsts` has a row of each, and `sizes` how many."""

    numbers: Array
    firsts: Array
    sizes: Array

    @classmethod
    def of(cls, names: Array) -> Self:
        firsts, numbers = np.unique(names, return_index=True, return_inverse=True)[1:]
        numbers = firsts.argsort().argsort()[numbers]
        return cls(numbers, np.sort(firsts), np.bincount(numbers))

    @classmethod
    def of_speakers(cls, speakers: Array, targets: Array | None = None) -> Self:
        """Each speaker's sequences of one class, to learn what pooling does. Those with no speaker stand alone."""
        if len(set(speakers)) < 2:
            return cls.of(np.arange(len(speakers)))
        numbers = np.where(speakers == "", -1 - np.arange(len(speakers)), cls.of(speakers).numbers)
        return cls.of(numbers if targets is None else numbers * (targets.max() + 2) + targets + 1)

    def mean(self, values: Array, weights: Array | None = None) -> Array:
        """Each pool's mean of the rows of a matrix."""
        weights = np.ones(len(values)) if weights is None else weights
        sums = np.zeros((len(self.sizes), values.shape[1]))
        np.add.at(sums, self.numbers, weights[:, None] * values)
        return sums / np.bincount(self.numbers, weights)[:, None]

    @property
    def usual_size(self) -> float:
        return float(1 / np.mean(1 / self.sizes))


@dataclass(frozen=True)
class Assessment:
    """What a model makes of sequences, or of pools of them, before it is turned into answers.

    Attributes:
        scores: A column for each class or target.
        trust: 1 for what is like the training data, falling to 0 for what is not.
        strangeness: The share of held-out training sequences that were less strange. NaN if the model can't tell.
        sizes: How many sequences each row stands for.
    """

    scores: Array
    trust: Array
    strangeness: Array
    sizes: Array

    @classmethod
    def of(cls, scores: Array, trust: Array | None = None) -> Self:
        """Of single sequences, which are trusted unless `trust` says otherwise."""
        ones = np.ones(len(scores))
        return cls(scores, ones if trust is None else trust, np.nan * ones, ones)

    @classmethod
    def joined(cls, parts: Sequence[Self]) -> Self:
        return cls(*map(np.concatenate, zip(*(vars(part).values() for part in parts), strict=True)))

    def __getitem__(self, rows: Any) -> Self:
        return type(self)(*(values[rows] for values in vars(self).values()))

    @property
    def unfamiliar(self) -> Array:
        return self.trust < LEAST_TRUST

    def rejected(self, share: float | None) -> Array:
        """A mask of what is stranger than all but that share of held-out training sequences."""
        if share is None:
            return np.zeros(len(self.trust), bool)
        if not 0 < share < 1:
            raise SeqkernError(f"--reject takes a share between 0 and 1, such as 0.05, and got {share:g}.")
        if np.isnan(self.strangeness).any():
            raise SeqkernError(
                "--reject: this model has no held-out scores to compare with. It was trained by an earlier release, "
                "or on too few sequences. Train it again, on twenty or more."
            )
        return self.strangeness > 1 - share

    def pooled(self, pools: Pools, reject: float | None = None, by_majority: bool = False) -> Self:
        """One row a pool. Strange sequences hardly count, and a pool is only as strange as its least strange.

        With `by_majority`, a pool is unfamiliar if most of its sequences are, since those may be what matters.
        """
        if len(pools.sizes) == len(self.trust):
            return self
        weights = np.where(self.rejected(reject), 0, self.trust) + 1e-9
        trust, strangeness = np.zeros(len(pools.sizes)), np.ones(len(pools.sizes))
        np.maximum.at(trust, pools.numbers, self.trust)
        if by_majority:
            trust[pools.mean(self.unfamiliar[:, None])[:, 0] > 0.5] = 0
        with np.errstate(invalid="ignore"):
            np.minimum.at(strangeness, pools.numbers, self.strangeness)
        return type(self)(
            pools.mean(self.scores, weights), trust, strangeness, np.bincount(pools.numbers, weights).clip(1)
        )


class Head(Protocol):
    """What a task learns from held-out scores. Under `reject`, the rows that are too strange get no answer."""

    # Whether an answer has a `label`, as an event in a label file needs.
    gives_labels: ClassVar[bool]

    @property
    def withholds(self) -> bool:
        """Whether a sequence that is unlike the training data gets no answer."""

    @property
    def unfamiliar_gets(self) -> str:
        """What becomes of a sequence that is unlike the training data, in words."""

    def describe(self) -> list[str]:
        """What it predicts, in lines for `seqkern inspect`."""

    def decide(self, made: Assessment, reject: float | None = None) -> tuple[Array, Array]:
        """The answers, and how sure each is."""

    def columns(
        self, made: Assessment, reject: float | None, taken: Container[str]
    ) -> tuple[pd.DataFrame, pd.DataFrame]:
        """The answers under names that are not `taken`, and any probabilities, as `predict` gives them."""

    def windows(self, made: Assessment, reject: float | None, taken: Container[str]) -> list[Found]:
        """The same as `detect` gives them, in no more digits than stay the same in any batch."""


def beside(rows: pd.DataFrame, shares: pd.DataFrame) -> pd.DataFrame:
    """Answers and their probabilities as one table, in which a class named like another column can be told from it."""
    return rows.join(shares.rename(columns={name: f"{name} (probability)" for name in rows}))


def unfamiliar_notes(count: int, total: int, consequence: str, unit: str = "") -> list[str]:
    are, get = ("is", "gets") if count == 1 else ("are", "get")
    share = f"{count:,} of {total:,} {unit}".strip()
    return [f"{share} {are} unlike the training data, and so {get} {consequence}."] if count else []


def pooling_notes(made: Assessment, per: str | None) -> list[str]:
    """What is to be said of single sequences, where only their pools get answers."""
    count = made.unfamiliar.sum() if per else 0
    return unfamiliar_notes(
        count, len(made.trust), f"next to no weight in the answer for a {per}", "sequences"
    )


def say_unfamiliar(head: Head, made: Assessment) -> None:
    say_notes(unfamiliar_notes(made.unfamiliar.sum(), len(made.trust), head.unfamiliar_gets))
