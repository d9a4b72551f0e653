"""The SVM on score vectors: an utterance's likelihoods under each training utterance's model."""

from collections.abc import Iterator, Sequence
from typing import Literal

import numpy as np

from seqkern.classifiers.svm import SVM, Kernels
from seqkern.classifiers.svm_tuning import (
    N_FOLDS,
    ClassWeight,
    Grid,
    Metric,
    Setting,
    choose,
    listed,
    untuned,
)
from seqkern.errors import SeqkernError
from seqkern.estimators import SequenceClassifier
from seqkern.kernels.vectors import kernel_settings, rescale, unit_scaling, vector_grams
from seqkern.parameters import Count, Seed
from seqkern.sequences import Array, Sequences, speakers_of, vector_matrix
from seqkern.splits import Fold, inner_folds

# Keeps a test score far above every training score from overflowing.
MAX_EXPONENT = 10.0


class ScoreVectorSVM(SequenceClassifier):
    """An SVM on `exp(a · score)`, with `a`, the kernel and C chosen inside the training data.

    `fit` takes an `(n, n)` matrix of mean log-likelihoods whose column `j` is training utterance `j`'s model,
    and `predict` takes `(m, n)`. An inner fold sees only the columns of its own training side.

    Args:
        own_score: A training utterance's score under its own model dwarfs the rest, and no test utterance has
            one like it. "replace" puts the row's best other score there; "keep" is the paper's way.
        scales: The values of `a` to choose from.

    The other parameters are those of `SVM`.
    """

    def __init__(
        self,
        own_score: Literal["replace", "keep"] = "replace",
        *,
        scales: Grid = (0.01, 0.05),
        kernels: Kernels = ("linear", "gaussian"),
        C: Grid = (10.0, 100.0, 1000.0, 10000.0),
        gammas: Grid = (0.25,),
        degree: Count = 3,
        standardize: bool = True,
        class_weight: ClassWeight = "balanced",
        metric: Metric = "uar",
        random_state: Seed = 0,
    ) -> None:
        self.own_score = own_score
        self.scales = scales
        self.kernels = kernels
        self.C = C
        self.gammas = gammas
        self.degree = degree
        self.standardize = standardize
        self.class_weight = class_weight
        self.metric = metric
        self.random_state = random_state

    def _fit(self, X: Sequences, targets: Array) -> None:
        scores = vector_matrix(X)
        if scores.shape[1] != len(scores):
            raise SeqkernError(
                f"Training scores have shape {scores.shape}; expected one column for each training utterance."
            )
        settings = kernel_settings(listed(self.kernels), listed(self.gammas), self.degree)
        if folds := inner_folds(targets, speakers_of(X), N_FOLDS, self.random_state):
            candidates = self._candidates(scores, settings, folds)
            self.chosen_ = choose(candidates, self.C, targets, folds, self.class_weight, self.metric)
        else:
            self.chosen_ = untuned({"scale": float(listed(self.scales)[0]), **settings[0]}, self.C)
        scores = self._columns(scores, np.arange(len(scores)))
        self.top_score_ = float(scores.max())
        self.svm_ = SVM(
            self.chosen_["kernel"],
            C=self.chosen_["C"],
            gammas=self.chosen_.get("gamma", 1.0),
            degree=self.degree,
            standardize=self.standardize,
            class_weight=self.class_weight,
            random_state=self.random_state,
        ).fit(_likelihoods(scores, self.top_score_, self.chosen_["scale"]), targets)

    def _candidates(
        self, scores: Array, settings: Sequence[Setting], folds: Sequence[Fold]
    ) -> Iterator[tuple[Setting, Sequence[Array]]]:
        for scale in listed(self.scales):
            by_fold = [self._fold_grams(scores, train, scale, settings) for train, _ in folds]
            for setting, *grams in zip(settings, *by_fold, strict=True):
                yield {"scale": float(scale), **setting}, grams

    def _fold_grams(
        self, scores: Array, train: Array, scale: float, settings: Sequence[Setting]
    ) -> Iterator[Array]:
        scores = self._columns(scores, train)
        vectors = _likelihoods(scores, scores[train].max(), scale)
        rows = rescale(vectors, *unit_scaling(vectors[train], self.standardize))
        return vector_grams(rows, rows, settings)

    def _columns(self, scores: Array, train: Array) -> Array:
        """Every row's scores under the models of `train`, with their own scores dealt with."""
        scores = scores[:, train]
        if self.own_score == "replace":
            own = train, np.arange(len(train))
            scores[own] = -np.inf
            scores[own] = scores[train].max(axis=1)
        return scores

    def _scores(self, X: Sequences) -> Array:
        return self.svm_.class_scores(_likelihoods(vector_matrix(X), self.top_score_, self.chosen_["scale"]))


def _likelihoods(scores: Array, top_score: float, scale: float) -> Array:
    """`exp(scale · scores)`, but for a constant factor that keeps it in range."""
    return np.exp(np.minimum(scale * (scores.astype(np.float64) - top_score), MAX_EXPONENT))
