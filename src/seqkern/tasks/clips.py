"""What the tasks share that give each sequence one answer: a head that turns its scores into that answer."""

from abc import abstractmethod
from collections.abc import Callable, Iterator
from dataclasses import replace
from typing import Any, ClassVar

import numpy as np
import pandas as pd

from seqkern.core.errors import blaming
from seqkern.core.parameters import check_parameters
from seqkern.core.records import Array, records_of, take
from seqkern.corpus.corpus import Corpus
from seqkern.corpus.groups import cohort_rows, pool_names
from seqkern.corpus.in_memory import make_corpus
from seqkern.engine.nodes import INNER_FOLDS
from seqkern.engine.outcomes import HeldOut, Outcome, all_classes, widened
from seqkern.features.base_front_end import BaseFrontEnd
from seqkern.io.inputs import is_path
from seqkern.io.tables.columns import is_dataframe
from seqkern.methods.catalogue import DeclaredStep, Step
from seqkern.methods.steps import build_step, declare
from seqkern.metrics.comparisons import by_target
from seqkern.models.descriptions import held_out_protocol
from seqkern.models.familiarity import Doubt
from seqkern.models.heads import Assessment, Head, Pools, pooling_notes, unfamiliar_notes
from seqkern.models.model import ClipModel, FittedSteps
from seqkern.tasks.task import Answers, Data, Run, Task

# A batch ends at whichever comes first, so that memory doesn't grow with the number of files.
_BATCH_SEQUENCES = 500
_BATCH_FRAMES = 200_000
_FRAMES_A_SECOND = 100
# A few sequences of any corpus lie at its edge, which is not worth a note.
_USUALLY_DOUBTED = 0.05
_COUNTED_WRONG = "no answer, which counts as wrong"


class ClipTask(Task):
    """Subclasses say how a `head` is learned, and what `lines` its answers make.

    Attributes:
        measures: The scores that a ranking shows, with their titles.
        meaning: What a reader needs to know of those.
    """

    measures: ClassVar[dict[str, str]]
    meaning: ClassVar[str]
    n_inner = INNER_FOLDS

    @abstractmethod
    def head(self, held_out: HeldOut, targets: Array, speakers: Array, corpus: Corpus) -> Head:
        """From held-out scores of training rows, with those rows' `targets` and `speakers`."""

    @abstractmethod
    def lines(
        self, head: Any, made: Assessment, places: pd.DataFrame, targets: Array, pools: Pools
    ) -> Answers:
        """`made` and `places` have a row for each of the `pools`, and `targets` one for each sequence."""

    @abstractmethod
    def losses(self, lines: pd.DataFrame) -> Array:
        """How much worse than usual each line is."""

    def further_scores(self, answers: Answers, corpus: Corpus, model: Any = None) -> dict[str, Any]:
        """What a summary has at its end, where the options or the model call for more."""
        answered = 100.0 * answers.table["predicted"].notna()
        return {} if self.options.reject is None else {"answered": round(answered.mean(), 2)}

    def judged(self, lines: pd.DataFrame) -> pd.DataFrame:
        """Unless the caller asked to leave strange rows out, one with no answer counts, as wrong."""
        return lines if self.options.reject is None else lines[lines["predicted"].notna()]

    def read_for(self, model: ClipModel, data: Data) -> Corpus:
        if not (is_path(data.X) or is_dataframe(data.X) or isinstance(data.X, Corpus)):
            pairs = zip(model.records(data.X, data.sample_rate), records_of(data.X), strict=True)
            data = data._replace(
                X=[replace(new, speaker=old.speaker) for new, old in pairs], sample_rate=None
            )
        return super().read_for(model, data)

    def companion(self, chain: list[DeclaredStep]) -> list[DeclaredStep] | None:
        if len(chain) > 1 and isinstance(build_step(chain[0].step), BaseFrontEnd):
            return [chain[0], *declare([Step(name="doubt", use=f"{Doubt.__module__}:{Doubt.__name__}")])]
        return None

    def fit(self, model: ClipModel, corpus: Corpus, targets: Array, classes: Array | None) -> FittedSteps:
        """Fit the model's steps and its head, and record its held-out scores."""
        records = corpus.utterances()
        fitted = model._fit_steps(corpus, records, targets)
        held_out = _with_columns(fitted.held_out, classes, targets)
        model.head_ = self._head(held_out, targets, corpus)
        model.about_ |= {"scores": [], "protocol": ""}
        if len(held_out.rows):
            made = Assessment.of(held_out.scores)
            lines = self.answers(model.head_, made, corpus, held_out.rows, targets).table
            last, units = model.pipeline_[-1], (corpus.unit, "recording")
            strata = np.zeros(len(targets)) if classes is None else targets
            model.about_["scores"] = [self.scores(part) | target for target, part in by_target(lines)]
            model.about_["protocol"] = held_out_protocol(records, strata, last, len(held_out.rows), units)
        return fitted

    def held_out_answers(self, corpus: Corpus, run: Run) -> Answers:
        targets, classes, grouped = corpus.labels, all_classes(run.outcomes), self.grouped(corpus)
        trusts = [doubt.outputs for doubt in run.companions] if run.companions else [None] * len(run.outcomes)
        parts, every = [], []
        for number, (fold, trust) in enumerate(zip(run.outcomes, trusts, strict=True), 1):
            head = self._head(_with_columns(fold.held_out, classes, targets), targets, corpus)
            every.append(Assessment.of(widened(fold.outputs, fold.classes, classes), trust))
            parts.append(self.answers(head, every[-1], grouped, fold.rows, targets, number))
        made, rows = Assessment.joined(every), np.concatenate([fold.rows for fold in run.outcomes])
        is_notable = head.withholds or made.unfamiliar.mean() > _USUALLY_DOUBTED
        return Answers(
            pd.concat([part.table for part in parts], ignore_index=True),
            pd.concat([part.probabilities for part in parts], ignore_index=True),
            notes=self._doubt_notes(head, made, grouped, rows) if is_notable else [],
        )

    def plain_answers(self, corpus: Corpus, outcomes: list[Outcome]) -> Answers:
        """For scores that are on another scale than those that heads were learned from: no threshold, and no doubt."""
        plain = type(self)(replace(self.options, sensitivity=None))
        return plain.held_out_answers(corpus, Run([replace(fold, held_out=None) for fold in outcomes]))

    def model_answers(self, model: ClipModel, corpus: Corpus) -> Answers:
        made = Assessment.joined([part for _, part in assessments(model, corpus)])
        grouped, rows = self.grouped(corpus), np.arange(len(corpus))
        found = self.answers(model.head_, made, grouped, rows, corpus.labels)
        return replace(found, notes=self._doubt_notes(model.head_, made, grouped, rows))

    def answers(
        self,
        head: Head,
        made: Assessment,
        corpus: Corpus,
        rows: Array,
        targets: Array,
        fold: int | None = None,
    ) -> Answers:
        """The one way from a model's scores for some `rows` to the lines that are judged."""
        pools = Pools.of(names := pool_names(corpus, self.options.per)[rows])
        made = made.pooled(pools, self.options.reject, head.withholds)
        speakers = corpus.table["speaker"].to_numpy()[rows]
        places = pd.DataFrame({"name": names[pools.firsts], "speaker": speakers[pools.firsts]}, dtype=object)
        found = self.lines(head, made, places, targets[rows], pools)
        if fold:
            found.table.insert(found.table.columns.get_loc("predicted") + 1, "fold", fold)
        if self.options.per:
            found.table["n_sequences"] = np.resize(pools.sizes, len(found.table))
        return found

    def _doubt_notes(self, head: Head, made: Assessment, corpus: Corpus, rows: Array) -> list[str]:
        per, reject = self.options.per, self.options.reject
        pooled = made.pooled(Pools.of(pool_names(corpus, per)[rows]), reject, head.withholds)
        consequence = _COUNTED_WRONG if head.withholds else head.unfamiliar_gets
        return pooling_notes(made, per) + unfamiliar_notes(
            pooled.unfamiliar.sum(), len(pooled.trust), consequence if reject is None else "no answer"
        )

    def _head(self, held_out: HeldOut, targets: Array, corpus: Corpus) -> Head:
        return self.head(
            held_out, targets[held_out.rows], corpus.table["speaker"].to_numpy()[held_out.rows], corpus
        )


