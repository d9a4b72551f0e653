"""What the project's estimators have in common.

Everything fitted lives in public attributes that end in an underscore and hold numbers, text, arrays, lists,
dicts, storable dataclasses or other registered estimators: a model file saves exactly those.
"""

from collections.abc import Callable
from typing import Any, ClassVar, Literal, Self

import numpy as np
from scipy.special import softmax
from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin, TransformerMixin, is_regressor
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted

from seqkern.core.arrays import label_array, value_matrix
from seqkern.core.errors import SeqkernError
from seqkern.core.folds import value_bands
from seqkern.core.parameters import check_parameters, readable_signature, seed_of
from seqkern.core.records import Array, Sequences


class Estimator(BaseEstimator):
    """A scikit-learn estimator whose parameters are checked against their annotations."""

    def __init_subclass__(cls, **options: Any) -> None:
        super().__init_subclass__(**options)
        if cls.__module__.startswith("seqkern.") and (init := vars(cls).get("__init__")):
            init.__signature__ = readable_signature(init)

    @property
    def _seed(self) -> int | None:
        return seed_of(self.random_state)


class SequenceEstimator(Estimator):
    """An estimator whose `X` is a list of sequences. Its class attributes tell the engine how to run it.

    Attributes
    ----------
    learns : bool or "columns"
        Whether it must see the training fold only. Leading steps that don't learn run once for all folds.
        "columns" marks an output with a column for each training sequence, which is made once and cut to fit.
    stage : {"features", "codebook", "embed"} or None
        The workflow rule that stores its output. Without one, the output is computed wherever it is needed.
    after_fit : tuple of str
        Parameters that only `transform` reads, so that one fitted codebook serves all their values.
    uses_gpu : bool
        Whether a job that extracts its features should ask for a GPU, where the Snakemake profile has any.
    from_all_targets : dict
        Parameters that must be the same in every fold, each with the function that gives it from the targets of
        all training sides.
    """

    learns: ClassVar[bool | Literal["columns"]] = True
    stage: ClassVar[Literal["features", "codebook", "embed"] | None] = None
    after_fit: ClassVar[tuple[str, ...]] = ()
    uses_gpu: ClassVar[bool] = False
    from_all_targets: ClassVar[dict[str, Callable[[Array], Any]]] = {}

    @property
    def notes(self) -> list[str]:
        """What a user should know about the choices that `fit` made. `evaluate` and `train` pass it on."""
        return []

    def source_files(self) -> list[str]:
        """Name the files that results depend on, apart from those that a parameter names.

        Returns
        -------
        list of str
            Paths. A change to any of them makes cached results stale.
        """
        return []

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.two_d_array = False
        return tags


class SequenceTransformer(TransformerMixin, SequenceEstimator, auto_wrap_output_keys=None):  # type: ignore[call-arg]
    """A step that learns from the training sequences."""

    def __init_subclass__(cls, **options: Any) -> None:
        # scikit-learn's `set_output` would try to make a DataFrame of sequences of different lengths.
        super().__init_subclass__(auto_wrap_output_keys=None, **options)

    def fit(self, X: Sequences, y: Any = None) -> Self:
        """Learn from the training sequences.

        Parameters
        ----------
        X : list of sequences
            Arrays or `Utterance` records, holding what the class's description says that it takes.
        y : array of shape (n_sequences,), optional
            The labels. Most steps ignore them.

        Returns
        -------
        self
        """
        check_parameters(self)
        return self

    def transform(self, X: Sequences) -> Any:
        """Transform each sequence by itself.

        Parameters
        ----------
        X : list of sequences
            Arrays or `Utterance` records, of the kind that `fit` was given.

        Returns
        -------
        list or array
            One output for each sequence, in its record if it came in one.
        """
        raise NotImplementedError


class StatelessTransformer(SequenceTransformer):
    """A step whose output for a sequence depends on that sequence alone."""

    learns = False

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.requires_fit = False
        return tags


class LastStep(SequenceEstimator):
    """A step that ends a method, by giving an output for each sequence. The engine needs no more of any task."""

    def outputs(self, X: Sequences) -> Any:
        """Give what the step makes of each sequence, before that is turned into an answer.

        Parameters
        ----------
        X : list of sequences
            Of the kind that `fit` was given.

        Returns
        -------
        array or list
            For classes and numbers, a matrix with a row for each sequence and a column for each class or target.
        """
        check_is_fitted(self)
        return self._scores(X)

    def _scores(self, X: Sequences) -> Any:
        raise NotImplementedError


