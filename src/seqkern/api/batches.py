"""New data for a trained model: read as the model needs it, and assessed in batches."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from seqkern.core.errors import SeqkernError, blaming
from seqkern.core.messages import count_of, say_notes
from seqkern.core.records import Array, records_of, take
from seqkern.corpus.corpus import Corpus
from seqkern.corpus.groups import adapting_notes, cohort_rows
from seqkern.corpus.in_memory import announce, corpus_of_records
from seqkern.corpus.loader import load_corpus, load_each
from seqkern.corpus.options import DataOptions, data_options
from seqkern.corpus.trained import reading_for
from seqkern.detection.event_model import EventModel
from seqkern.io.inputs import check_same_kind, is_path
from seqkern.io.rows import SEQUENCE_ID
from seqkern.io.tables.columns import is_dataframe
from seqkern.models.model import Assessment, TrainedMethod
from seqkern.models.model_files import load_model

# A batch ends at whichever comes first, so that memory doesn't grow with the number of files.
_BATCH_SEQUENCES = 500
_BATCH_FRAMES = 200_000
_FRAMES_A_SECOND = 100


class NewData:
    """Files, folders, manifests or sequences as corpora, with or without labels."""

    def __init__(
        self, model: Any, X: Any, sample_rate: int | None, groups: Any, reading: dict[str, Any]
    ) -> None:
        options = data_options(DataOptions(labelled=False, find_copies=False), reading_for(model) | reading)
        data, is_whole = [X] if is_path(X) else X, isinstance(X, Corpus) or is_dataframe(X)
        arguments = list(data) if not is_whole and len(data) and all(map(is_path, data)) else []
        if arguments:
            self.corpora = load_each(arguments, options)
        elif is_whole:
            self.corpora = [X if isinstance(X, Corpus) else load_corpus(X, options)]
        else:
            records = model.records(X, sample_rate, groups)
            facts = {"speaker": [record.speaker for record in records_of(X)] if groups is None else groups}
            facts |= {model.adapt: [record.cohort for record in records]} if model.adapt else {}
            self.corpora = [corpus_of_records(records, facts, keep_silent=options.keep_silent)]
        for corpus in self.corpora:
            announce(corpus)
            check_suited(model, corpus)
            say_notes(adapting_notes(corpus, model.adapt))
        self._typed = {Path(each).resolve(): Path(each) for each in arguments if Path(each).exists()}
        tables = [corpus.table for corpus in self.corpora]
        known = {
            name for name in ("start", "end", "item") if any(table[name].notna().any() for table in tables)
        }
        self._columns = ["start", "end"] * bool(known - {"item"}) + ["item"] * ("item" in known)
        self._columns += [SEQUENCE_ID] * any(
            SEQUENCE_ID in table and table["item"].notna().any() for table in tables
        )

    def places(self, table: pd.DataFrame) -> pd.DataFrame:
        """Rows of a corpus as the columns that say where each lies, starting with its path as the user typed it."""
        rows = table.reindex(columns=self._columns).astype(
            {"item": "Int64"} if "item" in self._columns else {}
        )
        rows.insert(0, "path", [path and self._as_typed(Path(path)) for path in table["path"]])
        return rows.reset_index(drop=True)

    def _as_typed(self, path: Path) -> str:
        root = next((folder for folder in (path, *path.parents) if folder in self._typed), None)
        return str(self._typed[root] / path.relative_to(root) if root else path)


def as_model(model: Any, name: str = "This") -> Any:
    """A trained model of clips, which messages call `name` unless it comes as a path."""
    name, found = (str(model), load_model(model)) if is_path(model) else (name, model)
    if isinstance(found, EventModel):
        raise SeqkernError(f"{name} is a model of events. Use `seqkern detect`.")
    if not isinstance(found, TrainedMethod):
        raise SeqkernError(
            f"{name} is a bare estimator, and not a model from `seqkern train` or `seqkern.train`."
        )
    if not hasattr(found, "pipeline_"):
        raise SeqkernError(f"{name} has not been trained.")
    return found


def check_suited(model: TrainedMethod, corpus: Corpus) -> None:
    check_same_kind(model.sample_rate_ is not None, corpus.sample_rate is not None, corpus.title)
    if model.sample_rate_ and (narrow := (corpus.table["sample_rate"] < model.sample_rate_).sum()):
        lacking = count_of(narrow, "recording lacks", "recordings lack")
        say_notes([f"{lacking} part of the model's band, at {model.sample_rate_:,} Hz."])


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


def assessments(model: TrainedMethod, corpus: Corpus) -> Iterator[tuple[pd.DataFrame, Assessment]]:
    """Rows of the corpus in their order, with what the model makes of them."""
    if not model.adapt:
        yield from ((corpus.table.iloc[rows], made) for rows, made in in_batches(corpus, model.assess))
        return
    # A cohort's rows may lie anywhere, so nothing can be given before the last.
    rows, parts = zip(*in_batches(corpus, model.assess, cohort_rows(corpus, model.adapt)), strict=True)
    yield corpus.table, Assessment.joined(parts)[np.concatenate(rows).argsort()]
