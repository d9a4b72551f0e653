"""Folds that keep speakers, and copies of one recording, on one side."""

import hashlib
import warnings
from collections.abc import Mapping
from typing import Any, TypeAlias

import numpy as np

from seqkern.core.arrays import is_missing
from seqkern.core.records import Array, Sequences, records_of

# Indices of the training and the test sequences.
Fold: TypeAlias = tuple[Array, Array]

_MOST_BANDS = 5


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


def inner_folds(labels: Array, X: Sequences, n_folds: int, seed: int | None) -> list[Fold]:
    """Folds for choosing settings inside training data, each with two classes or more to learn from.

    They always keep tied sequences together, and speakers too unless that leaves no such fold. The list is
    empty where the data is too small to hold anything out. A fold's training side may lack a class.
    """
    for groups in (groups_of(X), groups_of(X, by_speaker=False)):
        folds = grouped_folds(labels, groups, n_folds, seed)
        if usable := [fold for fold in folds if len(np.unique(labels[fold[0]])) > 1]:
            return usable
    return []


def held_out_groups(labels: Array, X: Sequences) -> Array:
    """Groups to leave out one at a time: speakers, unless most sequences would take their class with them."""
    groups = groups_of(X)
    return groups if learnable(labels, groups).mean() > 0.5 else groups_of(X, by_speaker=False)


def learnable(labels: Array, groups: Array) -> Array:
    """For each sequence, whether its class is found outside its own group."""
    targets = np.unique(labels, return_inverse=True)[1]
    return np.bincount(np.unique(np.c_[targets, groups], axis=0)[:, 0])[targets] > 1


def groups_of(X: Sequences, by_speaker: bool = True) -> Array:
    """A number for each sequence, shared by those that a fold must not part."""
    records = records_of(X)
    speakers = speakers_of(records) if by_speaker else None
    ties = [record.tie or _content(record.data) or f"row {row}" for row, record in enumerate(records)]
    return joined_groups(np.arange(len(records)) if speakers is None else speakers, ties)


def speakers_of(X: Sequences) -> Array | None:
    """Every sequence's speaker, or None if none is known. Those without one share the name ""."""
    speakers = ["" if is_missing(record.speaker) else str(record.speaker) for record in records_of(X)]
    return np.array(speakers) if any(speakers) else None


def joined_groups(first: Any, second: Any) -> Array:
    """Groups of rows that are linked by an equal value in either column, numbered in the order of `first`."""
    from scipy.sparse import coo_array
    from scipy.sparse.csgraph import connected_components

    left, right = (np.unique(np.array(list(column)), return_inverse=True)[1] for column in (first, second))
    links = coo_array((np.ones(len(left)), (left, right + len(left))), shape=(2 * len(left),) * 2)
    return np.unique(connected_components(links, directed=False)[1][left], return_inverse=True)[1]


def class_weights(labels: Array) -> Array:
    """A weight a sequence, summing to one, under which every class counts the same."""
    _, targets, counts = np.unique(labels, return_inverse=True, return_counts=True)
    return 1.0 / (len(counts) * counts[targets])


def sequence_weights(labels: Array, balanced: bool) -> Array:
    """How much each sequence counts, summing to one. If `balanced`, every class counts the same."""
    return class_weights(labels) if balanced else np.full(len(labels), 1 / len(labels))


def value_bands(values: Array) -> Array:
    """What folds spread evenly in place of classes: bands of the first target, each with as many sequences."""
    n_bands = int(np.clip(len(values) // 5, 2, _MOST_BANDS))
    return values[:, 0].argsort(kind="stable").argsort() * n_bands // len(values)


def _content(data: Any) -> str | None:
    """What ties the plain arrays that are equal."""
    if data is None:
        return None
    content = hashlib.sha256()
    for array in data.values() if isinstance(data, Mapping) else [data]:
        content.update(np.asarray(array).tobytes())
    return content.hexdigest()
