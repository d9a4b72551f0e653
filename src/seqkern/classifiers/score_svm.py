"""The SVM on score vectors: an utterance's likelihoods under each training utterance's model."""

from collections.abc import Iterator, Sequence
from dataclasses import KW_ONLY
from typing import Literal

import numpy as np

from seqkern.classifiers.hyperparameters import N_FOLDS, ClassWeight, Grid, Setting, choose, listed, untuned
from seqkern.classifiers.svm import SVM, Kernels
from seqkern.core.arrays import vector_matrix
from seqkern.core.base import SequenceClassifier
from seqkern.core.errors import SeqkernError
from seqkern.core.folds import Fold, inner_folds
from seqkern.core.parameters import Count, Positive, Seed, with_init
from seqkern.core.protocols import Metric
from seqkern.core.records import Array, Sequences
from seqkern.kernels.vectors import kernel_settings, rescale, unit_scaling, vector_grams

# Keeps a test score far above every training score from overflowing.
MAX_EXPONENT = 10.0


@with_init
class ScoreVectorSVM(SequenceClassifier):
    """An SVM on exp(a · score), with a, the kernel and C chosen inside the training data.

    It follows `ScoreVectors`. `fit` takes a square matrix of mean log-likelihoods whose column j is training
    sequence j's model, and `predict` takes rows of the same width. An inner fold sees only the columns of its
    own training side.

    Parameters
    ----------
    own_score : {"replace", "keep"}, default="replace"
        A training sequence's score under its own model dwarfs the rest, and no test sequence has one like
        it. "replace" puts the row's best other score there, and "keep" is the paper's way.
    scales : float or sequence of float, default=(0.01, 0.05)
        The values of a to choose from.
    kernels : {"linear", "gaussian", "polynomial", "sigmoid"}, or a sequence of them, default=("linear", "gaussian")
        The kernel, or several to choose from.
    C : float or sequence of float, default=(10.0, 100.0, 1000.0, 10000.0)
        The penalty on errors, or several to choose from. Larger values fit the training data more
        closely.
    gammas : float or sequence of float, default=(0.25,)
        The width of the Gaussian kernel exp(-gamma ‖x - y‖²), or several to choose from. The squared
        distance averages 2.
    degree : int, default=3
        The degree of the polynomial kernel.
    standardize : bool, default=True
        Give every feature the same variance. Turn it off where their scales mean something.
    bound : float or None, default=4.0
        No standardised value may lie more deviations than this from the mean. A feature that hardly varied in
        training could otherwise outweigh all the others.
    class_weight : {"balanced"} or None, default="balanced"
        "balanced" gives every class the same total penalty, and None gives every sequence the same.
    metric : {"uar", "accuracy"}, default="uar"
        What the choice of settings maximises: the mean of the classes' recalls, or accuracy.
    random_state : int, RandomState or None, default=0
        Seeds every random choice, so that a fit can be repeated.

    Attributes
    ----------
    classes_ : array of shape (n_classes,)
        The labels, in the order of the scores.
    chosen_ : dict
        The scale a, the kernel and C that the inner folds chose.

    References
    ----------
    Chandra Sekhar and Chandrakala, "Temporal Pattern Classification using Kernel Methods for Speech
    Recognition and Speech Emotion Recognition".

    Examples
    --------
    >>> mixtures = seqkern.UtteranceMixtures().transform(X)
    >>> scores = seqkern.ScoreVectors().fit_transform(mixtures)
    >>> seqkern.ScoreVectorSVM().fit(scores, y).predict(scores[:2]).tolist()
    ['up', 'down']
    """

    own_score: Literal["replace", "keep"] = "replace"
    _: KW_ONLY
    scales: Grid = (0.01, 0.05)
    kernels: Kernels = ("linear", "gaussian")
    C: Grid = (10.0, 100.0, 1000.0, 10000.0)
    gammas: Grid = (0.25,)
    degree: Count = 3
    standardize: bool = True
    bound: Positive | None = 4.0
    class_weight: ClassWeight = "balanced"
    metric: Metric = "uar"
    random_state: Seed = 0

    def _fit(self, X: Sequences, targets: Array) -> None:
        scores = vector_matrix(X)
        if scores.shape[1] != len(scores):
            raise SeqkernError(
                f"Training scores have shape {scores.shape}; expected one column for each training utterance."
            )
        settings = kernel_settings(listed(self.kernels), listed(self.gammas), self.degree)
        if folds := inner_folds(targets, X, N_FOLDS, self._seed):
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
            bound=self.bound,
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
        rows = rescale(
            vectors, *unit_scaling(vectors[train], self.standardize), self.bound if self.standardize else None
        )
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
