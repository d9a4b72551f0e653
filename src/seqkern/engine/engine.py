"""The one loop that fits steps on folds. The command, Python, the workflow, searches and calibration all use it."""

import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from copy import copy
from dataclasses import dataclass, field, replace
from itertools import groupby
from typing import Any, Protocol, Self, TypeAlias, runtime_checkable

import numpy as np
from sklearn.base import is_classifier
from sklearn.pipeline import Pipeline

from seqkern.core.base import strata_for
from seqkern.core.errors import SeqkernError
from seqkern.core.folds import Fold, inner_folds
from seqkern.core.messages import doing
from seqkern.core.records import Array, Utterance, anonymous, identified, take
from seqkern.corpus.corpus import Corpus
from seqkern.corpus.duplicates import fold_ties
from seqkern.engine.nodes import INNER_FOLDS, Node, Stage
from seqkern.engine.outcomes import Explanation, HeldOut, Outcome, ScoreTable
from seqkern.features.base_front_end import BaseFrontEnd
from seqkern.io.store import Store, pack_records, unpack_records
from seqkern.methods.adapters import notes_of, scores_of
from seqkern.methods.steps import build_step

# Seconds spent so far, by stage. `once` is for the steps that all folds share.
Seconds: TypeAlias = dict[str, float]
# Told of each node and fold before the work on it.
_Starting: TypeAlias = Callable[[Node, int], object]
# With this many training sequences, one inner fold is enough.
_MANY = 2500


@runtime_checkable
class ClosedForm(Protocol):
    """A last step that gives its held-out scores, and explains itself, without being fitted again."""

    def fit_and_study(self, X: Any, y: Any, test: Any) -> dict[str, Any]: ...


@runtime_checkable
class Resumable(Protocol):
    """A step that can go on from where a fit with fewer iterations ended."""

    max_iter: int

    def fit(self, X: Any, y: Any) -> Any: ...

    def continue_fit(self, X: Any, y: Any) -> Any: ...


