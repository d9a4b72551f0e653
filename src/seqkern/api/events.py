"""`evaluate`, `train` and `score` for long recordings with timed labels."""

import logging
from collections.abc import Mapping, Sequence
from contextlib import nullcontext
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from seqkern.api.detect import followed
from seqkern.core.errors import SeqkernError
from seqkern.core.messages import command_line, count_of, doing, log, say_notes, some_sorted, unknown
from seqkern.core.protocols import Protocol
from seqkern.core.records import Array
from seqkern.core.schema import validate
from seqkern.core.threads import thread_map
from seqkern.corpus.annotations import AnnotatedRecordings, load_annotated
from seqkern.corpus.options import data_options
from seqkern.corpus.splits import make_folds
from seqkern.corpus.unions import across, rows_to_test
from seqkern.detection.clips import COLUMNS
from seqkern.detection.event_model import EventModel
from seqkern.detection.streams import check_frame_rate
from seqkern.io.folders import publishing
from seqkern.io.inputs import check_same_kind, is_path
from seqkern.io.rows import STRATUM
from seqkern.metrics.advice import caveats, checked_columns, default_protocol
from seqkern.metrics.events import usual_tolerance
from seqkern.models.descriptions import overlap_notes
from seqkern.report.events import EventEvaluation


def refuse_with_events(**options: Any) -> None:
    """The options that were given, of those that only clips take."""
    if given := [
        name for name, value in options.items() if value is not None and value is not False and np.size(value)
    ]:
        raise SeqkernError(f"--events can't go with {some_sorted(given)}, which are for clips.")


def read_annotated(X: Any, frame_rate: float | None, reading: dict[str, Any]) -> AnnotatedRecordings:
    [path, *others] = X if isinstance(X, list | tuple) and len(X) else [X]
    if others or not is_path(path):
        raise SeqkernError(
            "--events takes one folder of recordings with label files, or one manifest with segments."
        )
    check_frame_rate(frame_rate)
    data = load_annotated(path, data_options(None, reading), frame_rate)
    if log.isEnabledFor(logging.INFO):
        log.info("%s", data.describe())
    else:
        say_notes(data.corpus.notes)
    return data


def train_events(
    data: AnnotatedRecordings, settings: Mapping[str, Any] | None, all_rows: bool, seed: int
) -> EventModel:
    if (held_back := rows_to_test(data.corpus)) is not None and not all_rows:
        data = data.subset(~held_back)
        size = count_of(held_back.sum(), "recording")
        say_notes([f"The test split, of {size}, is left out. --all-rows trains on it too."])
    model = EventModel(random_state=seed)
    for name in (settings or {}).keys() - model.get_params().keys():
        raise SeqkernError(f"--set: {unknown('parameter', name, model.get_params())}")
    log.info("Training on %s", count_of(len(data.corpus), "recording"))
    with doing("Training"):
        return model.set_params(**settings or {}).fit(data)


def evaluate_events(
    data: AnnotatedRecordings,
    test: AnnotatedRecordings | None,
    asked: dict[str, Any],
    settings: Mapping[str, Any] | None,
    tolerance: float | None,
    by: str | Sequence[str],
    out: str | Path | None,
) -> EventEvaluation:
    """`asked` has the protocol's `kind`, `n_folds` and `seed`."""
    if test is not None:
        data = AnnotatedRecordings(
            across(data.corpus, test.corpus)[0], data.events + test.events, data.frame_rate
        )
        asked = asked | {"kind": "given"}
    # Folds spread the recordings that have events evenly, and those that have none.
    table = data.corpus.table.assign(**{STRATUM: [str(bool(own)) for own in data.events]})
    rule = validate(Protocol, asked | {"kind": asked["kind"] or default_protocol(table)}, "The protocol")
    if len(table) < 2:
        raise SeqkernError(
            f"{data.corpus.title} is one recording, so none can be held out. Add more, or name others with --test."
        )
    folds = make_folds(table, rule)
    by = checked_columns(data.corpus, by)
    tolerance = _tolerance(data, tolerance)
    notes = caveats(table, rule, folds)
    log.info("Protocol: %s", title := rule.title(len(folds)))
    say_notes(notes, logging.INFO)
    with nullcontext() if out is None else publishing(Path(out)) as drafts:
        found: dict[int, pd.DataFrame] = {}
        for number, (train, tested) in enumerate(folds, 1):
            log.info("Fold %s of %s", number, len(folds))
            model = train_events(data.subset(train), settings, True, rule.seed)
            found |= {
                row: events.assign(fold=number) for row, events in _found(model, data, tested, None).items()
            }
        result = EventEvaluation(
            data, found, title, tolerance, by, notes, {"command": command_line.get(), "seed": rule.seed}
        )
        if drafts:
            result._write(drafts)
    return result


def score_events(
    model: Any,
    data: AnnotatedRecordings,
    tolerance: float | None,
    by: str | Sequence[str],
    reject: float | None,
    all_rows: bool,
) -> EventEvaluation:
    check_same_kind(bool(model.sample_rate_), bool(data.corpus.sample_rate), data.corpus.title)
    notes = []
    if (tested := rows_to_test(data.corpus)) is not None and not all_rows:
        data = data.subset(tested)
        notes.append(
            f"Only the test split, of {count_of(len(data.corpus), 'recording')}, is scored. "
            "--all-rows scores the others too."
        )
    if others := {event.label for own in data.events for event in own} - set(model.classes_.astype(str)):
        notes.append(
            f"The model doesn't know these labels, so their events count as missed: {some_sorted(others)}."
        )
    notes += overlap_notes(model.training_hashes_, data.corpus.table)
    say_notes(notes, logging.INFO)
    by, tolerance = checked_columns(data.corpus, by), _tolerance(data, tolerance)
    return EventEvaluation(
        data,
        _found(model, data, np.arange(len(data.corpus)), reject),
        "a trained model",
        tolerance,
        by,
        notes,
    )


def _tolerance(data: AnnotatedRecordings, given: float | None) -> float:
    if given is not None and not given >= 0:
        raise SeqkernError(f"--tolerance is how many seconds an onset may lie off, and can't be {given:g}.")
    return usual_tolerance(data.events) if given is None else given


def _found(
    model: Any, data: AnnotatedRecordings, rows: Array, reject: float | None
) -> dict[int, pd.DataFrame]:
    def find(row: int) -> pd.DataFrame:
        found = [event for _, events in followed(model, data.blocks(row), reject=reject) for event in events]
        return pd.DataFrame([event for event in found if event["label"] is not None], columns=COLUMNS[1:])

    tables = {}
    with doing() as say:
        for row, table in zip(rows.tolist(), thread_map(find, rows.tolist()), strict=True):
            tables[row] = table
            say(f"Detecting: {len(tables):,} of {len(rows):,} recordings")
    return tables
