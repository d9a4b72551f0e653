"""Sequences that come from Python, as the same corpus that files would give."""

import logging
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from seqkern.core.arrays import is_missing, label_array
from seqkern.core.errors import SeqkernError
from seqkern.core.messages import log, say_notes, some, some_sorted
from seqkern.core.records import Sequences, Utterance, column_names, records_of
from seqkern.corpus import validation
from seqkern.corpus.corpus import MEASURED_COLUMNS, NUMBER_COLUMNS, Corpus, headline, table_of_rows
from seqkern.corpus.duplicates import with_copies_tied
from seqkern.corpus.listing import SPLITS
from seqkern.corpus.loader import load_corpus
from seqkern.corpus.options import data_options, record_applied
from seqkern.corpus.unions import merged
from seqkern.corpus.validation import corpus_rate, remarks
from seqkern.io.audio import waveforms
from seqkern.io.inputs import as_records, check_is_list, is_path, plain_array_rate
from seqkern.io.measures import any_synthetic, measure_records
from seqkern.io.rows import KEPT_SILENT, TIE, Row
from seqkern.io.tables.columns import is_dataframe, with_features

# The reading options that sequences from Python take too.
COLUMN_OPTIONS = {"ignore_column", "keep_column"}


def make_corpus(
    X: Sequences,
    y: Any = None,
    groups: Any = None,
    *,
    sample_rate: int | None = None,
    ignore_column: str | Sequence[str] = (),
    keep_column: str | Sequence[str] = (),
    **columns: Any,
) -> Corpus:
    """Check sequences that are already in Python, as `load_corpus` checks files.

    `evaluate`, `train` and `score` do this by themselves. Call it to add further columns, such as a split.

    Parameters
    ----------
    X : list of sequences
        Paths, `Waveform` or `Frames` records, ``(samples, rate)`` pairs, DataFrames, `Utterance` records or
        plain arrays. Plain arrays that could be read in two ways are refused, with the ways to settle it.
    y : array of shape (n_sequences,), optional
        The labels, which the corpus keeps as text.
    groups : array of shape (n_sequences,), optional
        Each sequence's speaker. None, NaN and "" mean that it is unknown.
    sample_rate : int, optional
        The rate of audio that is given as plain arrays, in Hz. No audio is analysed above it.
    ignore_column, keep_column : str or list of str, optional
        Columns of DataFrames to leave out, and those to use although they look like an index, a time or a label.
    **columns : array of shape (n_sequences,)
        Further facts, kept as text. `split` and `fold` give a protocol, and any column can be used for `by`.

    Returns
    -------
    Corpus

    Examples
    --------
    >>> corpus = seqkern.make_corpus(X, y, speakers, split=np.where(speakers == "ann", "test", "train"))
    >>> corpus.table["split"].value_counts().to_dict()
    {'train': 18, 'test': 6}
    """
    check_is_list(X)
    labels = None if y is None else label_array(y, len(X))
    chosen = data_options(None, {"ignore_column": ignore_column, "keep_column": keep_column})
    texts = None if labels is None else list(map(str, labels))
    named, notes = with_features(records_of(X), texts, chosen.ignore_column, chosen.keep_column)
    say_notes(notes)
    record_applied(COLUMN_OPTIONS if column_names(named) or notes else ())
    records = as_records(X if getattr(X, "ndim", 1) == 3 else named, sample_rate)
    facts = {"label": labels, "speaker": groups} | columns
    corpus = corpus_of_records(records, facts, sample_rate, plain_array_rate(X, records), X)
    # Whatever is not the test split is trained on, so a held-out part of another name would be too.
    if others := set(corpus.table["split"]) - {"", *SPLITS.values()}:
        raise SeqkernError(
            f"split holds {some_sorted(others)}, not train, dev or test. Give numbered parts as fold."
        )
    return with_copies_tied(corpus)


