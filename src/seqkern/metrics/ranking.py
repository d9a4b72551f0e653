"""Methods on the same folds, best first, each tested against the best."""

import numpy as np
import pandas as pd

from seqkern.metrics.regression import ccc_swapping_p
from seqkern.metrics.significance import correctness, holm, swapping_p


def rank(scores: pd.DataFrame, predictions: pd.DataFrame, metric: str) -> pd.DataFrame:
    """`scores` in order, with each method's `difference` from the first and its Holm-corrected `p`."""
    ranked = scores.sort_values(metric, ascending=False, kind="stable").reset_index(drop=True)
    by_method = dict(iter(predictions.groupby("method")))
    best, *others = (by_method[method] for method in ranked["method"])
    if metric == "ccc":
        p_values = [ccc_swapping_p(other, best) for other in others]
    else:
        p_values = [swapping_p(correctness(other), correctness(best), metric) for other in others]
    differences = (ranked[metric] - ranked[metric][0]).round(4)
    return ranked.assign(difference=differences, p=np.round([np.nan, *holm(p_values)], 5))


def by_target(table: pd.DataFrame) -> list[tuple[dict[str, str], pd.DataFrame]]:
    """Each target's lines, with its name as a column to add. A table of classes is one part, with none."""
    if "target" not in table:
        return [({}, table)]
    return [({"target": target}, part) for target, part in table.groupby("target", sort=False)]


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
    counts = pd.crosstab(predictions["label"].to_numpy(), predictions["predicted"].to_numpy())
    counts = counts.reindex(columns=counts.index.union(counts.columns), fill_value=0)
    return 100 * counts.div(counts.sum(axis=1), axis=0).rename_axis(index="label", columns="predicted")
