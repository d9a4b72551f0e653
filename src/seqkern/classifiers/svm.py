"""The SVM for sequences that have been turned into one vector each."""

from collections.abc import Iterator, Sequence
from typing import Annotated, TypeAlias

from pydantic import Field

from seqkern.classifiers.gram_svm import GramSVM
from seqkern.classifiers.hyperparameters import ClassWeight, Grid, Setting, listed
from seqkern.core.arrays import vector_matrix
from seqkern.core.parameters import Count, Positive, Seed
from seqkern.core.protocols import Metric
from seqkern.core.records import Array, Sequences
from seqkern.kernels.vectors import VectorKernel, kernel_settings, rescale, unit_scaling, vector_grams

Kernels: TypeAlias = VectorKernel | Annotated[Sequence[VectorKernel], Field(min_length=1)]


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

    def __init__(
        self,
        kernels: Kernels = ("linear", "gaussian"),
        *,
        C: Grid = (1.0, 10.0, 100.0),
        gammas: Grid = (0.25, 1.0),
        degree: Count = 3,
        standardize: bool = True,
        bound: Positive | None = 4.0,
        class_weight: ClassWeight = "balanced",
        metric: Metric = "uar",
        max_exact: Count = 8000,
        random_state: Seed = 0,
    ) -> None:
        self.kernels = kernels
        self.C = C
        self.gammas = gammas
        self.degree = degree
        self.standardize = standardize
        self.bound = bound
        self.class_weight = class_weight
        self.metric = metric
        self.max_exact = max_exact
        self.random_state = random_state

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