def corpus_of_records(
    records: list[Utterance],
    facts: Mapping[str, Any],
    highest_rate: int | None = None,
    array_rate: int | None = None,
    given: Sequences = (),
    keep_silent: bool = False,
) -> Corpus:
    """Records whose kinds are settled, with a column for each of the `facts`. They came as `given`."""
    rows = measure_records(records)
    for index, (row, record) in enumerate(zip(rows, records, strict=True)):
        row["name"] = f"{index:0{len(str(len(rows)))}}"
        row |= {"label": "", "speaker": _text(record.speaker), "split": "", "fold": ""}
        row |= {TIE: record.tie} if record.tie else {}
        row |= {} if record.onset is None else {"vowel_onset": row.get("start", 0.0) + record.onset}
    for row, item in zip(rows, given, strict=False):
        row |= {"path": str(Path(item).absolute())} if is_path(item) else {}
    if keep_silent:
        validation.keep_silent(rows)
        records = [
            _dithered(record, row) if row.get(KEPT_SILENT) else record
            for record, row in zip(records, rows, strict=True)
        ]
    _refuse_unusable(rows)
    for column, values in facts.items():
        if values is not None:
            _add_column(rows, column, values)
    sample_rate = corpus_rate(rows, highest_rate)
    return Corpus(
        name="memory",
        title="Sequences from Python",
        synthetic=any_synthetic(rows),
        table=table_of_rows(rows),
        sample_rate=sample_rate,
        n_features=rows[0]["_n_features"] or None,
        notes=remarks(rows),
        records=records,
        array_rate=array_rate,
        columns=column_names(records),
    )


def as_corpus(
    data: Any,
    y: Any = None,
    groups: Any = None,
    sample_rate: int | None = None,
    reading: Mapping[str, Any] | None = None,
    load: Callable[..., Corpus] = load_corpus,
    columns: Mapping[str, Any] | None = None,
) -> Corpus:
    """Whatever `evaluate`, `train` or `score` was given. Files go to `load`, and `columns` stand in for `y`."""
    reading = reading or {}
    parts = (
        data
        if isinstance(data, list | tuple) and y is None and len(data) and all(map(_is_data, data))
        else [data]
    )
    if all(map(_is_data, parts)) or (is_dataframe(data) and y is None):
        if y is not None or groups is not None or sample_rate is not None:
            raise SeqkernError(
                "A folder, manifest or corpus brings its own labels, speakers and sample rate."
            )
        if all(isinstance(part, Corpus) for part in parts):
            refuse_options(reading.keys())
        return merged([part if isinstance(part, Corpus) else load(part, **reading) for part in parts])
    if y is None:
        raise SeqkernError(
            "Sequences need their labels as y. Only a folder, manifest or corpus brings its own."
        )
    refuse_options(reading.keys() - COLUMN_OPTIONS)
    return make_corpus(
        data, None if columns else y, groups, sample_rate=sample_rate, **reading, **columns or {}
    )


def describe(corpus: Corpus) -> None:
    """All that is known of labelled data. Python shows only warnings, so there it gets the notes as such."""
    if log.isEnabledFor(logging.INFO):
        log.info("%s", corpus.describe())
    else:
        say_notes(corpus.notes)


def announce(corpus: Corpus) -> None:
    """One line and the notes, for data that a model is only applied to. Its band is the model's to choose."""
    log.info("%s", headline(corpus))
    say_notes(corpus.notes)


def _dithered(record: Utterance, row: Row) -> Utterance:
    return replace(
        record, audio=waveforms.dither(row["duration"], row["sample_rate"], int(row["digest"], 16))
    )


def _is_data(item: Any) -> bool:
    return isinstance(item, Corpus) or is_path(item)


def refuse_options(names: Collection[str]) -> None:
    if names:
        raise SeqkernError(
            f"{some(sorted(names))}: only a folder or a manifest takes options for reading it."
        )


def _refuse_unusable(rows: list[Row]) -> None:
    faults = [
        f"{row.get('path', f'sequence {i}')}: {row['_fault']}"
        for i, row in enumerate(rows)
        if row.get("_fault")
    ]
    if faults:
        raise SeqkernError(f"{len(faults):,} of {len(rows):,} can't be used:\n  " + some(faults, 20, "\n  "))
    if len(widths := sorted({row["_n_features"] for row in rows})) > 1:
        raise SeqkernError(f"Sequences have different numbers of features: {some(list(map(str, widths)))}.")


def _add_column(rows: list[Row], column: str, values: Any) -> None:
    if column in (*NUMBER_COLUMNS, *MEASURED_COLUMNS, "path", "name"):
        raise SeqkernError(f"A corpus has a column {column} of its own. Choose another name.")
    if np.shape(values) != (len(rows),):
        subject = "groups must hold one speaker" if column == "speaker" else f"{column} must hold one value"
        raise SeqkernError(f"{subject} for each of the {len(rows)} sequences.")
    for row, value in zip(rows, values, strict=True):
        row[column] = SPLITS.get(_text(value).lower(), _text(value)) if column == "split" else _text(value)


def _text(value: Any) -> str:
    return "" if is_missing(value) else str(value)
