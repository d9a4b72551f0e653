"""What the held-out scores say about more data, and about the kernels that a method uses."""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from seqkern.core.records import Array
from seqkern.corpus.corpus import Corpus
from seqkern.engine.outcomes import ScoreTable, widened
from seqkern.metrics.answers import Question, held_out_answers
from seqkern.metrics.ranking import by_target
from seqkern.metrics.results import score_row
from seqkern.metrics.significance import interval_columns


def learning_curve(corpus: Corpus, held_out: ScoreTable, per: str | None, metric: str) -> pd.DataFrame:
    """The score from a quarter of each fold's training speakers or sequences, a half, and so on: their mean `size`."""
    if not all("curve" in fold["study"] for fold in held_out.facts):
        return pd.DataFrame()
    sizes = np.mean([fold["study"]["sizes"] for fold in held_out.facts], axis=0)
    lines = [
        {"size": round(size, 1)} | line
        for point, size in enumerate(sizes)
        for line in _scored(corpus, held_out, _each_fold(held_out, "curve", point), per, metric)
    ]
    curve = pd.DataFrame(lines)
    return curve.drop_duplicates(curve.columns.intersection(["size", "target"]), keep="last")


def kernel_importance(corpus: Corpus, held_out: ScoreTable, per: str | None, metric: str) -> pd.DataFrame:
    """Each kernel's mean `weight`, the score from its part of the fitted model `alone`, and that `without` it."""
    views = set.intersection(*(set(fold["study"].get("alone", ())) for fold in held_out.facts))
    lines = []
    for view in sorted(views) if len(views) > 1 else []:
        weight = np.mean([fold["chosen"]["weights"][view] for fold in held_out.facts])
        sides = (
            _scored(corpus, held_out, _each_fold(held_out, side, view), per, metric)
            for side in ("alone", "without")
        )
        for alone, without in zip(*sides, strict=True):
            target = {"target": alone["target"]} if corpus.targets else {}
            lines.append(
                {
                    "kernel": view,
                    "weight": round(weight, 3),
                    "alone": alone[metric],
                    "without": without[metric],
                }
                | target
            )
    return pd.DataFrame(lines)


def feature_importance(corpus: Corpus, held_out: ScoreTable, per: str | None, metric: str) -> pd.DataFrame:
    """For each group of features, the score once test sequences have been given another sequence's."""
    groups = held_out.facts[0]["study"].get("swapped", ())
    return pd.DataFrame(
        {"features": group} | line
        for group in groups
        for line in _scored(corpus, held_out, _each_fold(held_out, "swapped", group), per, metric)
    )


def _each_fold(held_out: ScoreTable, kind: str, key: Any) -> list[Array]:
    return [widened(fold["study"][kind][key], fold["classes"], held_out.classes) for fold in held_out.facts]


def _scored(
    corpus: Corpus, held_out: ScoreTable, scores: list[Array], per: str | None, metric: str
) -> list[dict[str, Any]]:
    """The metric with its interval, for each target, had the folds given those `scores`."""
    other = replace(held_out, scores=np.vstack(scores), facts=[{"study": {}}] * len(scores))
    answers = held_out_answers(corpus, other, Question(per), "uar").table
    return [
        {column: row[column] for column in interval_columns(metric)} | target
        for target, part in by_target(answers)
        for row in [score_row(part)]
    ]
