"""A method's held-out scores as calibrated answers. Each fold's are calibrated on its own training side alone."""

from collections.abc import Container, Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from seqkern.core.protocols import Metric
from seqkern.core.records import Array
from seqkern.core.tasks import Classification
from seqkern.corpus.corpus import Corpus
from seqkern.corpus.groups import pools_of
from seqkern.engine.outcomes import ScoreTable
from seqkern.metrics.results import prediction_table
from seqkern.metrics.two_classes import threshold_for
from seqkern.models.calibration import Calibration, Intervals, decided
from seqkern.models.pools import Pools


@dataclass(frozen=True)
class Question:
    """What is asked beyond each sequence's class: one decision `per` pool, or a `sensitivity` for `positive`."""

    per: str | None = None
    positive: str | None = None
    sensitivity: float | None = None


@dataclass(frozen=True)
class Answers:
    """`table` has a line for each sequence or pool, and each target. `probabilities` has a column for each class."""

    table: pd.DataFrame
    probabilities: pd.DataFrame


def held_out_answers(corpus: Corpus, held_out: ScoreTable, question: Question, metric: Metric) -> Answers:
    labels, names = corpus.labels, pool_names(corpus, question.per)
    tables, shares = [], []
    for fold, tested, pools in pooled_folds(held_out, names):
        inner = held_out.inner(fold)
        inner_pools = Pools.of(names[inner.rows])
        if corpus.targets:
            intervals = Intervals.learn(inner.scores, labels[inner.rows], inner_pools)
            true = pools.mean(labels[held_out.rows[held_out.folds == fold]])
            table = number_table(corpus, names, tested, true, intervals.ends(tested.scores, pools.sizes))
            sizes = np.tile(pools.sizes, len(corpus.targets))
        else:
            calibration = Calibration.learn(
                inner.scores, inner.columns_of(labels[inner.rows]), Classification(metric), inner_pools
            )
            shares.append(calibration.probabilities(tested.scores, pools.sizes))
            moved = replace(tested, scores=calibration.moved(tested.scores, pools.sizes))
            table, sizes = prediction_table(corpus.table.assign(name=names), moved), pools.sizes
            if question.positive and question.sensitivity:
                threshold = held_out_threshold(calibration, inner, inner_pools, labels, question)
                table["predicted"] = decided(shares[-1], held_out.classes, question.positive, threshold)
                table["threshold"] = round(threshold, 6)
        tables.append(table.assign(n_sequences=sizes) if question.per else table)
    table = pd.concat(tables, ignore_index=True)
    return Answers(table, pd.DataFrame(np.vstack(shares), columns=held_out.classes) if shares else table[[]])


def held_out_threshold(
    calibration: Calibration, inner: ScoreTable, pools: Pools, labels: Array, question: Question
) -> float:
    """The positive class's probability that gives the wanted sensitivity on the held-out scores `inner`."""
    own = labels[inner.rows[pools.firsts]].astype(str) == question.positive
    chances = calibration.probabilities(pools.mean(inner.scores), pools.sizes)
    chances = chances[:, inner.classes.astype(str) == question.positive]
    return threshold_for(question.sensitivity or 0, chances[own], chances[~own])


def pool_names(corpus: Corpus, per: str | None) -> Array:
    """What each sequence's answer goes under: its pool's name, or its own."""
    return pools_of(corpus, per) if per else np.array(corpus.table["name"].tolist())


def pooled_folds(held_out: ScoreTable, names: Array) -> Iterator[tuple[int, ScoreTable, Pools]]:
    """Each fold's mean scores by pool, each under the row of its first sequence."""
    for fold in np.unique(held_out.folds).tolist():
        rows, scores = held_out.rows[held_out.folds == fold], held_out.scores[held_out.folds == fold]
        pools = Pools.of(names[rows])
        yield (
            fold,
            ScoreTable(
                rows[pools.firsts], np.full(len(pools.firsts), fold), held_out.classes, pools.mean(scores)
            ),
            pools,
        )


def number_table(corpus: Corpus, names: Array, tested: ScoreTable, true: Array, ends: Array) -> pd.DataFrame:
    """A line for each target and tested row, with the `true` value as its `label`."""
    lines = corpus.table.assign(name=names).iloc[tested.rows][["name", "speaker"]]
    return pd.concat(
        lines.assign(
            label=true[:, column], predicted=significant(tested.scores[:, column]), fold=tested.folds
        ).assign(target=target, low=significant(ends[0, :, column]), high=significant(ends[1, :, column]))
        for column, target in enumerate(corpus.targets)
    )


def number_columns(
    targets: Sequence[str], values: Array, ends: Array, rejected: Array, taken: Container[str]
) -> dict[str, Array]:
    """Each target's predictions, `_low` and `_high` ends. One whose name is `taken` is marked as predicted."""
    return {
        name + " (predicted)" * (name in taken) + ending: np.where(rejected, np.nan, numbers[:, column])
        for column, name in enumerate(targets)
        for ending, numbers in zip(("", "_low", "_high"), (values, *ends), strict=True)
    }


def significant(values: Array, digits: int = 9) -> Array:
    """Rounded, by default to more digits than any prediction has."""
    return np.char.mod(f"%.{digits}g", values).astype(float)


def beside(rows: pd.DataFrame, shares: pd.DataFrame) -> pd.DataFrame:
    """Answers and their probabilities as one table, in which a class named like another column can be told from it."""
    return rows.join(shares.rename(columns={name: f"{name} (probability)" for name in rows}))
