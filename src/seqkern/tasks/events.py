"""Timed events in long recordings."""

from collections import Counter
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import is_classifier

from seqkern.core.errors import SeqkernError
from seqkern.core.messages import some_sorted
from seqkern.core.records import Array, Event
from seqkern.corpus.annotations import load_annotated
from seqkern.corpus.corpus import Corpus
from seqkern.corpus.in_memory import as_corpus
from seqkern.corpus.options import DataOptions, data_options
from seqkern.detection.cuts import COLUMNS
from seqkern.detection.detector import check_can_detect, events_in
from seqkern.detection.event_model import CUT_KERNELS, EventModel
from seqkern.detection.streams import check_frame_rate
from seqkern.features.base_front_end import BaseFrontEnd
from seqkern.io.inputs import is_path
from seqkern.io.rows import EVENTS, STRATUM
from seqkern.methods.catalogue import DEFAULT_METHOD, DeclaredStep, Method, Step, find_method
from seqkern.methods.steps import as_data, build_step, declared_chain, enclosing
from seqkern.metrics.events import event_counts, event_row, f1_swapping_p, matched, usual_tolerance
from seqkern.metrics.wording import score_text
from seqkern.models.heads import Found
from seqkern.tasks.task import Answers, Data, Run, Task

# The name of the step that finds the events. Any after it label the cuts.
_FINDER = "events"


