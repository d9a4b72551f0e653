"""Scores of classes: accuracy and UAR, each class's errors, and for two classes AUC, sensitivity and specificity.

Each function takes a line for each tested sequence. One with nothing `predicted` is wrong, whatever its `label`.
"""

import numpy as np
import pandas as pd

from seqkern.core.records import Array
from seqkern.metrics.intervals import share_interval
from seqkern.metrics.significance import correctness, estimate, interval_columns, tallies
from seqkern.metrics.wording import METRIC_COLUMNS

TWO_CLASS_MEASURES = {"auc": "AUC", "sensitivity": "Sensitivity", "specificity": "Specificity"}
_NO_ANSWER = "(no answer)"


def class_row(predictions: pd.DataFrame) -> dict[str, float]:
    """Accuracy and UAR in per cent, with their intervals."""
    recordings = correctness(predictions)
    row: dict[str, float] = {"n": len(recordings)}
    for metric, columns in METRIC_COLUMNS.items():
        score = estimate(recordings, metric)
        row |= {name: round(value, 2) for name, value in zip(columns, vars(score).values(), strict=True)}
    return row


def two_class_row(predictions: pd.DataFrame, chances: Array, positive: str) -> dict[str, float]:
    """The `TWO_CLASS_MEASURES` in per cent, with intervals. `chances` are the positive class's probabilities."""
    is_positive = (predictions["label"] == positive).to_numpy()
    row = dict.fromkeys((column for name in TWO_CLASS_MEASURES for column in interval_columns(name)), np.nan)
    if is_positive.any() and not is_positive.all():
        # DeLong's placements: the share of the other class that each case is rightly ranked against.
        lower = (pd.Series(chances).rank() - pd.Series(chances).groupby(is_positive).rank()).to_numpy()
        placements = np.where(is_positive, lower / (~is_positive).sum(), 1 - lower / is_positive.sum())
        # AUC's error is the sum of the two classes' parts, and so twice that of their mean.
        auc = share_interval(*tallies(predictions, "uar", placements), inflation=2)
        row |= zip(interval_columns("auc"), vars(auc).values(), strict=True)
    for name, side in [("sensitivity", is_positive), ("specificity", ~is_positive)]:
        if side.any():
            row |= zip(
                interval_columns(name),
                vars(estimate(correctness(predictions[side]), "accuracy")).values(),
                strict=True,
            )
    return {name: round(value, 2) for name, value in row.items()}


def margins(scores: Array, columns: Array) -> Array:
    """How far the best other class's score lay above that in `columns`: below 0 when right, NaN if one is unknown."""
    is_own = columns[:, None] == np.arange(scores.shape[1])
    with np.errstate(invalid="ignore"):
        leads = np.where(is_own, -np.inf, scores).max(axis=1) - scores[np.arange(len(columns)), columns]
    return np.where((columns < 0) | np.isinf(leads), np.nan, leads).astype(scores.dtype).round(4)


def class_columns(labels: Array, classes: Array | None) -> Array:
    """Each label's place among the `classes`, or -1 where it is none of them."""
    return pd.Index(classes).get_indexer(labels)


def by_class(predictions: pd.DataFrame) -> pd.DataFrame:
    """For each `label`, how many have it, how many were `given` it and how many `right`, with the per cents."""
    labels, answers = predictions["label"], predictions["predicted"]
    counted = {"n": labels, "given": answers, "right": labels[labels == answers]}
    counts = pd.DataFrame({name: own.value_counts() for name, own in counted.items()}).fillna(0).astype(int)
    right = 100 * counts["right"]
    shares = {
        "precision": right / counts["given"],
        "recall": right / counts["n"],
        "f1": 2 * right / (counts["n"] + counts["given"]),
    }
    return counts.assign(**shares).round(2).sort_index().reset_index(names="label")


def confusions(predictions: pd.DataFrame) -> pd.DataFrame:
    """Per cent of each true class (rows) that got each label (columns)."""
    labels, answers = predictions["label"], predictions["predicted"]
    counts = pd.crosstab(labels.to_numpy(), answers.fillna(_NO_ANSWER).to_numpy())
    given = sorted({*labels, *answers.dropna()}) + ([_NO_ANSWER] if answers.hasnans else [])
    counts = counts.reindex(columns=given, fill_value=0)
    return 100 * counts.div(counts.sum(axis=1), axis=0).rename_axis(index="label", columns="predicted")
