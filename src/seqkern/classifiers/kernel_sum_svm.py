"""The least-squares SVM on a weighted sum of kernels."""

from collections.abc import Mapping, Sequence
from functools import reduce
from itertools import product

import numpy as np
from scipy.special import log_softmax

from seqkern.classifiers.least_squares import combine_rows, solve_on_gram, solve_on_rows
from seqkern.classifiers.svm_tuning import (
    N_FOLDS,
    ClassWeight,
    Grid,
    Setting,
    class_sample,
    example_weights,
    listed,
    untuned,
)
from seqkern.core.arrays import contents, vector_matrix
from seqkern.core.base import SequenceClassifier
from seqkern.core.errors import SeqkernError
from seqkern.core.folds import Fold, inner_folds
from seqkern.core.parameters import Count, Seed
from seqkern.core.protocols import Metric
from seqkern.core.records import Array, Sequences, take
from seqkern.core.threads import blocks, thread_map
from seqkern.kernels.vectors import BLOCK_ROWS, inner_products, rescale, unit_scaling

# Held-out scores go through a softmax at each of these, and the best log-loss counts.
SHARPNESSES = np.geomspace(1, 32, 16)


class KernelSumSVM(SequenceClassifier):
    """A least-squares SVM, one class against the rest, on a weighted sum of linear kernels.

    Each sequence is one vector, or a dict of vectors that are called its views. A view's kernel is centred
    and scaled to a mean diagonal of one. C, and then each view's weight in turn, is chosen on speaker-grouped
    folds of the training data. They are chosen by log-loss, since recall on so few speakers is too coarse to
    tell weights apart.

    Parameters
    ----------
    C : float or sequence of float, default=(2.0, 8.0, 32.0)
        The penalty on errors, or several to choose from. Larger values fit the training data more
        closely.
    view_weights : float or sequence of float, default=(1.0, 0.3, 3.0)
        The weights that each view may have. All start at the first.
    standardize : bool or sequence of str, default=False
        Give every feature in a view the same variance: in all views, in none, or in those named.
    class_weight : {"balanced"} or None, default="balanced"
        "balanced" gives every class the same total penalty, and None gives every sequence the same.
    metric : {"uar", "accuracy"}, default="uar"
        Whether the log-loss counts every class the same ("uar"), or every sequence.
    max_exact : int, default=3000
        The most sequences whose Gram matrix is formed. Past it, settings are chosen on a sample of that
        size, and conjugate gradients solve the whole problem from the vectors.
    random_state : int, RandomState or None, default=0
        Seeds every random choice, so that a fit can be repeated.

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
        C: Grid = (2.0, 8.0, 32.0),
        *,
        view_weights: Grid = (1.0, 0.3, 3.0),
        standardize: bool | Sequence[str] = False,
        class_weight: ClassWeight = "balanced",
        metric: Metric = "uar",
        max_exact: Count = 3000,
        random_state: Seed = 0,
    ) -> None:
        self.C = C
        self.view_weights = view_weights
        self.standardize = standardize
        self.class_weight = class_weight
        self.metric = metric
        self.max_exact = max_exact
        self.random_state = random_state

    def _fit(self, X: Sequences, targets: Array) -> None:
        sample = class_sample(targets, self.max_exact, self._seed)
        examples = take(X, sample)
        self.means_: dict[str, Array] = {}
        factors, grams = {}, {}
        for name in sorted(_views(examples)[0]):
            vectors = _view(examples, name)
            standardize = (
                name in self.standardize if isinstance(self.standardize, Sequence) else self.standardize
            )
            self.means_[name], factors[name] = unit_scaling(vectors, standardize)
            scaled = rescale(vectors, self.means_[name], factors[name])
            grams[name] = inner_products(scaled, scaled)
        folds = inner_folds(targets[sample], examples, N_FOLDS, self._seed)
        self.chosen_ = self._choose(grams, targets[sample], folds)
        self.factors_ = {
            name: factors[name] * np.sqrt(share) for name, share in self.chosen_["weights"].items()
        }

        rows = [self._rows(X[part]) for part in blocks(len(X), BLOCK_ROWS)]
        problem = self._problem(targets, self.chosen_["C"], len(self.classes_))
        if len(sample) == len(X):
            [dual] = thread_map(lambda gram: solve_on_gram(gram, *problem), [_mixed(grams, self.chosen_)])
        else:
            dual = solve_on_rows(rows, *problem)
        self.coef_, self.intercept_ = combine_rows(rows, dual), dual.sum(axis=0)

    def _problem(self, targets: Array, C: float, n_classes: int) -> tuple[Array, Array]:
        """What each example's scores should be, and the penalty on missing them."""
        return np.eye(n_classes)[targets] - 1 / n_classes, C * example_weights(targets, self.class_weight)

    def _choose(self, grams: Mapping[str, Array], targets: Array, folds: Sequence[Fold]) -> Setting:
        def setting(C: float, weights: Mapping[str, float]) -> Setting:
            total = sum(weights.values())
            return {
                "C": float(C),
                "weights": {name: round(weight / total, 6) for name, weight in weights.items()},
            }

        def loss(C: float, weights: Mapping[str, float]) -> float:
            return self._held_out_loss(_mixed(grams, setting(C, weights)), C, targets, folds)

        weights = dict.fromkeys(grams, float(listed(self.view_weights)[0]))
        if not folds:
            return untuned(setting(1, weights), self.C)
        least, C = min((loss(C, weights), C) for C in listed(self.C))
        for name, weight in product(grams, listed(self.view_weights)[1:]):
            if (trial := loss(C, weights | {name: weight})) < least:
                least, weights[name] = trial, float(weight)
        return setting(C, weights)

    def _held_out_loss(self, gram: Array, C: float, targets: Array, folds: Sequence[Fold]) -> float:
        def scores(fold: Fold) -> Array:
            train, test = fold
            dual = solve_on_gram(gram[train][:, train], *self._problem(targets[train], C, len(self.classes_)))
            return (gram[test][:, train] + 1) @ dual

        held_out = np.vstack(list(thread_map(scores, folds)))
        truth = np.concatenate([targets[test] for _, test in folds])
        worth = example_weights(truth, "balanced" if self.metric == "uar" else None)
        log_probabilities = log_softmax(SHARPNESSES[:, None, None] * held_out, axis=2)
        return float(np.min(-log_probabilities[:, np.arange(len(truth)), truth] @ worth))

    def _rows(self, X: Sequences) -> Array:
        return np.hstack(
            [
                rescale(_view(X, name, len(mean)), mean, self.factors_[name])
                for name, mean in sorted(self.means_.items())
            ]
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
    return vector_matrix([item[name] for item in views], n_features)


def _mixed(grams: Mapping[str, Array], setting: Setting) -> Array:
    return reduce(np.add, (share * grams[name] for name, share in setting["weights"].items()))
