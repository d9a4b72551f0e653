"""What a method would have scored with less data, with fewer kernels, or with features taken from other sequences."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
from sklearn.pipeline import Pipeline

from seqkern.classifiers.hyperparameters import growing_subsets
from seqkern.core.base import strata_for
from seqkern.core.errors import SeqkernError
from seqkern.core.folds import held_out_groups
from seqkern.core.records import Array, Utterance, take
from seqkern.corpus.corpus import Corpus
from seqkern.embeddings.summaries import resample_frames
from seqkern.engine.engine import Engine, Output
from seqkern.engine.nodes import Node
from seqkern.engine.outcomes import Explanation, Outcome, widened
from seqkern.features.base_front_end import BaseFrontEnd
from seqkern.methods.adapters import scores_of
from seqkern.metrics.comparisons import by_target
from seqkern.metrics.significance import interval_columns
from seqkern.tasks.clips import ClipTask
from seqkern.tasks.task import Answers, Run

_MOST_GROUPS = 24


def learning_curve(task: ClipTask, corpus: Corpus, run: Run) -> pd.DataFrame:
    """The score from a quarter of each fold's training speakers or sequences, a half, and so on: their mean `size`."""
    if not all(fold.explanation.curve for fold in run.outcomes):
        return pd.DataFrame()
    sizes = np.mean([fold.explanation.sizes for fold in run.outcomes], axis=0)
    curve = pd.DataFrame(
        {"size": round(size, 1)} | line
        for point, size in enumerate(sizes)
        for line in _scored(
            task, task.plain_answers(corpus, _with_outputs(run, lambda own: own.curve, point))
        )
    )
    return curve.drop_duplicates(curve.columns.intersection(["size", "target"]), keep="last")


def kernel_importance(task: ClipTask, corpus: Corpus, run: Run) -> pd.DataFrame:
    """Each kernel's mean `weight`, the score from its part of the fitted model `alone`, and that `without` it."""
    views, lines = set.intersection(*(set(fold.explanation.alone) for fold in run.outcomes)), []
    for view in sorted(views) if len(views) > 1 else []:
        weight = round(np.mean([fold.chosen["weights"][view] for fold in run.outcomes]), 3)
        sides = (
            _scored(task, task.plain_answers(corpus, _with_outputs(run, side, view)))
            for side in (lambda own: own.alone, lambda own: own.without)
        )
        for alone, without in zip(*sides, strict=True):
            line = {
                "kernel": view,
                "weight": weight,
                "alone": alone[task.metric],
                "without": without[task.metric],
            }
            lines.append(line | ({"target": alone["target"]} if "target" in alone else {}))
    return pd.DataFrame(lines)


def feature_importance(task: ClipTask, corpus: Corpus, run: Run) -> pd.DataFrame:
    """For each group of features, the score once test sequences have been given another sequence's.

    Each fold's own head decides, so these compare with the method's score.
    """
    return pd.DataFrame(
        {"features": group} | line
        for group in run.outcomes[0].explanation.swapped
        for swapped in [_with_outputs(run, lambda own: own.swapped, group)]
        for line in _scored(task, task.held_out_answers(corpus, run._replace(outcomes=swapped)))
    )


def explain(engine: Engine, node: Node, outcomes: list[Outcome], seed: int) -> None:
    """Add what takes more fits to each fold's explanation. The engine must have no cache, so as to keep its steps."""
    for fold, outcome in enumerate(outcomes):
        fitted, own = engine.pipeline(node, fold), outcome.explanation
        own.swapped = _swapped(
            fitted, engine.output(node.lineage[0], fold), np.random.default_rng([seed, fold])
        )
        if not own.curve:
            own.curve, own.sizes = _curve(engine, node, fold, outcome, fitted[-1], seed)


def _with_outputs(run: Run, kind: Callable[[Explanation], Any], key: Any) -> list[Outcome]:
    return [replace(fold, outputs=kind(fold.explanation)[key]) for fold in run.outcomes]


def _scored(task: ClipTask, answers: Answers) -> list[dict[str, Any]]:
    """The metric with its interval, for each target."""
    return [
        {column: row[column] for column in interval_columns(task.metric)} | target
        for target, part in by_target(answers.table)
        for row in [task.scores(part)]
    ]


def _swapped(fitted: Pipeline, features: Output, rng: np.random.Generator) -> dict[str, Array]:
    """Test scores, with each group of features in turn taken from a random training sequence."""
    if not isinstance(fitted[0], BaseFrontEnd) or features.test[0].kind != "frames":
        return {}
    donors = [record.data for record in features.train if not record.copy]
    drawn = take(donors, rng.integers(len(donors), size=len(features.test)))
    others = [resample_frames(other, len(own.data)) for own, other in zip(features.test, drawn, strict=True)]

    def scores(columns: Any) -> Array:
        taken = np.isin(np.arange(donors[0].shape[1]), columns)
        pairs = zip(features.test, others, strict=True)
        return scores_of(
            fitted[1:], [replace(own, data=np.where(taken, other, own.data)) for own, other in pairs]
        )

    return {name: scores(columns) for name, columns in _groups(fitted[0], features.test[0]).items()}


def _groups(front_end: BaseFrontEnd, example: Utterance) -> dict[str, Any]:
    if example.audio is not None and front_end.feature_groups:
        return front_end.feature_groups
    width = example.data.shape[1]
    names = example.framing.columns or [f"column {number + 1}" for number in range(width)]
    parts = np.array_split(np.arange(width), min(width, _MOST_GROUPS))
    return {" to ".join(dict.fromkeys([names[part[0]], names[part[-1]]])): part for part in parts}


def _curve(
    engine: Engine, node: Node, fold: int, outcome: Outcome, last_step: Any, seed: int
) -> tuple[list[Array], list[int]]:
    train, test = engine.folds[fold]
    strata = np.unique(strata_for(last_step, engine.labels[train]), return_inverse=True)[1]
    groups = held_out_groups(strata, take(engine.records, train))
    subsets = growing_subsets(groups, strata, seed)
    try:
        [fewer] = engine.on_folds([(train[rows], test) for rows in subsets[:-1]], node).outcomes([node])
    except SeqkernError:  # A quarter of the data may have one class, or too few frames.
        return [], []
    curve = [widened(each.outputs, each.classes, outcome.classes) for each in fewer]
    return [*curve, outcome.outputs], [len(np.unique(groups[rows])) for rows in subsets]
