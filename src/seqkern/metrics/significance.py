"""Accuracy and UAR in per cent, with intervals and paired tests that treat a speaker as one observation."""

from collections.abc import Callable
from itertools import product

import numpy as np
import pandas as pd

from seqkern.core.records import Array
from seqkern.metrics.intervals import Estimate, Mean, mean_difference, share_interval

# Up to this many speakers, every way of swapping two methods' results is tried.
EXACT_UNITS = 14
SAMPLED_SWAPS = 20_000
_DRAWS_AT_ONCE = 100


def correctness(predictions: pd.DataFrame) -> pd.DataFrame:
    """One row a recording: `label`, `speaker`, and `correct`, its mean over the times that it was tested."""
    marked = predictions.assign(correct=(predictions["label"] == predictions["predicted"]).astype(float))
    return marked.groupby("name").agg({"label": "first", "speaker": "first", "correct": "mean"})


def against_the_rest(predictions: pd.DataFrame) -> pd.DataFrame:
    """Each class against the rest, as predictions whose UAR is the mean of all sensitivities and specificities."""
    units = predictions["speaker" if predictions["speaker"].nunique() > 1 else "name"]
    names = pd.factorize(predictions["name"], sort=True)[0]
    classes = np.unique(predictions["label"])
    return pd.concat(
        pd.DataFrame(
            {"name": names * len(classes) + number, "speaker": units}
            | {side: 2 * number + (predictions[side] == label) for side in ("label", "predicted")}
        )
        for number, label in enumerate(classes)
    )


def estimate(recordings: pd.DataFrame, metric: str) -> Estimate:
    """The score, with its interval over speakers, or over recordings where there are not two speakers."""
    return share_interval(*tallies(recordings, metric, recordings["correct"]))


def difference(first: pd.DataFrame, second: pd.DataFrame, metric: str) -> Mean:
    """`first` minus `second`, in points, on the recordings that both tested."""
    gains = (first["correct"] - second["correct"]).dropna()
    return mean_difference(*tallies(first.loc[gains.index], metric, gains, gains**2))


def swapping_p(first: pd.DataFrame, second: pd.DataFrame, metric: str) -> float:
    """The two-sided p of that difference, from swapping the two methods' results by speaker."""
    gains = (first["correct"] - second["correct"]).dropna()
    hits, counts = tallies(first.loc[gains.index], metric, gains)
    return sign_flip_p((hits / counts.sum(axis=0)).mean(axis=1))


def sign_flip_p(effects: Array, statistic: Callable[[Array], Array] = lambda sums: sums[:, 0]) -> float:
    """How often a `statistic` would lie as far from 0, if each unit's `effects` were as likely to have the other sign.

    `effects` has a row for each unit, and `statistic` takes rows of their signed sums.
    """
    effects = effects.reshape(len(effects), -1)
    effects = effects[(np.abs(effects) > 1e-15).any(axis=1)]
    observed = abs(statistic(effects.sum(axis=0)[None])[0]) - 1e-12
    if len(effects) <= EXACT_UNITS:
        signs = np.array(list(product([-1.0, 1.0], repeat=len(effects))))
        return float(np.mean(np.abs(statistic(signs @ effects)) >= observed))
    rng = np.random.default_rng(0)
    shape = (_DRAWS_AT_ONCE, len(effects))
    swaps = (
        statistic(rng.choice([-1.0, 1.0], shape) @ effects) for _ in range(SAMPLED_SWAPS // _DRAWS_AT_ONCE)
    )
    extreme = sum(int((np.abs(totals) >= observed).sum()) for totals in swaps)
    return (extreme + 1) / (SAMPLED_SWAPS + 1)


def interval_columns(metric: str) -> list[str]:
    """The columns that hold a metric's value and interval."""
    return (
        [metric, "ci_low", "ci_high"]
        if metric == "accuracy"
        else [metric, f"{metric}_ci_low", f"{metric}_ci_high"]
    )


def holm(p_values: list[float]) -> list[float]:
    """p values corrected for being tested together."""
    order = np.argsort(p_values, kind="stable")
    scaled = np.array(p_values)[order] * np.arange(len(order), 0, -1)
    return np.minimum(np.maximum.accumulate(scaled), 1.0)[np.argsort(order)].tolist()


def units_of(speakers: pd.Series) -> Array:
    """A number for each row, shared by one speaker's rows. Without two speakers, each row is its own."""
    units, names = pd.factorize(speakers, sort=True)
    return units if len(names) > 1 else np.arange(len(units))


def tallies(recordings: pd.DataFrame, metric: str, *values: pd.Series | Array) -> list[Array]:
    """The sums of each of the `values`, then the counts, `(n_units, n_classes)`. Accuracy has one class."""
    units = units_of(recordings["speaker"])
    classes = pd.factorize(recordings["label"], sort=True)[0] if metric == "uar" else np.zeros_like(units)
    shape = (units.max() + 1, classes.max() + 1)
    cells = np.ravel_multi_index((units, classes), shape)
    return [
        np.bincount(cells, column, shape[0] * shape[1]).reshape(shape)
        for column in (*values, np.ones(len(cells)))
    ]