class SequenceClassifier(ClassifierMixin, LastStep):
    """A classifier that scores every class and predicts the best. Subclasses give `_fit` and `_scores`."""

    def fit(self, X: Sequences, y: Any) -> Self:
        """Learn the classes from labelled sequences.

        Parameters
        ----------
        X : list of sequences
            Arrays or `Utterance` records. Records with speakers keep those apart in any inner folds.
        y : array of shape (n_sequences,)
            The labels, of two classes or more, with none missing.

        Returns
        -------
        self
        """
        check_parameters(self)
        self._fit(X, self._targets(y, len(X)))
        return self

    def class_scores(self, X: Sequences) -> Array:
        """Score every class for each sequence.

        Parameters
        ----------
        X : list of sequences
            Of the kind that `fit` was given.

        Returns
        -------
        array of shape (n_sequences, n_classes)
            Higher is likelier. The columns follow `classes_`, also where there are only two.
        """
        return self.outputs(X)

    def decision_function(self, X: Sequences) -> Array:
        """Give the scores in the shape that scikit-learn expects.

        Parameters
        ----------
        X : list of sequences
            Of the kind that `fit` was given.

        Returns
        -------
        array of shape (n_sequences, n_classes) or (n_sequences,)
            `class_scores`, or for two classes the second's lead over the first.
        """
        scores = self.class_scores(X)
        return scores[:, 1] - scores[:, 0] if scores.shape[1] == 2 else scores

    def predict(self, X: Sequences) -> Array:
        """Choose the class with the best score.

        Parameters
        ----------
        X : list of sequences
            Of the kind that `fit` was given.

        Returns
        -------
        array of shape (n_sequences,)
            The labels.
        """
        best = self.class_scores(X).argmax(axis=1)
        return self.classes_[best]

    def predict_proba(self, X: Sequences) -> Array:
        """Turn the scores into shares that sum to one.

        They rank sequences and classes, as an ROC curve needs, but they are not calibrated. For probabilities
        that can be taken at face value, use `seqkern.train`.

        Parameters
        ----------
        X : list of sequences
            Of the kind that `fit` was given.

        Returns
        -------
        array of shape (n_sequences, n_classes)
            The softmax of `class_scores`.
        """
        return softmax(self.class_scores(X).astype(np.float64), axis=1)

    def _targets(self, y: Any, n_sequences: int) -> Array:
        return self._index_classes(label_array(y, n_sequences))

    def _index_classes(self, labels: Array) -> Array:
        """Set `classes_`, and give each label's place among them."""
        self.classes_, targets = np.unique(labels, return_inverse=True)
        if len(self.classes_) < 2:
            raise SeqkernError(f"Training needs two classes or more, and has only {self.classes_.tolist()}.")
        return targets

    def _fit(self, X: Sequences, targets: Array) -> None:
        """Learn from `targets`, which index `classes_`."""
        raise NotImplementedError


class SequenceRegressor(RegressorMixin, LastStep):
    """An estimator that predicts numbers. Subclasses give `_fit` and `_scores`, with a column for each target."""

    def fit(self, X: Sequences, y: Any) -> Self:
        """Learn from sequences and their values.

        Parameters
        ----------
        X : list of sequences
            Arrays or `Utterance` records. Records with speakers keep those apart in any inner folds.
        y : array of shape (n_sequences,) or (n_sequences, n_targets)
            The values, with none missing.

        Returns
        -------
        self
        """
        check_parameters(self)
        self._fit(X, self._targets(y, len(X)))
        return self

    def predict(self, X: Sequences) -> Array:
        """Give each sequence's values.

        Parameters
        ----------
        X : list of sequences
            Of the kind that `fit` was given.

        Returns
        -------
        array of shape (n_sequences,) or (n_sequences, n_targets)
            As `y` had.
        """
        return self._shaped(self.outputs(X))

    def _targets(self, y: Any, n_sequences: int) -> Array:
        targets = value_matrix(y, n_sequences)
        self.flat_ = np.ndim(y) == 1
        return targets

    def _shaped(self, values: Array) -> Array:
        return values[:, 0] if self.flat_ else values

    def _fit(self, X: Sequences, targets: Array) -> None:
        raise NotImplementedError


def strata_for(step: Any, targets: Array) -> Array:
    """What the inner folds of a method that ends in this step should spread evenly."""
    return value_bands(targets) if is_regressor(step) else targets
