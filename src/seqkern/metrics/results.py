"""Predictions and scores as tables: made from held-out scores, and read back from their files."""

import json
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from seqkern.corpus.corpus import Corpus, corpus_title
from seqkern.engine.outcomes import ScoreTable
from seqkern.io.tables.csv_files import read_csv
from seqkern.metrics.regression import regression_row
from seqkern.metrics.significance import correctness, estimate, interval_columns

# The columns that hold each metric's value and interval.
METRIC_COLUMNS = {metric: interval_columns(metric) for metric in ("accuracy", "uar")}
METRIC_TITLES = {"accuracy": "Accuracy", "uar": "UAR", "ccc": "CCC", "mae": "MAE", "rmse": "RMSE"}
AGAINST_THE_REST = ["against_the_rest", "against_the_rest_ci_low", "against_the_rest_ci_high"]
FOLD_RANGE = ["lowest_fold", "highest_fold"]
_NUMBERS = {"fold", "margin", "n", "dimension", "seconds", "quantise_seconds"}.union(
    *METRIC_COLUMNS.values(), AGAINST_THE_REST, FOLD_RANGE
)


def prediction_table(table: pd.DataFrame, held_out: ScoreTable) -> pd.DataFrame:
    """One row for each time that a sequence of the corpus's `table` was tested."""
    tested = table.iloc[held_out.rows][["name", "speaker", "label"]]
    margins = held_out.margins(np.array(tested["label"].tolist()))
    return tested.assign(predicted=held_out.answers, fold=held_out.folds, margin=margins.round(4))


def score_row(predictions: pd.DataFrame) -> dict[str, float]:
    """The task's scores with their intervals. In regression, the predictions are those of one target."""
    if "target" in predictions:
        return regression_row(predictions)
    recordings = correctness(predictions)
    row: dict[str, float] = {"n": len(recordings)}
    for metric, columns in METRIC_COLUMNS.items():
        score = estimate(recordings, metric)
        row |= {name: round(value, 2) for name, value in zip(columns, vars(score).values(), strict=True)}
    return row


def run_facts(held_out: ScoreTable) -> dict[str, Any]:
    """Seconds for all folds, with the steps that they share counted once, and each fold's choices."""
    outcomes = held_out.facts
    seconds = pd.DataFrame([outcome["seconds"] for outcome in outcomes]).sum()
    seconds["once"] /= len(outcomes)
    return {
        "dimension": outcomes[0]["dimension"],
        "seconds": round(seconds.sum(), 3),
        "quantise_seconds": round(seconds.get("quantise", np.nan), 3),
        "chosen": json.dumps([outcome["chosen"] for outcome in outcomes], ensure_ascii=False),
    }


def read_results(files: Iterable[Path]) -> pd.DataFrame:
    """Files of scores, or of predictions, as one table."""
    return pd.concat([read_csv(file, _NUMBERS) for file in files], ignore_index=True)


def pooled_results(
    corpus: Corpus, method: str, held_out: ScoreTable, protocol: str
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """A method's line of scores with its intervals, and its predictions."""
    tested = prediction_table(corpus.table, held_out)
    tested.insert(0, "method", method)
    setting = {"method": method, "corpus": corpus_title(corpus.title, corpus.synthetic), "protocol": protocol}
    return pd.DataFrame([setting | score_row(tested) | run_facts(held_out)]), tested.reset_index(drop=True)
