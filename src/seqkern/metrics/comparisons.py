"""Comparing scores, for any task: of methods on the same folds, and of the values of a column."""

from collections.abc import Callable, Iterator
from typing import Any, TypeAlias

import numpy as np
import pandas as pd

from seqkern.core.records import Array
from seqkern.io.tables.names import number_in
from seqkern.metrics.significance import holm, units_of

# From the lines of one method and target to its scores.
Scorer: TypeAlias = Callable[[pd.DataFrame], dict[str, Any]]

_SHUFFLES = 999


def rank(
    scores: pd.DataFrame,
    lines: pd.DataFrame,
    metric: str,
    p_value: Callable[[pd.DataFrame, pd.DataFrame], float],
) -> pd.DataFrame:
    """`scores` in order, with each method's `difference` from the first and its Holm-corrected `p`."""
    ranked = scores.sort_values(metric, ascending=False, kind="stable").reset_index(drop=True)
    by_method = dict(iter(lines.groupby("method")))
    best, *others = (by_method[method] for method in ranked["method"])
    p_values = holm([p_value(other, best) for other in others])
    differences = (ranked[metric] - ranked[metric][0]).round(4)
    return ranked.assign(difference=differences, p=np.round([np.nan, *p_values], 5))


def by_target(table: pd.DataFrame) -> list[tuple[dict[str, str], pd.DataFrame]]:
    """Each target's lines, with its name as a column to add. A table of classes is one part, with none."""
    if "target" not in table:
        return [({}, table)]
    return [({"target": target}, part) for target, part in table.groupby("target", sort=False)]


def break_down(
    predictions: pd.DataFrame, table: pd.DataFrame, columns: list[str], scorer: Scorer
) -> pd.DataFrame:
    """Each method's scores for each value of each of the corpus's `columns`."""
    return pd.DataFrame(
        {"method": method, "by": column, "value": value} | scorer(part[values == value]) | target
        for column, method, target, part, values in _parts(predictions, table, columns)
        for value in in_order(set(values))
    )


def difference_tests(
    predictions: pd.DataFrame,
    table: pd.DataFrame,
    columns: list[str],
    losses: Callable[[pd.DataFrame], Array],
) -> pd.DataFrame:
    """For each method and column, the `p` of its values' scores lying as far apart by chance."""
    return pd.DataFrame(
        {"method": method, "by": column, "p": _shuffled_p(losses(part), part["speaker"], values)} | target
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


def _shuffled_p(centred: Array, speakers: pd.Series, values: Array) -> float:
    """Values are shuffled among speakers where each has one, and otherwise among each speaker's sequences."""
    codes, units = pd.factorize(values)[0], units_of(speakers)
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
