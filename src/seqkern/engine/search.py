"""A grid searched inside the training data."""

from dataclasses import KW_ONLY
from typing import Any

import numpy as np

from seqkern.core.base import SequenceClassifier
from seqkern.core.folds import inner_folds, sequence_weights
from seqkern.core.parameters import Count, Seed, with_init
from seqkern.core.protocols import Metric
from seqkern.core.records import Array, Sequences, records_of
from seqkern.engine.engine import Engine
from seqkern.engine.nodes import last_node
from seqkern.methods.adapters import notes_of, scores_of
from seqkern.methods.catalogue import Step
from seqkern.methods.steps import candidates, declare


@with_init
class Search(SequenceClassifier):
    """Try every combination of a grid on folds that keep speakers apart, then fit the best on all the data.

    `evaluate` and `train` build one when they are given a `grid`. Steps that candidates share are fitted once.

    Parameters
    ----------
    steps : list of dict
        Each has a `name`, the estimator to `use`, and optionally its `params`.
    grid : dict
        From a step's name to its parameters, and from each of those to the values to try.
    n_folds : int, default=3
        The number of inner folds.
    metric : {"uar", "accuracy"}, default="uar"
        What the choice maximises. Ties go to the earlier combination.
    sample_rate : int, optional
        Passed to the steps that take one, in Hz.
    random_state : int, RandomState or None, default=0
        Seeds the folds and the steps.

    Attributes
    ----------
    chosen_ : dict
        The winning value of each searched parameter, under ``step.name``.
    pipeline_ : Pipeline
        The winning steps, fitted.

    Examples
    --------
    >>> search = seqkern.Search([{"name": "gmm", "use": "GMMClassifier"}], {"gmm": {"n_components": [1, 2]}})
    >>> search.fit(X, y).chosen_
    {'gmm.n_components': 1}
    """

    steps: list[dict[str, Any]]
    grid: dict[str, dict[str, list[Any]]]
    _: KW_ONLY
    n_folds: Count = 3
    metric: Metric = "uar"
    sample_rate: Count | None = None
    random_state: Seed = 0

    @property
    def notes(self) -> list[str]:
        return notes_of(self.pipeline_) if "pipeline_" in vars(self) else []

    def _fit(self, X: Sequences, targets: Array) -> None:
        records, labels = records_of(X), self.classes_[targets]
        chains = candidates([Step(**step) for step in self.steps], self.grid)
        nodes = [last_node(declare(chain)) for chain in chains]
        folds = inner_folds(labels, records, self.n_folds, self._seed)
        engine = Engine(records, labels, folds, sample_rate=self.sample_rate, seed=self._seed)
        weights = sequence_weights(labels, self.metric == "uar")
        tables = engine.scores(nodes) if folds else []
        scores = [weights[table.rows] @ (table.answers == labels[table.rows]) for table in tables]
        best = int(np.round(scores or [0], 9).argmax())
        self.chosen_ = {
            f"{step.name}.{name}": step.params[name]
            for step in chains[best]
            for name in self.grid.get(step.name, {})
        }
        self.pipeline_ = engine.fit(nodes[best])

    def _scores(self, X: Sequences) -> Array:
        return scores_of(self.pipeline_, X)
