"""`evaluate` and `train` for sequences in memory."""

import hashlib
import time
from collections.abc import Mapping, Sequence
from copy import deepcopy
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from seqkern import audio
from seqkern.config import Metric, validate
from seqkern.corpora.corpus import NUMBER_COLUMNS, TEXT_COLUMNS, Corpus, table_of
from seqkern.errors import SeqkernError
from seqkern.evaluation.advice import caveats, default_protocol
from seqkern.evaluation.folds import make_folds
from seqkern.evaluation.outcomes import fold_outcome
from seqkern.evaluation.results import prediction_table, score_row
from seqkern.methods.building import address, build_pipeline, run_stateless
from seqkern.methods.catalogue import DEFAULT_COMPARISON, DEFAULT_METHOD, find_method, shared_count
from seqkern.methods.foreign import adapt
from seqkern.methods.model import Model
from seqkern.protocol import Protocol, ProtocolKind
from seqkern.report.comparison import Evaluation
from seqkern.sequences import (
    Recording,
    Sequences,
    Utterance,
    Waveform,
    anonymous,
    frame_arrays,
    label_array,
    take,
)


def evaluate(
    X: Sequences,
    y: Any,
    groups: Any = None,
    *,
    methods: Sequence[str] | Mapping[str, Any] = tuple(DEFAULT_COMPARISON),
    protocol: ProtocolKind | None = None,
    n_folds: int = 5,
    metric: Metric = "uar",
    sample_rate: int = 16000,
    seed: int = 0,
    out: str | Path | None = None,
) -> Evaluation:
    """Compare methods on the same folds, as `seqkern evaluate` does.

    Args:
        X: `(n_frames, n_features)` arrays, waveforms at `sample_rate`, or `Utterance` records.
        groups: Each sequence's speaker. By default no speaker is then on both sides of a fold.
        methods: Names, or a dict from your own names to names or unfitted estimators.
        out: A folder for summary.csv, predictions.csv and report.html.
    """
    records = _records(X, groups)
    corpus = _corpus(records, label_array(y, len(X)).astype(str), sample_rate)
    table = corpus.table
    labels = np.array(table["label"].tolist())
    rule = validate(
        Protocol,
        {"kind": protocol or default_protocol(table), "n_folds": n_folds, "seed": seed},
        "The protocol",
    )
    folds = make_folds(table, rule)
    names = [methods] if isinstance(methods, str) else methods
    named = methods if isinstance(methods, Mapping) else {name: name for name in names}
    chains = {name: find_method(method).chain() for name, method in named.items() if isinstance(method, str)}
    summary, predictions = [], []
    for name, method in named.items():
        started = time.perf_counter()
        if name in chains:
            first = shared_count(chains[name])
            shared = run_stateless(chains[name][:first], records, {"sample_rate": sample_rate})
            unfitted = build_pipeline(
                chains[name][first:], {"sample_rate": sample_rate, "random_state": seed}
            )
        else:
            shared, unfitted = records, adapt(method, classifies=True)
        outcomes = []
        for train_rows, test_rows in folds:
            training, testing = take(shared, train_rows), anonymous(take(shared, test_rows))
            fitted = deepcopy(unfitted).fit(training, labels[train_rows])
            outcomes.append(fold_outcome(fitted, training, labels[train_rows], testing, test_rows))
        tested = prediction_table(table, outcomes)
        tested.insert(0, "method", name)
        predictions.append(tested)
        facts = {
            "corpus": corpus.title,
            "protocol": rule.title(len(folds)),
            "seconds": round(time.perf_counter() - started, 3),
        }
        summary.append({"method": name} | score_row(tested) | facts)
    result = Evaluation(
        corpus,
        pd.DataFrame(summary),
        pd.concat(predictions, ignore_index=True),
        metric,
        notes=caveats(table, rule, folds),
    )
    if out is not None:
        result.save(out)
    return result


def train(
    X: Sequences,
    y: Any,
    groups: Any = None,
    *,
    method: str = DEFAULT_METHOD,
    sample_rate: int = 16000,
    seed: int = 0,
    **params: Any,
) -> Model:
    """A fitted model with calibrated probabilities, as `seqkern train` makes. `params` are `make_method`'s."""
    records = _records(X, groups)
    found = find_method(method)
    steps = [step.model_dump() for step in found.changed(address(found, params)).chain()]
    return Model(
        steps, sample_rate=sample_rate if audio.has_audio(records[0]) else None, random_state=seed
    ).fit(records, y)


def _records(X: Sequences, groups: Any) -> list[Utterance]:
    if len(X) == 0:
        raise SeqkernError("X holds no sequences.")
    records = [item if isinstance(item, Utterance) else Utterance(np.asarray(item)) for item in X]
    if groups is None:
        return records
    if np.shape(groups) != (len(X),):
        raise SeqkernError(f"groups must hold one speaker for each of the {len(X)} sequences.")
    return [replace(record, speaker=str(group)) for record, group in zip(records, groups, strict=True)]


def _corpus(records: list[Utterance], labels: Any, sample_rate: int) -> Corpus:
    audible = audio.has_audio(records[0])
    n_features = None if audible else frame_arrays(records)[0].shape[1]
    rows = []
    for index, (record, label) in enumerate(zip(records, labels.tolist(), strict=True)):
        row = dict.fromkeys(TEXT_COLUMNS, "") | dict.fromkeys(NUMBER_COLUMNS)
        row |= {"name": f"{index:0{len(str(len(records)))}}", "label": label, "speaker": record.speaker or ""}
        rows.append(row | _measure(record, sample_rate if audible else 1))
    table = table_of({column: [row[column] for row in rows] for column in rows[0]})
    return Corpus(
        "memory", "Sequences from Python", False, table, sample_rate if audible else None, n_features
    )


def _measure(record: Utterance, rate: int) -> dict[str, Any]:
    """What finds duplicates and overlaps among the records."""
    sound = (
        audio.read(record.audio)
        if isinstance(record.audio, Recording)
        else record.audio or Waveform(record.data, rate)
    )
    digest = hashlib.sha256(np.asarray(sound.samples, dtype=np.float64).tobytes()).hexdigest()
    measured = {"digest": digest, "file_digest": digest, "duration": len(sound.samples) / sound.sample_rate}
    if isinstance(record.audio, Recording):
        measured |= vars(record.audio) | {"file_digest": record.audio.path}
    return measured
