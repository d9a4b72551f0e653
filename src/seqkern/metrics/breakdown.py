"""Scores for each value of a column, and a test of whether they differ."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from seqkern.core.records import Array
from seqkern.io.tables.names import number_in
from seqkern.metrics.ranking import by_target
from seqkern.metrics.results import score_row
from seqkern.metrics.significance import units_of

_SHUFFLES = 999


def break_down(predictions: pd.DataFrame, table: pd.DataFrame, columns: list[str]) -> pd.DataFrame:
    """Each method's scores for each value of each of the corpus's `columns`."""
    return pd.DataFrame(
        {"method": method, "by": column, "value": value} | score_row(part[values == value]) | target
        for column, method, target, part, values in _parts(predictions, table, columns)
        for value in in_order(set(values))
    )


def difference_tests(
    predictions: pd.DataFrame, table: pd.DataFrame, columns: list[str], metric: str
) -> pd.DataFrame:
    """For each method and column, the `p` of its values' scores lying as far apart by chance."""
    return pd.DataFrame(
        {"method": method, "by": column, "p": _shuffled_p(part, values, metric)} | target
        for column, method, target, part, values in _parts(predictions, table, columns)
    )


def in_order(values: set[str]) -> list[str]:
    """Numbers by size, and then text."""
    return sorted(values, key=lambda value: (np.nan_to_num(number_in(value), nan=np.inf), value))


def _parts(
    predictions: pd.DataFrame, table: pd.DataFrame, columns: list[str]
) -> Iterator[tuple[str, str, dict[str, str], pd.DataFrame, Array]]:
    for column in columns:
        values = dict(zip(table["name"], table[column].astype(str), strict=True))
        for method, tested in predictions.groupby("method"):
            for target, part in by_target(tested):
                yield column, method, target, part, part["name"].map(values).to_numpy()


def _shuffled_p(predictions: pd.DataFrame, values: Array, metric: str) -> float:
    """Values are shuffled among speakers where each has one, and otherwise among each speaker's sequences."""
    if "target" in predictions:
        losses = (predictions["predicted"] - predictions["label"]).abs()
    else:
        losses = (predictions["predicted"] != predictions["label"]).astype(float)
    # For UAR, a value is no worse for having the harder classes.
    centred = (
        losses
        - (losses.groupby(predictions["label"]).transform("mean") if metric == "uar" else losses.mean())
    ).to_numpy()
    codes, units = pd.factorize(values)[0], units_of(predictions["speaker"])
    if codes.max() == 0:
        return np.nan
    is_of_speakers = pd.Series(codes).groupby(units).nunique().max() == 1
    if is_of_speakers and codes.max() == units.max():
        units = np.arange(len(codes))
    rng = np.random.default_rng(0)
    firsts = np.unique(units, return_index=True)[1]
    by_unit = units.argsort(kind="stable")

    def spread(own: Array) -> float:
        return float((np.bincount(own, centred) ** 2 / np.bincount(own)).sum())

    def shuffled() -> Array:
        if is_of_speakers:
            return rng.permutation(codes[firsts])[units]
        own = np.empty_like(codes)
        own[by_unit] = codes[(units + rng.random(len(units))).argsort()]
        return own

    observed = spread(codes) - 1e-9
    return (1 + sum(spread(shuffled()) >= observed for _ in range(_SHUFFLES))) / (1 + _SHUFFLES)
