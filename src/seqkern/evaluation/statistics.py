"""Accuracy and UAR in per cent, with intervals and paired tests that treat a speaker as one observation."""

from dataclasses import dataclass
from itertools import product

import numpy as np
import pandas as pd

from seqkern.core.records import Array

SIGNIFICANCE = 0.05
RESAMPLES = 2000
# Up to this many speakers, every way of swapping two methods' results is tried.
EXACT_UNITS = 14
SAMPLED_SWAPS = 20_000
_DRAWS_AT_ONCE = 100


@dataclass(frozen=True)
class Estimate:
    """A value with its 95% interval."""

    value: float
    low: float
    high: float


def correctness(predictions: pd.DataFrame) -> pd.DataFrame:
    """One row a recording: `label`, `speaker`, and `correct`, its mean over the times that it was tested."""
    marked = predictions.assign(correct=(predictions["label"] == predictions["predicted"]).astype(float))
    return marked.groupby("name").agg({"label": "first", "speaker": "first", "correct": "mean"})


def estimate(recordings: pd.DataFrame, metric: str) -> Estimate:
    """The score, and its interval from resampling speakers (recordings, where there are not two speakers)."""
    hits, counts = _tallies(recordings, metric)
    rng = np.random.default_rng(0)
    resampled = []
    for _ in range(RESAMPLES // _DRAWS_AT_ONCE):
        drawn = rng.multinomial(len(hits), np.full(len(hits), 1 / len(hits)), size=_DRAWS_AT_ONCE).astype(
            float
        )
        resampled.append(_mean_recall(drawn @ hits, drawn @ counts))
    low, high = np.percentile(np.concatenate(resampled), [2.5, 97.5])
    return Estimate(float(_mean_recall(hits.sum(axis=0), counts.sum(axis=0))), float(low), float(high))


def compare(first: pd.DataFrame, second: pd.DataFrame, metric: str) -> tuple[Estimate, float]:
    """`first` minus `second` on the recordings that both tested, and the two-sided p of swapping by speaker."""
    paired = first.assign(correct=first["correct"] - second["correct"]).dropna()
    hits, counts = _tallies(paired, metric)
    effects = (hits / counts.sum(axis=0)).mean(axis=1)
    effects = effects[np.abs(effects) > 1e-15]
    observed = abs(effects.sum()) - 1e-12
    if len(effects) <= EXACT_UNITS:
        signs = np.array(list(product([-1.0, 1.0], repeat=len(effects))))
        return estimate(paired, metric), float(np.mean(np.abs(signs @ effects) >= observed))
    rng = np.random.default_rng(0)
    shape = (_DRAWS_AT_ONCE, len(effects))
    swaps = (rng.choice([-1.0, 1.0], shape) @ effects for _ in range(SAMPLED_SWAPS // _DRAWS_AT_ONCE))
    extreme = sum(int((np.abs(totals) >= observed).sum()) for totals in swaps)
    return estimate(paired, metric), (extreme + 1) / (SAMPLED_SWAPS + 1)


def holm(p_values: list[float]) -> list[float]:
    """p values corrected for being tested together."""
    order = np.argsort(p_values, kind="stable")
    scaled = np.array(p_values)[order] * np.arange(len(order), 0, -1)
    return np.minimum(np.maximum.accumulate(scaled), 1.0)[np.argsort(order)].tolist()


def _tallies(recordings: pd.DataFrame, metric: str) -> tuple[Array, Array]:
    """Correct answers and totals, `(n_units, n_classes)`. For accuracy, all classes are one."""
    units, speakers = pd.factorize(recordings["speaker"], sort=True)
    if len(speakers) < 2:
        units = np.arange(len(recordings))
    classes = pd.factorize(recordings["label"], sort=True)[0] if metric == "uar" else np.zeros_like(units)
    hits, counts = np.zeros((2, units.max() + 1, classes.max() + 1))
    np.add.at(hits, (units, classes), recordings["correct"].to_numpy())
    np.add.at(counts, (units, classes), 1)
    return hits, counts


def _mean_recall(hits: Array, counts: Array) -> Array:
    present = counts > 0
    return 100 * (hits / np.where(present, counts, 1)).sum(axis=-1) / present.sum(axis=-1)
