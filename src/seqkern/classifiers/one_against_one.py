"""One binary SVM for each pair of classes: fitting with scikit-learn, and scoring from plain arrays.

Pairs `(i, j)` with `i < j` are in the order of `np.triu_indices`, and a positive margin favours `i`.
"""

import warnings
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from sklearn import config_context

from seqkern.core.records import Array

# How closely a class's score follows its worst margin; margins are 1 at the support vectors.
SHARPNESS = 4.0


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