def training_corpus(model: ClipModel, X: Any) -> Corpus:
    check_parameters(model)
    return X if isinstance(X, Corpus) else make_corpus(X, sample_rate=model.sample_rate)


def in_batches(
    corpus: Corpus, use: Callable[[Corpus], Any], cohorts: list[Array] | None = None
) -> Iterator[tuple[Array, Any]]:
    """The rows of each batch, and what `use` makes of them. No batch parts one of the `cohorts`."""
    if corpus.table["item"].notna().any():  # or each batch would read the whole of its file again
        corpus = replace(corpus, records=corpus.sequences())
    frames = corpus.table["duration"].to_numpy() * (_FRAMES_A_SECOND if corpus.sample_rate else 1)
    cost = np.maximum(frames / _BATCH_FRAMES, 1 / _BATCH_SEQUENCES)
    cohorts = cohorts or list(np.arange(len(corpus))[:, None])
    numbers = np.cumsum([cost[rows].sum() for rows in cohorts]) // 1
    for number in np.unique(numbers):
        rows = np.concatenate(take(cohorts, np.flatnonzero(numbers == number)))
        with blaming(f"{corpus.title}, from {corpus.table['name'].iloc[rows[0]]} on"):
            made = use(corpus.subset(rows))
        yield rows, made


def assessments(model: ClipModel, corpus: Corpus) -> Iterator[tuple[pd.DataFrame, Assessment]]:
    """Rows of the corpus in their order, with what the model makes of them."""
    if not model.adapt:
        yield from ((corpus.table.iloc[rows], made) for rows, made in in_batches(corpus, model.assess))
        return
    # A cohort's rows may lie anywhere, so nothing can be given before the last.
    rows, parts = zip(*in_batches(corpus, model.assess, cohort_rows(corpus, model.adapt)), strict=True)
    yield corpus.table, Assessment.joined(parts)[np.concatenate(rows).argsort()]


def _with_columns(held_out: HeldOut | None, classes: Array | None, targets: Array) -> HeldOut:
    """Held-out scores, which may be none, with a column for each class or target."""
    if held_out is None:
        return HeldOut(
            np.arange(0), np.empty((0, targets.shape[1] if classes is None else len(classes))), classes
        )
    return HeldOut(held_out.rows, widened(held_out.scores.astype(float), held_out.classes, classes), classes)
