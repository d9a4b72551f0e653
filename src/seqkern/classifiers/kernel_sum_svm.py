"""The least-squares SVM on a weighted sum of kernels."""

from collections.abc import Mapping, Sequence

import numpy as np

from seqkern.classifiers.kernel_weights import HeldOutProblem, choose_weights
from seqkern.classifiers.last_resort import only_separated_by
from seqkern.classifiers.least_squares import combine_rows, solve_exactly, solve_iteratively
from seqkern.classifiers.svm_tuning import ClassWeight, Grid, Setting, class_sample, example_weights, listed
from seqkern.core.arrays import contents, vector_matrix
from seqkern.core.base import SequenceClassifier
from seqkern.core.errors import SeqkernError
from seqkern.core.folds import groups_of, held_out_groups, learnable
from seqkern.core.parameters import Count, Positive, Seed, Share
from seqkern.core.protocols import Metric
from seqkern.core.records import Array, Sequences, records_of, take
from seqkern.core.threads import blocks, one_blas_thread, thread_map
from seqkern.kernels.vectors import BLOCK_ROWS, rescale, symmetric_products, unit_scaling

MAX_TUNING_EXAMPLES = 1000


class KernelSumSVM(SequenceClassifier):
    """A least-squares SVM, one class against the rest, on a weighted sum of linear kernels.

    Each sequence is one vector, or a dict of vectors that are called its views. A view's kernel is centred and
    scaled to a mean diagonal of one. C and the views' weights are chosen by the log-loss that each training
    sequence would have had if its speaker had been left out, which this SVM gives in closed form. Without
    speakers, each sequence is left out together with its copies.

    Parameters
    ----------
    C : float or sequence of float, default=(1.0, 1000.0)
        The penalty on errors, or the range to choose it from.
    view_weights : float or sequence of float, default=(0.02, 50.0)
        The range of the factor on each view's weight. With one number, the weights stay as `priors` has them.
    priors : dict, optional
        The weights that some views start from, by name. The others start from 1.
    last_resort : sequence of str, default=("level",)
        Views that are used only if they tell two classes apart that no other view does. `notes` then says so.
    standardize : bool or sequence of str, default=False
        Give every feature in a view the same variance: in all views, in none, or in those named.
    bound : float or None, default=4.0
        No standardised value may lie more deviations than this from the mean. A feature that hardly varied in
        training could otherwise outweigh all the others.
    copy_weight : float, default=0.1
        How much a degraded copy counts, beside its original's 1.
    class_weight : {"balanced"} or None, default="balanced"
        "balanced" gives every class the same total penalty, and None gives every sequence the same.
    metric : {"uar", "accuracy"}, default="uar"
        Whether the log-loss counts every class the same, or every sequence.
    max_exact : int, default=5000
        The most sequences whose Gram matrix is formed. Past it, conjugate gradients solve from the vectors.
    random_state : int, RandomState or None, default=0
        Seeds the sample of 1,000 sequences on which settings are chosen, where there are more.

    Attributes
    ----------
    classes_ : array of shape (n_classes,)
        The labels, in the order of the scores.
    chosen_ : dict
        C, and each view's share of the kernel.
    coef_ : array of shape (n_features, n_classes)
        The weights for the scaled views, end to end.

    Examples
    --------
    >>> views = seqkern.Views(n_subspaces=2).fit_transform(X)
    >>> seqkern.KernelSumSVM().fit(views, y).predict(views[:2]).tolist()
    ['up', 'down']
    """

    def __init__(
        self,
        C: Grid = (1.0, 1000.0),
        *,
        view_weights: Grid = (0.02, 50.0),
        priors: dict[str, Positive] | None = None,
        last_resort: Sequence[str] = ("level",),
        standardize: bool | Sequence[str] = False,
        bound: Positive | None = 4.0,
        copy_weight: Share = 0.1,
        class_weight: ClassWeight = "balanced",
        metric: Metric = "uar",
        max_exact: Count = 5000,
        random_state: Seed = 0,
    ) -> None:
        self.C = C
        self.view_weights = view_weights
        self.priors = priors
        self.last_resort = last_resort
        self.standardize = standardize
        self.bound = bound
        self.copy_weight = copy_weight
        self.class_weight = class_weight
        self.metric = metric
        self.max_exact = max_exact
        self.random_state = random_state

    @property
    def notes(self) -> list[str]:
        return [
            f"Only the recordings' {view} tells {' from '.join(pair)}, so the model uses it. Check that it belongs "
            "to the classes, and not to how they were recorded."
            for view, pair in getattr(self, "last_resorts_", {}).items()
        ]

    def _fit(self, X: Sequences, targets: Array) -> None:
        sample = self._tuning_sample(X, targets)
        examples = take(X, sample)
        self.means_: dict[str, Array] = {}
        self.factors_: dict[str, Array] = {}
        grams = {}
        for name in sorted(_views(examples)[0]):
            vectors = _view(examples, name)
            self.means_[name], self.factors_[name] = unit_scaling(vectors, self._standardizes(name))
            scaled = self._scaled(vectors, name)
            grams[name] = symmetric_products([scaled[some] for some in blocks(len(scaled), BLOCK_ROWS)])
        with one_blas_thread():
            self.chosen_ = self._choose(grams, targets[sample], examples)
        self.shares_: dict[str, float] = self.chosen_["weights"]

        goals, weights = self._goals(targets), self._weights(X, targets, self.class_weight)
        cuts = blocks(len(X), BLOCK_ROWS)
        # C goes into the vectors, so that the intercept's penalty is the same as in tuning.
        scale = np.float32(np.sqrt(self.chosen_["C"]))
        rows = thread_map(lambda some: scale * self._rows(X[some]), cuts)
        dual = (
            solve_exactly(list(rows), goals, weights)
            if len(X) <= self.max_exact
            else solve_iteratively(rows, goals, weights)
        )
        narrow = (self.chosen_["C"] * dual).astype(np.float32)
        self.coef_ = combine_rows(thread_map(lambda some: narrow[some].T @ self._rows(X[some]), cuts))
        self.intercept_ = dual.sum(axis=0)

    def _tuning_sample(self, X: Sequences, targets: Array) -> Array:
        """At most about `MAX_TUNING_EXAMPLES` rows, with every class, and with copies beside their originals."""
        ties = groups_of(X, by_speaker=False)
        firsts = np.unique(ties, return_index=True)[1]
        count = max(MAX_TUNING_EXAMPLES * len(firsts) // len(ties), len(self.classes_))
        # Even shares suit a loss that counts every class the same, and the data's own shares one that doesn't.
        strata = targets[firsts] if self.metric == "uar" else np.zeros(len(firsts), int)
        rows = np.flatnonzero(np.isin(ties, class_sample(strata, count, self._seed)))
        # A long chain of overlapping segments is one tie, and may be too large by itself.
        return rows[class_sample(targets[rows], 2 * MAX_TUNING_EXAMPLES, self._seed)]

    def _choose(self, grams: dict[str, Array], targets: Array, examples: Sequences) -> Setting:
        groups = held_out_groups(targets, examples)
        worth = self._weights(examples, targets, "balanced" if self.metric == "uar" else None)
        # One speaker's sequences err together, so a group counts as one observation.
        worth *= learnable(targets, groups) * (groups.max() + 1) / worth.sum()
        weights = self._weights(examples, targets, self.class_weight)
        problem = HeldOutProblem(self._goals(targets), weights, worth, groups)

        def tuned(names: list[str]) -> Setting:
            priors = np.array([(self.priors or {}).get(name, 1.0) for name in names])
            stacked = np.array([grams[name] for name in names])
            C, shares = choose_weights(problem, stacked, priors, listed(self.C), listed(self.view_weights))
            return {"C": round(C, 3), "weights": dict(zip(names, shares.round(6).tolist(), strict=True))}

        usual = [name for name in grams if name not in self.last_resort] or list(grams)
        chosen = tuned(usual)
        self.last_resorts_: dict[str, list[str]] = {}
        judged = np.array([record.copy == 0 for record in records_of(examples)]) & (problem.worth > 0)
        for name in sorted(grams.keys() - usual):
            others = problem.scores(
                chosen["C"] * sum(share * grams[n] for n, share in chosen["weights"].items())
            )
            candidate = problem.scores(chosen["C"] * grams[name])
            if pairs := only_separated_by(candidate[judged], others[judged], targets[judged]):
                self.last_resorts_[name] = [str(self.classes_[target]) for target in pairs[0]]
        return tuned([*usual, *self.last_resorts_]) if self.last_resorts_ else chosen

    def _goals(self, targets: Array) -> Array:
        return np.eye(len(self.classes_))[targets] - 1 / len(self.classes_)

    def _weights(self, X: Sequences, targets: Array, class_weight: ClassWeight) -> Array:
        copies = np.array([record.copy > 0 for record in records_of(X)])
        return example_weights(targets, class_weight) * np.where(copies, self.copy_weight, 1)

    def _standardizes(self, name: str) -> bool:
        return name in self.standardize if isinstance(self.standardize, Sequence) else self.standardize

    def _scaled(self, vectors: Array, name: str) -> Array:
        return rescale(
            vectors, self.means_[name], self.factors_[name], self.bound if self._standardizes(name) else None
        )

    def _rows(self, X: Sequences) -> Array:
        views = ((name, _view(X, name, len(self.means_[name]))) for name in sorted(self.shares_))
        return np.hstack(
            [self._scaled(view, name) * np.float32(self.shares_[name] ** 0.5) for name, view in views]
        )

    def _scores(self, X: Sequences) -> Array:
        parts = blocks(max(len(X), 1), BLOCK_ROWS)
        return (
            np.vstack(list(thread_map(lambda part: self._rows(X[part]) @ self.coef_, parts)))
            + self.intercept_
        )


def _views(X: Sequences) -> list[Mapping[str, Array]]:
    """Each sequence's views. A plain vector is the only view of its sequence."""
    return [item if isinstance(item, Mapping) else {"vector": item} for item in contents(X)]


def _view(X: Sequences, name: str, n_features: int | None = None) -> Array:
    views = _views(X)
    if not all(name in item for item in views):
        raise SeqkernError(f"Every sequence needs the view {name!r}.")
    vectors = [item[name] for item in views]
    # Ranks come as bytes, and would otherwise be widened all the way to float64.
    narrow = getattr(vectors[0], "dtype", None) == np.uint8
    return vector_matrix(np.array(vectors, np.float32) if narrow else vectors, n_features)