@dataclass
class Output:
    """What a node made of a fold's two sides. For a shared node, `train` is the whole corpus.

    `rows` gives the corpus's row behind each record of `train`. A degraded copy repeats its original's.
    """

    train: list[Utterance]
    rows: Array
    test: list[Utterance]
    seconds: Seconds
    notes: list[str] = field(default_factory=list)
    estimator: Any = None
    outcome: Outcome | None = None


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
        trained = np.unique(np.concatenate([train for train, _ in folds])) if folds else slice(None)
        self._context: dict[str, Any] = {
            "sample_rate": sample_rate,
            "random_state": seed,
            "targets": labels[trained],
        }
        self._held: dict[tuple[str, int | None], Output] = {}
        self._resumable: dict[str, Any] = {}
        self._is_one_split = len(self.folds) == 1
        self._own_front_ends: dict[tuple[str, int], bool] = {}

    @classmethod
    def of(cls, corpus: Corpus, folds: Sequence[Fold], seed: int | None, cache: Cache | None = None) -> Self:
        records = corpus.utterances()
        for train, _ in folds if len(folds) == 1 else []:
            # The test side could otherwise change which training sequences are tied.
            for row, tie in zip(train, fold_ties(corpus.subset(train).table), strict=True):
                records[row] = replace(records[row], tie=tie)
        return cls(records, corpus.labels, folds, sample_rate=corpus.sample_rate, seed=seed, cache=cache)

    def run(
        self, nodes: Iterable[Node], shard: int = 0, n_shards: int = 1, starting: _Starting | None = None
    ) -> Iterator[tuple[Node, int, Output]]:
        """Each node's output on each fold of this shard, in an order that computes what they share only once."""
        for _, group in groupby(sorted(nodes, key=_order), key=lambda node: _order(node)[0]):
            family = list(group)
            for fold in range(shard, len(self.folds), n_shards):
                self._resumable = {}
                for node in family:
                    if not self.is_done(node, fold):
                        if starting:
                            starting(node, fold)
                        yield node, fold, self.output(node, fold)

    def outcomes(self, nodes: Sequence[Node], starting: _Starting | None = None) -> list[list[Outcome]]:
        """What each last node gave in each fold."""
        outcomes: dict[str, list[Any]] = {node.key: [] for node in nodes}
        for node, _, output in self.run({node.key: node for node in nodes}.values(), starting=starting):
            outcomes[node.key].append(output.outcome)
        return [outcomes[node.key] for node in nodes]

    def scores(self, nodes: Sequence[Node]) -> list[ScoreTable]:
        """The same as one table a node, for those that give scores."""
        return list(map(ScoreTable.of, self.outcomes(nodes)))

    def fit(self, node: Node) -> Pipeline:
        """The steps up to `node`, fitted on every record. Only an engine without a cache still holds them all."""
        self.folds.append((np.arange(len(self.records)), np.arange(0)))
        return self.pipeline(node, len(self.folds) - 1)

    def pipeline(self, node: Node, fold: int) -> Pipeline:
        """The same, fitted on a fold's training side."""
        self._resumable = {}
        steps = [(n.step.name, self.output(n, fold).estimator) for n in node.lineage]
        return Pipeline([step for step, each in zip(steps, node.lineage, strict=True) if not each.only_fits])

    def on_folds(self, folds: Sequence[Fold], node: Node, within: int | None = None) -> "Engine":
        """An engine for other folds, which stores nothing, and starts from what the node's folds here share.

        For folds `within` one fold's training side, it starts from no more than that side.
        """
        other = copy(self)
        other.folds, other.cache, other._held = list(folds), None, {}
        other._is_one_split, other._own_front_ends = False, {}
        for shared in [each for each in node.lineage if not each.per_fold][-1:]:
            whole = self._whole(shared) if within is None else self.output(shared, within)
            other._held[shared.key, None] = replace(whole, train=anonymous(whole.train), test=[])
        return other

    def output(self, node: Node | None, fold: int) -> Output:
        """A node's output for the two sides of a fold. None stands for the corpus itself."""
        if node and node.per_fold:
            return self._hold(node, fold, lambda: self._fold_output(node, fold))
        whole, (train_rows, test_rows) = self._whole(node), self.folds[fold]
        if node and self._needs_own_front_end(node.lineage[0], whole, fold):
            return self._hold(node, fold, lambda: self._fit_step(node, fold))
        trained = np.flatnonzero(np.isin(whole.rows, train_rows))
        # Rows are in order, each before its copies.
        sides = [take(whole.train, trained), take(whole.train, whole.rows.searchsorted(test_rows))]
        if node and node.has_columns:
            sides = [[replace(record, data=record.data[trained]) for record in side] for side in sides]
        rows = whole.rows[trained]
        return replace(whole, train=identified(sides[0], take(self.records, rows)), rows=rows, test=sides[1])

    def shared_part(self, node: Node, part: int) -> Output:
        """A shared node's output for one part of the sequences."""
        if stored := self._load(node, part):
            return self._restored(stored, [], anonymous)
        source, n_parts = self._whole(node.parent), self.part_count(node)
        places, started = np.array_split(np.arange(len(source.train)), n_parts)[part], time.perf_counter()
        with doing(node.step.name):
            estimator = build_step(node.step, self._context).fit(source.train)
            made, origins = self._transformed(node, estimator, take(source.train, places))
        seconds = {"once": source.seconds["once"] / n_parts + time.perf_counter() - started}
        output = Output(
            made, source.rows[places][origins], [], seconds, [*source.notes, *notes_of(estimator)], estimator
        )
        # A front end keeps each recording's features, so only another job needs them in one piece.
        if not isinstance(estimator, BaseFrontEnd) or (self.cache and self.cache.stage):
            self._save(node, part, output)
        return output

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
            return Output(anonymous(self.records), np.arange(len(self.records)), [], {"once": 0.0})

        def join() -> Output:
            parts = [self.shared_part(node, part) for part in range(self.part_count(node))]
            return replace(
                parts[0],
                train=[record for part in parts for record in part.train],
                rows=np.concatenate([part.rows for part in parts]),
                seconds={"once": sum(part.seconds["once"] for part in parts)},
            )

        return self._hold(node, None, join)

    def _transformed(self, node: Node, estimator: Any, X: list[Utterance]) -> tuple[list[Utterance], Array]:
        """Training records through a step, and the place in `X` that each output came from."""
        if X and isinstance(estimator, BaseFrontEnd):
            return estimator.transform_with_copies(
                X, self.cache.features if self.cache and node.keyed else None
            )
        return estimator.transform(X) if X else [], np.arange(len(X))

    def _needs_own_front_end(self, first: Node, whole: Output, fold: int) -> bool:
        """Whether the fold's training side alone would have been analysed otherwise than all the data was."""
        shared, train_rows = whole.train[0].framing.front_end, self.folds[fold][0]
        if not isinstance(shared, BaseFrontEnd) or len(train_rows) == len(self.records):
            return False
        if not (self._is_one_split or shared.chooses_band):
            return False
        # Choosing a band decodes recordings, and every method that shares the front end asks.
        if (first.key, fold) not in self._own_front_ends:
            own = build_step(first.step, self._context).fit(take(self.records, train_rows))
            self._own_front_ends[first.key, fold] = isinstance(own, BaseFrontEnd) and (
                own.band_ != shared.band_ or (self._is_one_split and own.copy_every_ != shared.copy_every_)
            )
        return self._own_front_ends[first.key, fold]

    def _hold(self, node: Node, fold: int | None, make: Callable[[], Output]) -> Output:
        """The output from memory, or from `make` once everything that doesn't lead to it has been let go."""
        if (node.key, fold) not in self._held:
            needed = {(each.key, part) for each in node.lineage for part in (fold, None)}
            self._held = {key: output for key, output in self._held.items() if key in needed}
            output = make()
            self._held[node.key, fold] = output
        return self._held[node.key, fold]

    def _fold_output(self, node: Node, fold: int) -> Output:
        if stored := self._load(node, fold):
            return self._restored(stored, self.folds[fold][1], list)
        made = self._quantise(node, fold) if node.stage == "quantise" else self._fit_step(node, fold)
        self._save(node, fold, made)
        return made

    def _fit_step(self, node: Node, fold: int) -> Output:
        source = self.output(node.parent, fold)
        with doing(node.step.name):
            return self._step_output(node, fold, source)

    def _step_output(self, node: Node, fold: int, source: Output) -> Output:
        y, started, found = self.labels[source.rows], time.perf_counter(), {}
        estimator = build_step(node.step, self._context, classifies=node.stage == "train")
        if node.n_inner and isinstance(estimator, ClosedForm):
            found = estimator.fit_and_study(source.train, y, source.test)
        else:
            estimator = self._resumed(node, estimator, source.train, y)
        made = Output([], source.rows, [], {}, [*source.notes, *notes_of(estimator)], estimator)
        if node.stage != "train":
            if not node.only_fits:
                made.train, origins = self._transformed(node, estimator, source.train)
                made.rows = source.rows[origins]
                made.test = estimator.transform(source.test) if source.test else []
            return replace(made, seconds=_spent(source.seconds, node, started))
        outputs: Any = scores_of(estimator, source.test) if source.test else []
        example = source.train[0]
        made.seconds = _spent(source.seconds, node, started)
        classes = np.unique(y) if is_classifier(estimator) else None
        if inner := found.pop("inner", None):
            held_out: HeldOut | None = HeldOut(source.rows[inner["rows"]], inner["scores"], classes)
        else:
            held_out = self._held_out(node, fold, estimator) if node.n_inner else None
        made.outcome = Outcome(
            rows=self.folds[fold][1],
            outputs=outputs,
            classes=classes,
            n_folds=len(self.folds),
            chosen=choices_of(estimator),
            dimension=len(example.data) if example.kind == "vector" else None,
            seconds=made.seconds,
            notes=made.notes,
            held_out=held_out,
            explanation=Explanation(**found),
        )
        return made

    def _held_out(self, node: Node, fold: int, last_step: Any) -> HeldOut | None:
        """Scores of a fold's training rows, from every step that learns, fitted again on the other rows."""
        rows = self.folds[fold][0]
        strata = strata_for(last_step, self.labels[rows])
        parts = inner_folds(
            strata, take(self.records, rows), max(node.n_inner, INNER_FOLDS), self._context["random_state"]
        )
        if not parts:
            return None
        chosen = parts[: node.n_inner if len(rows) < _MANY else 1]
        inner = self.on_folds([(rows[train], rows[test]) for train, test in chosen], node, fold)
        try:
            [table] = inner.scores([node.with_inner_folds(0)])
        except SeqkernError:  # What can be fitted on all the rows may need more than a part has.
            return None
        return HeldOut(table.rows, table.scores, table.classes)

    def _quantise(self, node: Node, fold: int) -> Output:
        fitted = self.output(node.parent, fold)
        source, started = self.output(node.parent and node.parent.parent, fold), time.perf_counter()
        wanted = build_step(node.step, self._context)
        codebook = copy(fitted.estimator).set_params(
            **{name: getattr(wanted, name) for name in node.step.after_fit}
        )
        train, test = codebook.transform(source.train), codebook.transform(source.test) if source.test else []
        return Output(train, source.rows, test, _spent(fitted.seconds, node, started), fitted.notes, codebook)

    def _resumed(self, node: Node, estimator: Any, X: list[Utterance], y: Array) -> Any:
        """Fit, or go on from an estimator of this fold that differs only by fewer iterations."""
        step = node.step
        if "max_iter" not in step.params or not isinstance(estimator, Resumable):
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

    def _save(self, node: Node, part: int, made: Output) -> None:
        if self.cache and node.stored:
            sides = {"train": pack_records(made.train), "test": pack_records(made.test)}
            self.cache.nodes.save(
                self._name(node, part), vars(made) | sides | ({} if node.only_fits else {"estimator": None})
            )

    def _restored(
        self, stored: dict[str, Any], test_rows: Any, mask: Callable[[Any], list[Utterance]]
    ) -> Output:
        """A stored output, back in the corpus's records. Those of its training side go through `mask` first."""
        train = unpack_records(stored["train"], mask(take(self.records, stored["rows"])))
        test = unpack_records(stored["test"], anonymous(take(self.records, test_rows)))
        return replace(Output(**stored), train=train, test=test)


def _order(node: Node) -> tuple[list[str], list[str], Any]:
    """Nodes with the same ancestors lie together, those with the fewest iterations first."""
    *ancestors, _ = node.lineage
    shared, own = ([each.key for each in ancestors if each.per_fold == side] for side in (False, True))
    return shared, own, node.step.params.get("max_iter") or 0


def _spent(before: Seconds, node: Node, started: float) -> Seconds:
    stage = node.stage or "other"
    return before | {stage: before.get(stage, 0.0) + time.perf_counter() - started}


def choices_of(fitted: Any) -> dict[str, Any]:
    """The settings that a step chose while it was fitted. Only those that choose any have a `chosen_`."""
    return dict(vars(fitted).get("chosen_", {}))