class EventDetection(Task):
    predicts, switch, model_type = "events", "events", EventModel
    takes = {"events", "grid", "reject", "tolerance", "frame_rate"}
    default_methods = [DEFAULT_METHOD, "chance"]
    metric, row = "f1", "recording"

    def read(self, data: Data, base: DataOptions) -> Corpus:
        parts = data.X if isinstance(data.X, list | tuple) else [data.X]
        if not parts or not all(map(is_path, parts)):
            raise SeqkernError(
                "--events takes folders of recordings with label files, or manifests with segments."
            )
        if self.options.tolerance is not None and not self.options.tolerance >= 0:
            raise SeqkernError(
                f"--tolerance is how many seconds an onset may lie off, and can't be {self.options.tolerance:g}."
            )
        check_frame_rate(rate := self.options.frame_rate)
        corpus = as_corpus(
            *data, load=lambda path, **typed: load_annotated(path, data_options(base, typed), rate)
        )
        # Folds spread the recordings that have events evenly, and those that have none.
        strata = [str(bool(own)) for own in corpus.table[EVENTS]]
        return replace(corpus, table=corpus.table.assign(**{STRATUM: pd.Series(strata, dtype=object)}))

    def read_for(self, model: Any, data: Data) -> Corpus:
        check_can_detect(model, reject=self.options.reject)
        rate = model.frame_rate if isinstance(model, EventModel) else None
        return EventDetection(replace(self.options, frame_rate=rate)).read(data, model.reading)

    def for_scoring(self, model: Any, corpus: Corpus) -> tuple[Corpus, list[str]]:
        others = {event.label for own in corpus.labels for event in own} - set(model.classes_.astype(str))
        note = f"The model doesn't know these labels, so their events count as missed: {some_sorted(others)}."
        return corpus, [note] if others else []

    def confound_questions(self, corpus: Corpus) -> dict[str, Array]:
        counts = (Counter(event.label for event in own) for own in corpus.labels)
        commonest = [
            own.most_common(1)[0][0] if 2 * max(own.values(), default=0) > own.total() else ""
            for own in counts
        ]
        return (
            {"which event most of a recording's are": np.array(commonest)}
            if len(set(commonest) - {""}) > 1
            else {}
        )

    def recipe(self, method: Method) -> Method:
        """The finder, and then the method without its front end, since cuts are frames already."""
        steps = method.steps
        if [step.use for step in steps] == ["Chance"]:
            return Method(steps=[Step(name=_FINDER, use="ChanceEvents")])
        if steps == find_method(DEFAULT_METHOD).steps:
            steps = CUT_KERNELS
        elif len(steps) > 1 and isinstance(front_end := build_step(steps[0]), BaseFrontEnd):
            if not front_end._passes_frames or steps[0].params or steps[0].name in method.grid:
                raise SeqkernError(
                    "Events are labelled from the frames that they were found in, so its front end can't apply."
                )
            steps = steps[1:]
        return method.model_copy(update={"steps": [Step(name=_FINDER, use="EventModel"), *steps]})

    def checked(self, method: Method) -> Method:
        finder, *steps = method.steps
        if _FINDER in method.grid:
            raise SeqkernError(
                "A grid can search the settings that label the events, and not those that find them."
            )
        if "frame_rate" in finder.params:
            raise SeqkernError(
                "frame_rate is no setting, since the labels' times go by it too. Use --frame-rate."
            )
        if steps and not is_classifier(build_step(steps[-1], classifies=True)):
            raise SeqkernError("It predicts numbers, and events need classes.")
        rate = {} if self.options.frame_rate is None else {"frame_rate": self.options.frame_rate}
        return method.model_copy(update={"steps": [finder.changed(rate), *steps]})

    def chain(self, method: Method, for_keys: bool = False) -> list[DeclaredStep]:
        finder, *steps = method.steps
        inner = declared_chain(method.model_copy(update={"steps": steps}), for_keys) if steps else []
        return [
            enclosing(
                finder.changed({"steps": [as_data(each.step) for each in inner]} if inner else {}), inner
            )
        ]

    def train(self, chain: list[DeclaredStep], corpus: Corpus, y: Any, seed: Any) -> EventModel:
        context = {"sample_rate": corpus.sample_rate, "random_state": seed}
        return build_step(chain[0].step, context, classifies=True).fit(corpus)

    def held_out_answers(self, corpus: Corpus, run: Run) -> Answers:
        found = {
            row: _table(events).assign(fold=number)
            for number, fold in enumerate(run.outcomes, 1)
            for row, events in zip(fold.rows.tolist(), fold.outputs, strict=True)
        }
        return self._answers(corpus, dict(sorted(found.items())))

    def model_answers(self, model: Any, corpus: Corpus) -> Answers:
        found = events_in(model, corpus.sequences(), corpus.frame_rate, self.options.reject)
        return self._answers(corpus, dict(enumerate(map(_table, found))))

    def scores(self, lines: pd.DataFrame) -> dict[str, Any]:
        return event_row(lines)

    def p_value(self, first: pd.DataFrame, second: pd.DataFrame) -> float:
        return f1_swapping_p(first, second)

    def guess(self, lines: pd.DataFrame) -> float:
        """The F1 of as many onsets as there are events, at random times and all with the right label."""
        density = lines["n_true"].sum() / lines["seconds"].sum()
        return float(100 * -np.expm1(-2 * lines["tolerance"].iloc[0] * density))

    def expectation(self, scores: dict[str, Any], guess: float, each: str) -> str:
        recall, precision = (score_text(scores, name, False) for name in ("recall", "precision"))
        return (
            f"an F1 of {score_text(scores, 'f1')} per cent. Of the true events, {recall} per cent were found with the "
            f"right label and onset, and of the found ones, {precision} per cent were right"
        )

    def _answers(self, corpus: Corpus, found: dict[int, pd.DataFrame]) -> Answers:
        """A line of counts for each tested recording, under its row."""
        true, rows, counts = corpus.labels, list(found), []
        tolerance = (
            usual_tolerance(true[rows].tolist()) if self.options.tolerance is None else self.options.tolerance
        )
        for row, table in found.items():
            counts.append(event_counts(true[row], events_of(table), tolerance))
            table["matched"] = matched(true[row], events_of(table), tolerance)
        lines = corpus.table.iloc[rows][["name", "speaker"]].assign(
            seconds=corpus.seconds[rows], tolerance=tolerance
        )
        return Answers(lines.join(pd.DataFrame(counts, rows)), found=found)


def events_of(found: pd.DataFrame) -> list[Event]:
    return list(map(Event._make, found[list(Event._fields)].to_numpy()))


def _table(events: list[Found]) -> pd.DataFrame:
    return pd.DataFrame(events, columns=COLUMNS[1:])
