"""What the SVMs share: one binary SVM for each pair of classes, and choosing a kernel and C on folds.

Pairs `(i, j)` with `i < j` are in the order of `np.triu_indices`, and a positive margin favours `i`.
"""

import warnings
from collections.abc import Iterable, Sequence
from itertools import pairwise
from statistics import median_high
from typing import Annotated, Any, Literal, NamedTuple, TypeAlias

import numpy as np
from pydantic import Field
from sklearn import config_context

from seqkern.core.folds import Fold, class_weights
from seqkern.core.parameters import Positive
from seqkern.core.protocols import Metric
from seqkern.core.records import Array

# How closely a class's score follows its worst margin; margins are 1 at the support vectors.
SHARPNESS = 4.0

# Values to choose from, or just one.
Grid: TypeAlias = Positive | Annotated[Sequence[Positive], Field(min_length=1)]
ClassWeight: TypeAlias = Literal["balanced"] | None
# What describes one kernel, as plain data.
Setting: TypeAlias = dict[str, Any]

N_FOLDS = 3


class Machines(NamedTuple):
    """The pairs' SVMs in libsvm's compact form.

    Attributes:
        support: Indices of the support vectors, class after class.
        counts: How many of them each class has.
        dual: `(n_classes - 1, n_support)`: each one's signed weight against each other class.
        intercepts: One a pair.
    """

    support: Array
    counts: Array
    dual: Array
    intercepts: Array


def fit_on_gram(gram: Array, targets: Array, weights: Array, C: float) -> Machines:
    """SVMs for the classes that occur in `targets`; example `i` has the penalty `C * weights[i]`."""
    from sklearn.svm import SVC

    with config_context(assume_finite=True, skip_parameter_validation=True), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "The number of unique classes")
        svc = SVC(kernel="precomputed", C=C, random_state=0).fit(gram, targets, sample_weight=weights)
    sign = -1 if len(svc.classes_) == 2 else 1  # scikit-learn turns the two-class machine round
    return Machines(svc.support_, svc.n_support_, sign * svc.dual_coef_, sign * svc.intercept_)


def fit_on_features(features: Array, targets: Array, weights: Array, C: float) -> tuple[Array, Array]:
    """Linear SVMs by coordinate descent: weights `(n_features, n_pairs)` and intercepts `(n_pairs,)`."""
    from sklearn.exceptions import ConvergenceWarning
    from sklearn.svm import LinearSVC

    machines = []
    for first, second in zip(*np.triu_indices(targets.max() + 1, 1), strict=True):
        pair = np.flatnonzero((targets == first) | (targets == second))
        svc = LinearSVC(C=C, loss="hinge", dual=True, tol=0.1, max_iter=200, random_state=0)
        with warnings.catch_warnings():
            # The passes are capped to bound the time: the boundary settles long before the dual does.
            warnings.simplefilter("ignore", ConvergenceWarning)
            machines.append(svc.fit(features[pair], targets[pair] == first, sample_weight=weights[pair]))
    return np.vstack([svc.coef_ for svc in machines]).T, np.hstack([svc.intercept_ for svc in machines])


def pair_margins(gram: Array, counts: Array, dual: Array, intercepts: Array) -> Array:
    """`(n, n_pairs)` margins from the kernel values `(n, n_support)` against the support vectors."""
    edges = pairwise([0, *np.cumsum(counts)])
    by_class = np.stack([gram[:, start:end] @ dual[:, start:end].T for start, end in edges], axis=1)
    first, second = np.triu_indices(len(counts), 1)
    return by_class[:, first, second - 1] + by_class[:, second, first] + intercepts


def decode(margins: Array, n_classes: int) -> Array:
    """`(n, n_classes)` scores: the soft minimum of each class's margins against the others.

    Unlike votes they are smooth and don't tie, so one temperature turns them into probabilities.
    """
    first, second = np.triu_indices(n_classes, 1)
    against = np.full((len(margins), n_classes, n_classes), np.inf)
    against[:, first, second] = margins
    against[:, second, first] = -margins
    worst = against.min(axis=2)
    return worst - np.log(np.exp(SHARPNESS * (worst[..., None] - against)).sum(axis=2)) / SHARPNESS


