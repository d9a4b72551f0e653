"""Choosing a kernel and C on folds of the training data."""

from collections.abc import Iterable, Sequence
from statistics import median_high
from typing import Annotated, Any, Literal, TypeAlias

import numpy as np
from pydantic import Field

from seqkern.classifiers.one_against_one import decode, fit_on_gram, pair_margins
from seqkern.core.folds import Fold, class_weights
from seqkern.core.parameters import Positive
from seqkern.core.protocols import Metric
from seqkern.core.records import Array

# Values to choose from, or just one.
Grid: TypeAlias = Positive | Annotated[Sequence[Positive], Field(min_length=1)]
ClassWeight: TypeAlias = Literal["balanced"] | None
# What describes one kernel, as plain data.
Setting: TypeAlias = dict[str, Any]

N_FOLDS = 3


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
    worth = class_weights(targets) if metric == "uar" else np.ones(len(targets))
    trials = []
    for setting, grams in candidates:
        scores = np.zeros(len(penalties))
        for gram, (train, test) in zip(grams, folds, strict=True):
            predicted = _held_out(gram, targets, (train, test), penalties, class_weight)
            scores += (predicted == targets[test]) @ worth[test]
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
