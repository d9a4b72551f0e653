"""The one loop that fits steps on folds. The command, Python, the workflow, searches and calibration all use it."""

import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from copy import copy
from dataclasses import dataclass, replace
from itertools import groupby
from typing import Any, TypeAlias

import numpy as np
from sklearn.pipeline import Pipeline

from seqkern.core.folds import Fold
from seqkern.core.records import Array, Utterance, anonymous, identified, take
from seqkern.engine.nodes import Node, Stage
from seqkern.evaluation.score_table import ScoreTable
from seqkern.features.base import BaseFrontEnd
from seqkern.io.packing import pack_records, unpack_records
from seqkern.io.store import Store
from seqkern.methods.building import build_step
from seqkern.methods.foreign import class_scores

# Seconds spent so far, by stage. `once` is for the steps that all folds share.
Seconds: TypeAlias = dict[str, float]


@dataclass
class Output:
    """What a node made of a fold's two sides. For a shared node, `train` is the whole corpus."""

    train: list[Utterance]
    test: list[Utterance]
    seconds: Seconds
    estimator: Any = None
    outcome: dict[str, Any] | None = None


@dataclass(frozen=True)
class Cache:
    """Where an engine keeps results.

    Attributes:
        corpus_key: What the results of this corpus are stored under.
        nodes, features: The stores for nodes' results, and for each recording's features.
        n_parts: Into how many parts the sequences are cut for a shared node.
        stage: If given, results of the other stages must be in the store already.
    """

    corpus_key: str
    nodes: Store
    features: Store
    n_parts: int = 1
    stage: Stage | None = None


