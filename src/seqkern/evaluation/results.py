"""Predictions and scores as tables: made from each fold's outcome, and read back from their files."""

import json
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from seqkern.corpora.sheets import read_csv
from seqkern.evaluation.statistics import correctness, estimate

# The columns that hold each metric's value and interval.
METRIC_COLUMNS = {"accuracy": ["accuracy", "ci_low", "ci_high"], "uar": ["uar", "uar_ci_low", "uar_ci_high"]}
METRIC_TITLES = {"accuracy": "Accuracy", "uar": "UAR"}
_NUMBERS = {"fold", "margin", "n", "dimension", "seconds", "quantise_seconds"}.union(*METRIC_COLUMNS.values())


def prediction_table(table: pd.DataFrame, outcomes: list[dict[str, Any]]) -> pd.DataFrame:
    """One row for each time that a sequence was tested.

    `margin` is how far the predicted class's score lay above the true one's: 0 when right, and empty where
    training lacked the true class.
    """
    folds = []
    for number, outcome in enumerate(outcomes, start=1):
        tested = table.iloc[outcome["rows"]][["name", "speaker", "label"]]
        scores, classes = outcome["scores"], outcome["classes"]
        true = pd.Index(classes).get_indexer(tested["label"])
        margins = np.where(true < 0, np.nan, scores.max(axis=1) - scores[np.arange(len(true)), true])
        folds.append(
            tested.assign(predicted=classes[scores.argmax(axis=1)], fold=number, margin=margins.round(4))
        )
    return pd.concat(folds)


def score_row(predictions: pd.DataFrame) -> dict[str, float]:
    recordings = correctness(predictions)
    row: dict[str, float] = {"n": len(recordings)}
    for metric, columns in METRIC_COLUMNS.items():
        score = estimate(recordings, metric)
        row |= {name: round(value, 2) for name, value in zip(columns, vars(score).values(), strict=True)}
    return row


def run_facts(outcomes: list[dict[str, Any]]) -> dict[str, Any]:
    """Seconds for all folds, with the steps that they share counted once, and each fold's choices."""
    seconds = pd.DataFrame([outcome["seconds"] for outcome in outcomes]).sum()
    seconds["once"] /= len(outcomes)
    return {
        "dimension": outcomes[0]["dimension"],
        "seconds": round(seconds.sum(), 3),
        "quantise_seconds": round(seconds.get("quantise", np.nan), 3),
        "chosen": json.dumps([outcome["chosen"] for outcome in outcomes], ensure_ascii=False),
    }


def corpus_title(title: str, synthetic: bool) -> str:
    return f"{title} (synthetic)" if synthetic and "synthetic" not in title.lower() else title


def read_results(folder: str | Path, kind: str, studies: Iterable[str]) -> pd.DataFrame:
    """The `scores` or `predictions` of some studies of a run, with text kept as text."""
    tables = [read_csv(Path(folder, kind, f"{study}.csv"), _NUMBERS) for study in studies]
    return pd.concat(tables, ignore_index=True)
