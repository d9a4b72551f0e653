"""The slow ways to explain a method: fitting it on fewer speakers, and scoring sequences with features swapped."""

from dataclasses import replace
from typing import Any

import numpy as np

from seqkern.classifiers.hyperparameters import growing_subsets
from seqkern.core.errors import SeqkernError
from seqkern.core.folds import held_out_groups
from seqkern.core.records import Array, Utterance, take
from seqkern.core.tasks import task_of
from seqkern.embeddings.summaries import resample_frames
from seqkern.engine.engine import Engine
from seqkern.engine.nodes import Node
from seqkern.engine.outcomes import ScoreTable, widened
from seqkern.features.base_front_end import BaseFrontEnd
from seqkern.methods.adapters import scores_of

_MOST_GROUPS = 24


def explain(engine: Engine, node: Node, held_out: ScoreTable, seed: int) -> None:
    """Add to each fold's study. The engine must have no cache, since the fitted steps are needed."""
    for fold, facts in enumerate(held_out.facts):
        facts["study"]["swapped"] = _swapped(engine, node, fold, np.random.default_rng([seed, fold]))
        if "curve" not in facts["study"]:
            facts["study"] |= _curve(engine, node, fold, held_out, seed)


def _swapped(engine: Engine, node: Node, fold: int, rng: np.random.Generator) -> dict[str, Array]:
    """Test scores, with each group of features in turn taken from a random training sequence."""
    fitted, features = engine.pipeline(node, fold), engine.output(node.lineage[0], fold)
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
    return {names[part[0]] + f" to {names[part[-1]]}" * (len(part) > 1): part for part in parts}


def _curve(engine: Engine, node: Node, fold: int, held_out: ScoreTable, seed: int) -> dict[str, Any]:
    (train, test), labels = engine.folds[fold], engine.labels[engine.folds[fold][0]]
    strata = np.unique(task_of(labels).strata(labels), return_inverse=True)[1]
    classes = held_out.facts[fold]["classes"]
    groups = held_out_groups(strata, take(engine.records, train))
    subsets = growing_subsets(groups, strata, seed)
    try:
        [fewer] = engine.on_folds([(train[rows], test) for rows in subsets[:-1]], node).scores([node])
    except SeqkernError:  # A quarter of the data may have one class, or too few frames.
        return {}
    curve = np.split(widened(fewer.scores, fewer.classes, classes), len(subsets) - 1)
    whole = held_out.scores[held_out.folds == fold + 1][:, np.isin(held_out.classes, classes)]
    return {"curve": [*curve, whole], "sizes": [len(np.unique(groups[rows])) for rows in subsets]}
