"""A grid searched inside the training data."""

from collections.abc import Iterator, Mapping
from typing import Any, Literal

import numpy as np
from sklearn.pipeline import Pipeline

from seqkern.estimators import SequenceClassifier
from seqkern.methods.building import build_pipeline, build_step, candidates
from seqkern.methods.catalogue import Step
from seqkern.methods.foreign import class_scores
from seqkern.parameters import Count, Seed
from seqkern.sequences import Array, Sequences, speakers_of, take
from seqkern.splits import Fold, class_weights, inner_folds


class Search(SequenceClassifier):
    """Tries every combination of `grid` on folds that keep speakers apart, then fits the best on all of `X`.

    Attributes:
        chosen_: The winning value of each searched parameter, as `step.name`.
    """

    def __init__(
        self,
        steps: list[dict[str, Any]],
        grid: dict[str, dict[str, list[Any]]],
        *,
        n_folds: Count = 3,
        metric: Literal["uar", "accuracy"] = "uar",
        sample_rate: Count | None = None,
        random_state: Seed = 0,
    ) -> None:
        self.steps = steps
        self.grid = grid
        self.n_folds = n_folds
        self.metric = metric
        self.sample_rate = sample_rate
        self.random_state = random_state

    def _fit(self, X: Sequences, targets: Array) -> None:
        context = {"sample_rate": self.sample_rate, "random_state": self.random_state}
        chains = candidates([Step(**step) for step in self.steps], self.grid)
        labels = self.classes_[targets]
        weights = class_weights(targets) if self.metric == "uar" else np.ones(len(targets))
        merit = np.zeros(len(chains))
        for fold in inner_folds(targets, speakers_of(X), self.n_folds, self.random_state):
            for index, predicted in enumerate(_predict_each(chains, X, labels, fold, context)):
                merit[index] += weights[fold[1]] @ (predicted == labels[fold[1]])
        best = chains[int(merit.round(9).argmax())]
        self.chosen_ = {
            f"{step.name}.{name}": step.params[name] for step in best for name in self.grid.get(step.name, {})
        }
        self.pipeline_: Pipeline = build_pipeline(best, context).fit(X, labels)

    def _scores(self, X: Sequences) -> Array:
        return class_scores(self.pipeline_, X)


def _predict_each(
    chains: list[list[Step]], X: Sequences, labels: Array, fold: Fold, context: Mapping[str, Any]
) -> Iterator[Array]:
    """Each chain's predictions, without refitting the steps that it shares with the chain before."""
    y = labels[fold[0]]
    done: list[Step] = []
    sides = [(take(X, fold[0]), take(X, fold[1]))]
    for *transforms, classifier in chains:
        while done != transforms[: len(done)]:
            done.pop()
            sides.pop()
        for step in transforms[len(done) :]:
            transformer = build_step(step, context)
            train, test = sides[-1]
            sides.append((transformer.fit_transform(train, y), transformer.transform(test)))
            done.append(step)
        train, test = sides[-1]
        yield build_step(classifier, context, classifies=True).fit(train, y).predict(test)
