"""Methods on the same folds, best first, each tested against the best."""

import numpy as np
import pandas as pd

from seqkern.evaluation.results import score_row
from seqkern.evaluation.statistics import correctness, difference, holm, swapping_p


def rank(scores: pd.DataFrame, predictions: pd.DataFrame, metric: str) -> pd.DataFrame:
    """`scores` in order, with each method's `difference` from the first and its Holm-corrected `p`."""
    ranked = scores.sort_values(metric, ascending=False, kind="stable").reset_index(drop=True)
    recordings = {method: correctness(rows) for method, rows in predictions.groupby("method")}
    best, *others = (recordings[method] for method in ranked["method"])
    return ranked.assign(
        difference=[0.0, *(round(difference(other, best, metric).value, 2) for other in others)],
        p=np.round([np.nan, *holm([swapping_p(other, best, metric) for other in others])], 5),
    )


def break_down(predictions: pd.DataFrame, table: pd.DataFrame, columns: list[str]) -> pd.DataFrame:
    """Each method's scores for each value of each of the corpus's `columns`."""
    rows = []
    for column in columns:
        values = predictions["name"].map(dict(zip(table["name"], table[column].astype(str), strict=True)))
        for (method, value), part in predictions.groupby([predictions["method"], values]):
            rows.append({"method": method, "by": column, "value": value} | score_row(part))
    return pd.DataFrame(rows)


def confusions(predictions: pd.DataFrame) -> pd.DataFrame:
    """Per cent of each true class (rows) that got each label (columns)."""
    counts = pd.crosstab(predictions["label"].to_numpy(), predictions["predicted"].to_numpy())
    counts = counts.reindex(columns=counts.index.union(counts.columns), fill_value=0)
    return 100 * counts.div(counts.sum(axis=1), axis=0).rename_axis(index="label", columns="predicted")
