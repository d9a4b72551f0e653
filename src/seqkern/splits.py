"""Folds that keep groups, such as speakers, on one side."""

import warnings
from typing import TypeAlias

import numpy as np

from seqkern.sequences import Array

# Indices of the training and the test sequences.
Fold: TypeAlias = tuple[Array, Array]


def grouped_folds(labels: Array, groups: Array | None, n_folds: int, seed: int | None) -> list[Fold]:
    """Up to `n_folds` folds that test every sequence once, with classes as even as the groups allow."""
    from sklearn.model_selection import StratifiedGroupKFold

    groups = np.arange(len(labels)) if groups is None else np.unique(groups, return_inverse=True)[1]
    n_folds = min(n_folds, groups.max() + 1, np.unique(labels, return_counts=True)[1].max())
    if n_folds < 2:
        return []
    shuffled = np.random.default_rng(seed).permutation(groups.max() + 1)[groups]
    if shuffled.max() + 1 == len(labels):
        # With no groups to keep whole, dealing each class out in turn does the same in far less time.
        dealt = np.lexsort((shuffled, labels)).argsort() % n_folds
        return [(np.flatnonzero(dealt != fold), np.flatnonzero(dealt == fold)) for fold in range(n_folds)]
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "The least populated class")
        folds = StratifiedGroupKFold(n_folds).split(labels, labels, shuffled)
        return [(train, test) for train, test in folds if len(train) and len(test)]


def inner_folds(labels: Array, speakers: Array | None, n_folds: int, seed: int | None) -> list[Fold]:
    """Folds for choosing settings inside training data, each with two classes or more to learn from.

    They keep speakers apart, unless that leaves no such fold. The list is empty where the data is too small
    to hold anything out. A fold's training side may lack a class.
    """
    for groups in (speakers, None):
        folds = grouped_folds(labels, groups, n_folds, seed)
        if usable := [fold for fold in folds if len(np.unique(labels[fold[0]])) > 1]:
            return usable
    return []


def class_weights(labels: Array) -> Array:
    """A weight a sequence, summing to one, under which every class counts the same."""
    _, targets, counts = np.unique(labels, return_inverse=True, return_counts=True)
    return 1.0 / (len(counts) * counts[targets])
