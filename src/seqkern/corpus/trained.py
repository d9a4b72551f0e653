"""Reading new data with the columns that a model was trained on."""

from typing import Any

from seqkern.core.messages import say_notes
from seqkern.core.records import Utterance, records_of
from seqkern.corpus.corpus import Corpus
from seqkern.corpus.groups import with_cohorts
from seqkern.corpus.loader import load_corpus, load_files
from seqkern.corpus.options import DataOptions
from seqkern.io.inputs import check_is_list, is_path
from seqkern.io.tables.columns import EVERY_COLUMN, is_dataframe, with_features


def reading_for(model: Any) -> dict[str, Any]:
    """The reading options that give tables of frames the model's columns."""
    numbers = {"numbers": model.targets_} if hasattr(model, "targets_") else {}
    if model.columns_:
        return numbers | {"trained_columns": model.columns_}
    # Release 0.1.0 took every column of a table for a feature.
    return {"keep_column": [EVERY_COLUMN]} if hasattr(model, "_unsealed_file") else numbers


def sequences_for(model: Any, X: Any) -> list[Utterance]:
    """Whatever `Model.predict` takes, as records in which tables have become the model's features."""
    options = DataOptions(labelled=False, find_copies=False, **reading_for(model))
    if isinstance(X, Corpus):
        return _sequences(model, X)
    if is_path(X) or is_dataframe(X):
        return _sequences(model, _with_notes_said(load_corpus(X, options)))
    check_is_list(X)
    if all(map(is_path, X)):
        return _sequences(model, _with_notes_said(load_files(X, options)))
    records, notes = with_features(records_of(X), keep=options.keep_column, wanted=options.trained_columns)
    say_notes(notes)
    return records


def _with_notes_said(corpus: Corpus) -> Corpus:
    say_notes(corpus.notes)
    return corpus


def _sequences(model: Any, corpus: Corpus) -> list[Utterance]:
    return (with_cohorts(corpus, model.adapt) if model.adapt else corpus).sequences()
