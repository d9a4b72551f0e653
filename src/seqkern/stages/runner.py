"""Computes nodes and keeps their results under the corpus's digest and the node's key."""

import math
import time
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np

from seqkern import storage
from seqkern.corpora.corpus import Corpus
from seqkern.errors import SeqkernError
from seqkern.evaluation.folds import make_folds
from seqkern.planning.nodes import Node
from seqkern.protocol import Protocol
from seqkern.sequences import Array, Sequences, Utterance, anonymous, take
from seqkern.splits import Fold
from seqkern.stages.packing import pack, unpack

STEPS = Path("results/cache/steps")

# Seconds spent so far, by stage. `once` is for the steps that all folds share.
Seconds = dict[str, float]


class Runner:
    """A node's result comes from the cache, or is computed, with any ancestor that is missing.

    A node that all folds share has one part for each shard of the corpus; any other has one a fold.
    """

    def __init__(self, spec: dict[str, Any]) -> None:
        self.corpus = Corpus.load(Path(spec["corpus"]))
        self.digest = self.corpus.digest  # Hashes the whole table, so it is taken once.
        self.nodes = {key: Node(**node) for key, node in spec["nodes"].items()}
        self.labels = np.array(self.corpus.table["label"].tolist())
        self._shards = np.array_split(np.arange(len(self.labels)), spec["parts"])
        self._folds: dict[Protocol, list[Fold]] = {}
        self._latest_shared: tuple[str, list[Utterance], Seconds] | None = None
        self._latest_fold: tuple[Protocol | None, int] | None = None
        self._fold_memory: dict[str, Any] = {}

    @cached_property
    def records(self) -> list[Utterance]:
        return self.corpus.utterances()

    def folds(self, protocol: Protocol) -> list[Fold]:
        if protocol not in self._folds:
            self._folds[protocol] = make_folds(self.corpus.table, protocol)
        return self._folds[protocol]

    def part_count(self, node: Node) -> int:
        if node.protocol:
            return len(self.folds(node.protocol))
        return 1 if _has_columns(node) else len(self._shards)

    def file(self, node: Node, part: int) -> Path:
        name = f"fold-{part}" if node.protocol else f"part-{part}-of-{self.part_count(node)}"
        return STEPS / self.digest[:16] / node.key / f"{name}.zip"

    def result(self, node: Node, part: int) -> dict[str, Any]:
        path = self.file(node, part)
        if path.exists():
            try:
                return storage.load(path, limit=math.inf)
            except SeqkernError as error:
                print(f"{error} Computing it again.")
        record = self._run_fold(node, node.protocol, part) if node.protocol else self._run_shared(node, part)
        storage.save(record, path)
        return record

    def sides(self, key: str | None, protocol: Protocol, fold: int) -> tuple[Sequences, Sequences, Seconds]:
        """A node's output for the training and the test side of a fold. Key None is the corpus itself."""
        train, test = self.folds(protocol)[fold]
        node = self.nodes[key] if key else None
        if node and node.protocol:
            record = self.result(node, fold)
            seconds = record["seconds"]
            X = unpack(record["output"], take(self.records, [*train, *test]))
        else:
            whole, seconds = self._whole(node)
            X = take(whole, [*train, *test])
            if node and _has_columns(node):
                X = [replace(item, data=item.data[train]) for item in X]
        return X[: len(train)], anonymous(X[len(train) :]), seconds

    def _whole(self, node: Node | None) -> tuple[list[Utterance], Seconds]:
        if node is None:
            return self.records, {"once": 0.0}
        if not self._latest_shared or self._latest_shared[0] != node.key:
            X, seconds = [], 0.0
            for part in range(self.part_count(node)):
                record = self.result(node, part)
                X += unpack(record["output"], take(self.records, self._rows(node, part)))
                seconds += record["seconds"]["once"]
            self._latest_shared = node.key, X, {"once": seconds}
        return self._latest_shared[1:]

    def _rows(self, node: Node, part: int) -> Array:
        return np.arange(len(self.labels)) if _has_columns(node) else self._shards[part]

    def _run_shared(self, node: Node, part: int) -> dict[str, Any]:
        from seqkern.methods.building import run_stateless

        whole, before = self._whole(self.nodes[node.parent] if node.parent else None)
        X = anonymous(take(whole, self._rows(node, part)))
        started = time.perf_counter()
        output = run_stateless(node.steps, X, {"sample_rate": self.corpus.sample_rate}) if X else []
        spent = time.perf_counter() - started
        inherited = before["once"] / self.part_count(node)
        return {"output": pack(output), "seconds": {"once": inherited + spent, node.stage: spent}}

    def _run_fold(self, node: Node, protocol: Protocol, fold: int) -> dict[str, Any]:
        from seqkern.evaluation.outcomes import fold_outcome
        from seqkern.methods.building import build_step

        if self._latest_fold != (protocol, fold):
            self._latest_fold, self._fold_memory = (protocol, fold), {}
        source = self.nodes[node.parent or node.key].parent if node.stage == "quantise" else node.parent
        train, test, seconds = self.sides(source, protocol, fold)
        train_rows, test_rows = self.folds(protocol)[fold]
        y = self.labels[train_rows]
        context = {"sample_rate": self.corpus.sample_rate, "random_state": protocol.seed}
        *leading, last = node.steps
        estimators = [build_step(step, context) for step in leading]
        final = build_step(last, context, classifies=node.stage == "train")
        record: dict[str, Any]
        started = time.perf_counter()

        if node.stage == "quantise":
            codebook = self.result(self.nodes[node.parent or node.key], fold)
            seconds, started = codebook["seconds"], time.perf_counter()
            codebook["steps"][-1].set_params(**{name: getattr(final, name) for name in last.after_fit})
            X = [*train, *test]
            for fitted in codebook["steps"]:
                X = fitted.transform(X)
            record = {"output": pack(X)}
        else:
            for estimator in estimators:
                train, test = estimator.fit_transform(train, y), estimator.transform(test)
            final = self._fit(node, final, train, y)
            if node.stage == "codebook":
                record = {"steps": [*estimators, final]}
            elif node.stage == "train":
                record = fold_outcome(final, train, y, test, test_rows) | {"n_folds": self.part_count(node)}
            else:
                record = {"output": pack(final.transform([*train, *test]))}
        spent = seconds.get(node.stage, 0.0) + time.perf_counter() - started
        return record | {"seconds": seconds | {node.stage: spent}}

    def _fit(self, node: Node, estimator: Any, X: Sequences, y: Array) -> Any:
        """Fit, or go on from an estimator of this fold that differs only by fewer iterations."""
        *leading, last = node.steps
        if not hasattr(estimator, "continue_fit") or "max_iter" not in last.params:
            return estimator.fit(X, y)
        kind = repr([node.parent, leading, last.use, sorted((last.params | {"max_iter": 0}).items())])
        earlier = self._fold_memory.get(kind)
        if earlier is not None and earlier.max_iter < estimator.max_iter:
            return earlier.set_params(max_iter=estimator.max_iter).continue_fit(X, y)
        self._fold_memory[kind] = estimator
        return estimator.fit(X, y)


def _has_columns(node: Node) -> bool:
    return node.protocol is None and node.steps[-1].learns == "columns"
