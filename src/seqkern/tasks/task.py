"""What `evaluate`, `train` and `score` ask of a task, and the options that only some tasks take."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, ClassVar, NamedTuple

import numpy as np
import pandas as pd

from seqkern.core.errors import blaming
from seqkern.core.protocols import Metric
from seqkern.core.records import Array
from seqkern.corpus.corpus import Corpus
from seqkern.corpus.groups import for_pooling
from seqkern.corpus.options import DataOptions
from seqkern.engine.outcomes import Outcome
from seqkern.methods.catalogue import DeclaredStep, Method
from seqkern.methods.selection import choose_methods
from seqkern.methods.steps import declared_chain
from seqkern.models.model import TrainedModel


@dataclass(frozen=True)
class Options:
    """As `evaluate` describes them. A task lists those that it honours, and any other that is given is refused."""

    events: bool = False
    regress: bool | str | Sequence[str] | None = None
    metric: Metric | None = None
    grid: Mapping[str, Sequence[Any]] | None = None
    adapt: str | None = None
    per: str | None = None
    positive: str | None = None
    sensitivity: float | None = None
    reject: float | None = None
    explain: bool = False
    tolerance: float | None = None
    frame_rate: float | None = None

    @property
    def given(self) -> list[str]:
        return [
            name
            for name, value in vars(self).items()
            if (value if isinstance(value, bool | np.bool_ | list | tuple | Mapping) else value is not None)
        ]


class Data(NamedTuple):
    """Labelled data as a caller gave it, with the reading options that were typed for it."""

    X: Any
    y: Any = None
    groups: Any = None
    sample_rate: int | None = None
    reading: Mapping[str, Any] = {}


class Run(NamedTuple):
    """A method's `outcomes` in each fold, and those of its task's `companion` chain if it has one."""

    outcomes: list[Outcome]
    companions: list[Outcome] | None = None


@dataclass(frozen=True)
class Answers:
    """What one method or model said, beside the truth.

    Attributes:
        table: A line for each thing that is judged, with its `name` and `speaker`. Scores are made from it alone.
        probabilities: For classes, a column for each, and a row for each line.
        found: For events, each one that was found, by the recording's row in the corpus.
        notes: On what it could not answer for.
    """

    table: pd.DataFrame
    probabilities: pd.DataFrame = field(default_factory=pd.DataFrame)
    found: dict[int, pd.DataFrame] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)


class Task(ABC):
    """A kind of prediction, with the options that it was asked for under.

    Attributes:
        predicts, row: What it predicts, and what a row of its corpus is, in a word.
        switch: The option that asks for it.
        takes: The options that it honours.
        model_type: What `train` gives.
        default_methods: What `evaluate` compares if none are named.
        n_inner: On how many inner folds a method is scored, for a head to learn from.
    """

    predicts: ClassVar[str]
    row: ClassVar[str] = "sequence"
    switch: ClassVar[str | None]
    takes: ClassVar[set[str]]
    model_type: ClassVar[type[TrainedModel]]
    default_methods: ClassVar[list[str]]
    n_inner: ClassVar[int] = 0

    def __init__(self, options: Options) -> None:
        self.options = options

    # Data

    @abstractmethod
    def read(self, data: Data, base: DataOptions) -> Corpus:
        """A corpus whose `labels` are this task's targets. `base` has the options that nobody typed."""

    def read_for(self, model: Any, data: Data) -> Corpus:
        """The same, as a trained model takes it."""
        base = {"labelled": True, "find_copies": True, "keep_silent": self.options.reject is not None}
        return self.read(data, model.reading.model_copy(update=base))

    def comparable(self, training: Corpus, testing: Corpus) -> tuple[Corpus, Corpus, list[str]]:
        """What of two corpora can be trained and tested on, and notes on the rest."""
        return training, testing, []

    def for_training(self, corpus: Corpus) -> Corpus:
        """The corpus as models learn from it, once it is known that they can."""
        return corpus

    def for_scoring(self, model: Any, corpus: Corpus) -> tuple[Corpus, list[str]]:
        """What of the corpus a model is scored on, and notes on that."""
        return corpus, []

    def grouped(self, corpus: Corpus) -> Corpus:
        """The corpus with what folds and intervals must keep whole as its speakers."""
        return for_pooling(corpus, self.options.per) if self.options.per else corpus

    def advice(self, corpus: Corpus) -> list[str]:
        """Notes for an evaluation."""
        return []

    @abstractmethod
    def confound_questions(self, corpus: Corpus) -> dict[str, Array]:
        """What nothing incidental should be able to tell, as `check_confounds` takes it."""

    # Methods

    def methods(
        self,
        asked: Any,
        default: Sequence[str],
        settings: Mapping[str, Any] | None,
        config: str | Path | None,
    ) -> dict[str, Method]:
        """The methods by name, checked. The arguments are those of `evaluate`."""
        chosen = choose_methods(
            asked, default, settings=settings, grid=self.options.grid, config=config, recipe=self.recipe
        )
        for name, method in chosen.items():
            with blaming(name):
                chosen[name] = self.checked(method)
                self.chain(chosen[name])
        return chosen

    def recipe(self, method: Method) -> Method:
        """A method as this task uses it, before any settings."""
        return method

    @abstractmethod
    def checked(self, method: Method) -> Method:
        """A method that has its settings, or an error if it can't do this task."""

    def chain(self, method: Method, for_keys: bool = False) -> list[DeclaredStep]:
        """The steps that each fold of `evaluate` fits, and that `train` ships."""
        return declared_chain(method, for_keys, adapt=self.options.adapt is not None)

    def companion(self, chain: list[DeclaredStep]) -> list[DeclaredStep] | None:
        """A further chain whose outcomes `held_out_answers` needs."""
        return None

    @abstractmethod
    def train(self, chain: list[DeclaredStep], corpus: Corpus, y: Any, seed: Any) -> TrainedModel:
        """`y` is what the caller gave as such, if anything."""

    # Answers and scores

    @abstractmethod
    def held_out_answers(self, corpus: Corpus, run: Run) -> Answers:
        """What each fold's model said of its test side."""

    @abstractmethod
    def model_answers(self, model: Any, corpus: Corpus) -> Answers:
        """What a trained model says of the whole corpus. It must be what a fold with that model would give."""

    @property
    @abstractmethod
    def metric(self) -> str:
        """The score that methods are ranked by."""

    @abstractmethod
    def scores(self, lines: pd.DataFrame) -> dict[str, Any]:
        """Each score with its interval, from lines of `Answers.table` that have one target."""

    @abstractmethod
    def p_value(self, first: pd.DataFrame, second: pd.DataFrame) -> float:
        """Of the difference in `metric` between two methods' lines."""

    @abstractmethod
    def guess(self, lines: pd.DataFrame) -> float:
        """The `metric` of a model that never looks."""

    @abstractmethod
    def expectation(self, scores: dict[str, Any], guess: float, each: str) -> str:
        """What to expect of a method with these scores, as the end of a sentence. `each` says of what, if pooled."""