class Engine:
    """Runs nodes on the `folds` of labelled records.

    Shared nodes see no label, speaker or onset, and neither does any step see those of a fold's test side. In
    memory it holds only the outputs that lead to the node in hand.
    """

    def __init__(
        self,
        records: list[Utterance],
        labels: Array,
        folds: Sequence[Fold],
        *,
        sample_rate: int | None,
        seed: int | None,
        cache: Cache | None = None,
    ) -> None:
        self.records, self.labels, self.folds, self.cache = records, labels, list(folds), cache
        self._context = {"sample_rate": sample_rate, "random_state": seed}
        self._held: dict[tuple[str, int | None], Output] = {}
        self._resumable: dict[str, Any] = {}

    def run(
        self, nodes: Iterable[Node], shard: int = 0, n_shards: int = 1
    ) -> Iterator[tuple[Node, int, Output]]:
        """Each node's output on each fold of this shard, in an order that computes what they share only once."""
        for _, group in groupby(sorted(nodes, key=_order), key=lambda node: _order(node)[0]):
            family = list(group)
            for fold in range(shard, len(self.folds), n_shards):
                self._resumable = {}
                for node in family:
                    if not self.is_done(node, fold):
                        yield node, fold, self.output(node, fold)

    def scores(
        self, nodes: Sequence[Node], progress: Callable[[Node, int], object] | None = None
    ) -> list[ScoreTable]:
        """The held-out scores of each classifier's node."""
        outcomes: dict[str, list[Any]] = {node.key: [] for node in nodes}
        for node, fold, output in self.run({node.key: node for node in nodes}.values()):
            outcomes[node.key].append((output.outcome or {}) | {"seconds": output.seconds})
            if progress:
                progress(node, fold)
        return [ScoreTable.of(outcomes[node.key]) for node in nodes]

    def fit(self, node: Node) -> Pipeline:
        """The steps up to `node`, fitted on every record. Only an engine without a cache still holds them all."""
        self.folds.append((np.arange(len(self.records)), np.arange(0)))
        self._resumable = {}
        steps = [(n.step.name, self.output(n, len(self.folds) - 1).estimator) for n in node.lineage]
        return Pipeline([step for step, each in zip(steps, node.lineage, strict=True) if not each.only_fits])

    def output(self, node: Node | None, fold: int) -> Output:
        """A node's output for the two sides of a fold. None stands for the corpus itself."""
        if node and node.per_fold:
            return self._hold(node, fold, lambda: self._fold_output(node, fold))
        whole, (train, test) = self._whole(node), self.folds[fold]
        sides = [take(whole.train, train), take(whole.train, test)]
        if node and node.has_columns:
            sides = [[replace(record, data=record.data[train]) for record in side] for side in sides]
        return replace(whole, train=identified(sides[0], take(self.records, train)), test=sides[1])

    def shared_part(self, node: Node, part: int) -> Output:
        """A shared node's output for one part of the sequences."""
        n_parts = self.part_count(node)
        rows = np.array_split(np.arange(len(self.records)), n_parts)[part]
        if stored := self._load(node, part):
            return Output(
                unpack_records(stored["output"], anonymous(take(self.records, rows))), [], stored["seconds"]
            )
        source = self._whole(node.parent)
        started = time.perf_counter()
        estimator = build_step(node.step, self._context).fit(source.train)
        # A front end keeps each recording's features, so only another job needs them in one piece.
        by_recording = self.cache and node.keyed and isinstance(estimator, BaseFrontEnd)
        extra = {"store": self.cache.features} if self.cache and by_recording else {}
        made = estimator.transform(take(source.train, rows), **extra) if len(rows) else []
        seconds = {"once": source.seconds["once"] / n_parts + time.perf_counter() - started}
        if not by_recording or (self.cache and self.cache.stage):
            self._save(node, part, lambda: {"output": pack_records(made), "seconds": seconds})
        return Output(made, [], seconds, estimator)

    def part_count(self, node: Node) -> int:
        """How many results a node has: one a fold, or one for each part of the sequences."""
        if node.per_fold:
            return len(self.folds)
        return self.cache.n_parts if self.cache and node.stored and not node.has_columns else 1

    def is_done(self, node: Node, part: int) -> bool:
        """Whether a job can take this result over from an earlier job, without even reading it."""
        return bool(self.cache and self.cache.stage and self.cache.nodes.adopt(self._name(node, part)))

    def _whole(self, node: Node | None) -> Output:
        if node is None:
            return Output(anonymous(self.records), [], {"once": 0.0})

        def join() -> Output:
            parts = [self.shared_part(node, part) for part in range(self.part_count(node))]
            seconds = {"once": sum(part.seconds["once"] for part in parts)}
            return Output(
                [record for part in parts for record in part.train], [], seconds, parts[0].estimator
            )

        return self._hold(node, None, join)

    def _hold(self, node: Node, fold: int | None, make: Callable[[], Output]) -> Output:
        """The output from memory, or from `make` once everything that doesn't lead to it has been let go."""
        if (node.key, fold) not in self._held:
            needed = {(each.key, fold if each.per_fold else None) for each in node.lineage}
            self._held = {key: output for key, output in self._held.items() if key in needed}
            output = make()
            self._held[node.key, fold] = output
        return self._held[node.key, fold]

    def _fold_output(self, node: Node, fold: int) -> Output:
        train_rows, test_rows = self.folds[fold]
        if stored := self._load(node, fold):
            made = Output([], [], stored["seconds"], stored.get("codebook"), stored.get("outcome"))
            if "train" in stored:
                made.train = unpack_records(stored["train"], take(self.records, train_rows))
                made.test = unpack_records(stored["test"], anonymous(take(self.records, test_rows)))
            return made
        made = self._quantise(node, fold) if node.stage == "quantise" else self._fit_step(node, fold)
        self._save(node, fold, lambda: _storable(node, made))
        return made

    def _fit_step(self, node: Node, fold: int) -> Output:
        source, (train_rows, test_rows) = self.output(node.parent, fold), self.folds[fold]
        y, started = self.labels[train_rows], time.perf_counter()
        estimator = self._fitted(node, source.train, y)
        made = Output([], [], {}, estimator)
        if node.stage != "train" and not node.only_fits:
            made.train, made.test = (
                estimator.transform(side) if side else [] for side in (source.train, source.test)
            )
        elif node.stage == "train" and source.test:
            made.outcome = _outcome(estimator, source, y) | {"rows": test_rows, "n_folds": len(self.folds)}
        return replace(made, seconds=_spent(source.seconds, node, started))

    def _quantise(self, node: Node, fold: int) -> Output:
        fitted = self.output(node.parent, fold)
        source, started = self.output(node.parent and node.parent.parent, fold), time.perf_counter()
        wanted = build_step(node.step, self._context)
        codebook = copy(fitted.estimator).set_params(
            **{name: getattr(wanted, name) for name in node.step.after_fit}
        )
        train, test = codebook.transform(source.train), codebook.transform(source.test) if source.test else []
        return Output(train, test, _spent(fitted.seconds, node, started), codebook)

    def _fitted(self, node: Node, X: list[Utterance], y: Array) -> Any:
        """Fit, or go on from an estimator of this fold that differs only by fewer iterations."""
        step = node.step
        estimator = build_step(step, self._context, classifies=node.stage == "train")
        if not hasattr(estimator, "continue_fit") or "max_iter" not in step.params:
            return estimator.fit(X, y)
        kind = repr(
            [node.parent and node.parent.key, step.use, sorted((step.params | {"max_iter": 0}).items())]
        )
        earlier = self._resumable.get(kind)
        if earlier is not None and earlier.max_iter < estimator.max_iter:
            return earlier.set_params(max_iter=estimator.max_iter).continue_fit(X, y)
        self._resumable[kind] = estimator
        return estimator.fit(X, y)

    def _name(self, node: Node, part: int) -> str:
        return node.part_name(self.cache.corpus_key if self.cache else "", part, self.part_count(node))

    def _load(self, node: Node, part: int) -> Any:
        if not self.cache or not node.stored:
            return None
        stored = self.cache.nodes.load(self._name(node, part))
        return stored if self.cache.stage in (None, node.stage) else node.required(stored)

    def _save(self, node: Node, part: int, result: Callable[[], dict[str, Any]]) -> None:
        if self.cache and node.stored:
            self.cache.nodes.save(self._name(node, part), result())


def _order(node: Node) -> tuple[list[str], list[str], Any]:
    """Nodes with the same ancestors lie together, those with the fewest iterations first."""
    *ancestors, _ = node.lineage
    shared, own = ([each.key for each in ancestors if each.per_fold == side] for side in (False, True))
    return shared, own, node.step.params.get("max_iter") or 0


def _spent(before: Seconds, node: Node, started: float) -> Seconds:
    stage = node.stage or "other"
    return before | {stage: before.get(stage, 0.0) + time.perf_counter() - started}


def _outcome(classifier: Any, source: Output, y: Array) -> dict[str, Any]:
    """The test side's scores, and what training chose."""
    classes, example = np.unique(y), source.train[0]
    chosen = dict(getattr(classifier, "chosen_", {}))
    if hasattr(classifier, "components_kept_"):
        chosen["components kept"] = dict(zip(map(str, classes), classifier.components_kept_, strict=True))
    dimension = len(example.data) if example.kind == "vector" else None
    return {
        "classes": classes,
        "scores": class_scores(classifier, source.test),
        "chosen": chosen,
        "dimension": dimension,
    }


def _storable(node: Node, made: Output) -> dict[str, Any]:
    if node.stage == "train":
        return {"outcome": made.outcome, "seconds": made.seconds}
    if node.only_fits:
        return {"codebook": made.estimator, "seconds": made.seconds}
    return {"train": pack_records(made.train), "test": pack_records(made.test), "seconds": made.seconds}
