"""The SVM that every kernel shares, and that for sequences which have been turned into one vector each."""

from collections.abc import Iterator, Sequence
from dataclasses import KW_ONLY
from typing import Annotated, Any, TypeAlias

import numpy as np
from pydantic import Field

from seqkern.classifiers.hyperparameters import (
    N_FOLDS,
    ClassWeight,
    Grid,
    Setting,
    choose,
    class_sample,
    decode,
    example_weights,
    fit_on_features,
    fit_on_gram,
    listed,
    pair_margins,
    untuned,
)
from seqkern.core.arrays import vector_matrix
from seqkern.core.base import SequenceClassifier
from seqkern.core.folds import inner_folds
from seqkern.core.parameters import Count, Positive, Seed, with_init
from seqkern.core.protocols import Metric
from seqkern.core.records import Array, Sequences, take
from seqkern.core.threads import blocks, thread_map
from seqkern.kernels.vectors import (
    BLOCK_ROWS,
    VectorKernel,
    kernel_settings,
    rescale,
    unit_scaling,
    vector_grams,
)

MAX_TUNING_EXAMPLES = 2500
MAX_LANDMARKS = 3000

Kernels: TypeAlias = VectorKernel | Annotated[Sequence[VectorKernel], Field(min_length=1)]


class GramSVM(SequenceClassifier):
    """One-against-one SVMs, with the kernel and C chosen on speaker-grouped folds of the training data.

    Subclasses turn sequences into the rows of a matrix, and give the kernels between rows. Past `max_exact`
    examples the Gram matrix is never formed: linear SVMs are fitted on a Nyström map of the kernel.

    Attributes:
        chosen_: The kernel's setting and C.
        support_: The rows that prediction compares with: support vectors, or Nyström landmarks.
        counts_: Support vectors in each class; None for landmarks.
        dual_: Their weights, `(n_classes - 1, n_support)`; for landmarks `(n_pairs, n_landmarks)`.
        intercepts_: One for each pair of classes.
    """

    C: Grid
    class_weight: ClassWeight
    metric: Metric
    max_exact: int

    def _training_rows(self, X: Sequences, targets: Array) -> Any:
        """Learn whatever `_rows` needs, and return the rows of `X`."""
        raise NotImplementedError

    def _rows(self, X: Sequences) -> Any:
        """A dense or sparse matrix with one row a sequence."""
        raise NotImplementedError

    def _settings(self) -> list[Setting]:
        """The kernels to choose from, the preferred first."""
        raise NotImplementedError

    def _grams(self, rows: Any, columns: Any, settings: Sequence[Setting]) -> Iterator[Array]:
        """The kernel values between two sets of rows, for each setting."""
        raise NotImplementedError

    def _fit(self, X: Sequences, targets: Array) -> None:
        rows = self._training_rows(X, targets)
        self.chosen_ = self._choose(rows, targets, X)
        weights = example_weights(targets, self.class_weight)
        if len(targets) <= self.max_exact:
            self._fit_exact(rows, targets, weights)
        else:
            self._fit_low_rank(rows, targets, weights)

    def _choose(self, rows: Any, targets: Array, X: Sequences) -> Setting:
        settings = self._settings()
        if len(settings) == len(listed(self.C)) == 1:
            return untuned(settings[0], self.C)
        sample = class_sample(targets, min(MAX_TUNING_EXAMPLES, self.max_exact), self._seed)
        rows, targets = rows[sample], targets[sample]
        folds = inner_folds(targets, take(X, sample), N_FOLDS, self._seed)
        if not folds:
            return untuned(settings[0], self.C)
        grams = ([gram] * len(folds) for gram in self._grams(rows, rows, settings))
        return choose(
            zip(settings, grams, strict=True), self.C, targets, folds, self.class_weight, self.metric
        )

    def _fit_exact(self, rows: Any, targets: Array, weights: Array) -> None:
        machines = fit_on_gram(self._gram(rows, rows), targets, weights, self.chosen_["C"])
        self.support_ = rows[machines.support]
        self.counts_: Array | None = machines.counts
        self.dual_, self.intercepts_ = machines.dual, machines.intercepts

    def _fit_low_rank(self, rows: Any, targets: Array, weights: Array) -> None:
        self.support_ = rows[class_sample(targets, min(MAX_LANDMARKS, self.max_exact), self._seed)]
        # `thread_map` keeps LAPACK on one thread, whose bits don't depend on the machine's cores.
        [(values, vectors)] = thread_map(
            np.linalg.eigh, [self._gram(self.support_, self.support_).astype(float)]
        )
        kept = values > 1e-6 * values[-1]
        whitening = vectors[:, kept] / np.sqrt(values[kept])

        def mapped(block: slice) -> Array:
            return (self._gram(rows[block], self.support_) @ whitening).astype(np.float32)

        features = np.vstack(list(thread_map(mapped, blocks(len(targets), BLOCK_ROWS))))
        centre = features.mean(axis=0)  # The linear solver penalises intercepts, so keep them small.
        features -= centre
        directions, intercepts = fit_on_features(features, targets, weights, self.chosen_["C"])
        self.counts_ = None
        self.dual_, self.intercepts_ = (whitening @ directions).T, intercepts - centre @ directions

    def _gram(self, rows: Any, columns: Any) -> Array:
        return next(self._grams(rows, columns, [self.chosen_]))

    def _scores(self, X: Sequences) -> Array:
        def scores(block: slice) -> Array:
            gram = self._gram(self._rows(X[block]), self.support_)
            if self.counts_ is None:
                return decode(gram @ self.dual_.T + self.intercepts_, len(self.classes_))
            return decode(pair_margins(gram, self.counts_, self.dual_, self.intercepts_), len(self.classes_))

        # An empty X still makes one block, so that `_rows` refuses it.
        return np.vstack(list(thread_map(scores, blocks(max(len(X), 1), BLOCK_ROWS))))


