"""The SVM for sequences that have been turned into one vector each."""

from collections.abc import Iterator, Sequence
from typing import Annotated, TypeAlias

from pydantic import Field

from seqkern.classifiers.gram_svm import GramSVM
from seqkern.classifiers.svm_tuning import ClassWeight, Grid, Metric, Setting, listed
from seqkern.kernels.vectors import VectorKernel, kernel_settings, rescale, unit_scaling, vector_grams
from seqkern.parameters import Count, Seed
from seqkern.sequences import Array, Sequences, vector_matrix

Kernels: TypeAlias = VectorKernel | Annotated[Sequence[VectorKernel], Field(min_length=1)]


class SVM(GramSVM):
    """An SVM on one vector a sequence, with its kernel and C chosen inside the training data.

    Vectors are centred and scaled to a mean squared length of one, so no setting depends on their units.

    Args:
        kernels: Those to choose from. Here, as for `C` and `gammas`, one value needs no list.
        C: The penalties to choose from.
        gammas: The Gaussian kernel's `exp(-gamma ‖x - y‖²)` to choose from; `‖x - y‖²` averages 2.
        degree: Of the polynomial kernel.
        standardize: Give every feature the same variance. Turn it off where their scales mean something.
        class_weight: "balanced" gives every class the same total penalty; None, every example.
        metric: What the choice maximises: unweighted average recall, or accuracy.
        max_exact: The most examples whose Gram matrix is formed; it takes 12 bytes an entry.
    """

    def __init__(
        self,
        kernels: Kernels = ("linear", "gaussian"),
        *,
        C: Grid = (1.0, 10.0, 100.0),
        gammas: Grid = (0.25, 1.0),
        degree: Count = 3,
        standardize: bool = True,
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
        self.class_weight = class_weight
        self.metric = metric
        self.max_exact = max_exact
        self.random_state = random_state

    def _training_rows(self, X: Sequences, targets: Array) -> Array:
        vectors = vector_matrix(X)
        self.mean_, self.factors_ = unit_scaling(vectors, self.standardize)
        return rescale(vectors, self.mean_, self.factors_)

    def _rows(self, X: Sequences) -> Array:
        return rescale(vector_matrix(X, len(self.mean_)), self.mean_, self.factors_)

    def _settings(self) -> list[Setting]:
        return kernel_settings(listed(self.kernels), listed(self.gammas), self.degree)

    def _grams(self, rows: Array, columns: Array, settings: Sequence[Setting]) -> Iterator[Array]:
        return vector_grams(rows, columns, settings)