def listed(options: Any) -> list[Any]:
    """One option or several, as a list of plain values."""
    return np.atleast_1d(options).tolist()


def example_weights(targets: Array, class_weight: ClassWeight) -> Array:
    return len(targets) * class_weights(targets) if class_weight else np.ones(len(targets))


def choose(
    candidates: Iterable[tuple[Setting, Sequence[Array]]],
    C: Grid,
    targets: Array,
    folds: Sequence[Fold],
    class_weight: ClassWeight,
    metric: Metric,
) -> Setting:
    """The setting, with `"C"` added, whose pooled held-out predictions score best.

    A candidate is a setting and its Gram matrix of all examples, once for each fold. Ties go to the earlier
    candidate and the smaller C.
    """
    penalties = sorted(listed(C))
    loss_weights = class_weights(targets) if metric == "uar" else np.ones(len(targets))
    trials = []
    for setting, grams in candidates:
        scores = np.zeros(len(penalties))
        for gram, (train, test) in zip(grams, folds, strict=True):
            predicted = _held_out(gram, targets, (train, test), penalties, class_weight)
            scores += (predicted == targets[test]) @ loss_weights[test]
        trials += [
            (round(score, 6), {**setting, "C": float(c)}) for score, c in zip(scores, penalties, strict=True)
        ]
    return max(trials, key=lambda trial: trial[0])[1]


def untuned(setting: Setting, C: Grid) -> Setting:
    """`setting` with the middle C, for when there is nothing to choose or nothing to hold out."""
    return {**setting, "C": float(median_high(listed(C)))}


def class_sample(targets: Array, size: int, seed: int | None) -> Array:
    """Sorted indices of at most `size` examples, as evenly from each class as the classes allow."""
    order = np.lexsort((np.random.default_rng(seed).random(len(targets)), targets))
    place_in_class = np.arange(len(targets)) - np.searchsorted(targets[order], targets[order])
    return np.sort(order[np.argsort(place_in_class, kind="stable")[:size]])


def _held_out(
    gram: Array, targets: Array, fold: Fold, penalties: Sequence[float], class_weight: ClassWeight
) -> Array:
    """The fold's test predictions `(n_penalties, n_test)`, for rising penalties."""
    train, test = fold
    inside = gram[train][:, train].astype(np.float64, order="C")
    outside = gram[test][:, train]
    classes = np.unique(targets[train])
    weights = example_weights(targets[train], class_weight)
    predicted = np.empty((len(penalties), len(test)), dtype=np.int64)
    for index, penalty in enumerate(penalties):
        support, counts, dual, intercepts = fit_on_gram(inside, targets[train], weights, penalty)
        margins = pair_margins(outside[:, support], counts, dual, intercepts)
        predicted[index:] = classes[decode(margins, len(classes)).argmax(axis=1)]
        if (np.abs(dual) < 0.999 * penalty * weights[support]).all():
            break  # No weight has reached its bound, so a larger C gives the same machines.
    return predicted


def growing_subsets(groups: Array, strata: Array, seed: int | None) -> list[Array]:
    """The rows of a quarter, half, three quarters and all of the `groups`, for a learning curve."""
    firsts, groups = np.unique(groups, return_index=True, return_inverse=True)[1:]
    # Groups join in a random order, in which each stratum keeps its share.
    order = np.lexsort((np.random.default_rng(seed).random(len(firsts)), own := strata[firsts]))
    places = np.empty(len(firsts))
    places[order] = (np.arange(len(order)) - np.searchsorted(own[order], own[order])) / np.bincount(own)[
        own[order]
    ]
    ranks = places.argsort(kind="stable").argsort()[groups]
    return [np.flatnonzero(ranks < share * len(firsts)) for share in (0.25, 0.5, 0.75, 1.0)]