@with_init
class SVM(GramSVM):
    """An SVM on one vector a sequence, with its kernel and C chosen inside the training data.

    Vectors are centred and scaled to a mean squared length of one, so no setting depends on their units. The
    choice is made on three folds, which keep speakers apart where the records name them. One machine is
    fitted for each pair of classes, and a class's score is the soft minimum of its margins.

    Parameters
    ----------
    kernels : {"linear", "gaussian", "polynomial", "sigmoid"}, or a sequence of them, default=("linear", "gaussian")
        The kernel, or several to choose from.
    C : float or sequence of float, default=(1.0, 10.0, 100.0)
        The penalty on errors, or several to choose from. Larger values fit the training data more
        closely.
    gammas : float or sequence of float, default=(0.25, 1.0)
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
    max_exact : int, default=8000
        The most sequences whose Gram matrix is formed, at 12 bytes an entry. Past it, linear SVMs are
        fitted on a Nyström map of the kernel.
    random_state : int, RandomState or None, default=0
        Seeds every random choice, so that a fit can be repeated.

    Attributes
    ----------
    classes_ : array of shape (n_classes,)
        The labels, in the order of the scores.
    chosen_ : dict
        The kernel and C that the inner folds chose.

    Examples
    --------
    >>> vectors = seqkern.SplitAverage(3).transform(X)
    >>> seqkern.SVM().fit(vectors, y).predict(vectors[:2]).tolist()
    ['up', 'down']
    """

    kernels: Kernels = ("linear", "gaussian")
    _: KW_ONLY
    C: Grid = (1.0, 10.0, 100.0)
    gammas: Grid = (0.25, 1.0)
    degree: Count = 3
    standardize: bool = True
    bound: Positive | None = 4.0
    class_weight: ClassWeight = "balanced"
    metric: Metric = "uar"
    max_exact: Count = 8000
    random_state: Seed = 0

    def _training_rows(self, X: Sequences, targets: Array) -> Array:
        vectors = vector_matrix(X)
        self.mean_, self.factors_ = unit_scaling(vectors, self.standardize)
        return self._rows(vectors)

    def _rows(self, X: Sequences) -> Array:
        return rescale(
            vector_matrix(X, len(self.mean_)),
            self.mean_,
            self.factors_,
            self.bound if self.standardize else None,
        )

    def _settings(self) -> list[Setting]:
        return kernel_settings(listed(self.kernels), listed(self.gammas), self.degree)

    def _grams(self, rows: Array, columns: Array, settings: Sequence[Setting]) -> Iterator[Array]:
        return vector_grams(rows, columns, settings)
