"""Choosing a protocol for a user's data, and saying what its figures can and can't show."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from seqkern.core.errors import SeqkernError
from seqkern.core.folds import Fold
from seqkern.core.messages import some_sorted, unknown
from seqkern.core.protocols import Protocol, ProtocolKind
from seqkern.core.records import Array
from seqkern.corpus.corpus import CORPUS, Corpus
from seqkern.corpus.duplicates import fold_groups, tie_groups
from seqkern.corpus.groups import pools_of
from seqkern.corpus.splits import given_column, make_folds
from seqkern.io.rows import STRATUM

_SPEAKERS_FOR_FAIR_INTERVALS = 4


def default_protocol(table: pd.DataFrame) -> ProtocolKind:
    """The data's own split, unless it parts a speaker or a recording; else folds by speaker, if any are known."""
    speakers_known = table["speaker"].nunique() > 1
    column = given_column(table)
    # Among several corpora, one with no split of its own would be left out.
    if column and (CORPUS not in table or (table[column] != "").groupby(table[CORPUS]).any().all()):
        folds = make_folds(table, Protocol(kind="given"))
        if not (_shared_speakers(table, folds) if speakers_known else _parts_any(fold_groups(table), folds)):
            return "given"
    return "speaker-folds" if speakers_known else "random"


def caveats(table: pd.DataFrame, protocol: Protocol, folds: list[Fold]) -> list[str]:
    notes = []
    unnamed = int((table["speaker"] == "").sum())
    if unnamed == len(table):
        notes.append("Speakers are unknown, so this is not a figure for new speakers.")
    elif unnamed:
        notes.append(
            f"{unnamed} sequences have no speaker, so for them this is not a figure for new speakers."
        )
    if shared := _shared_speakers(table, folds):
        notes.append(f"This is not a figure for new speakers. On both sides: {some_sorted(shared)}.")
    tested = np.unique(np.concatenate([test for _, test in folds]))
    if 1 < (speakers := table["speaker"].iloc[tested].nunique()) < _SPEAKERS_FOR_FAIR_INTERVALS:
        notes.append(f"With {speakers} test speakers, the intervals are rough.")
    if tied := int(pd.Series(tie_groups(table)).duplicated(keep=False).sum()):
        action = (
            "training leaves out those of test rows" if protocol.kind == "given" else "they stay in one fold"
        )
        notes.append(f"{tied} sequences are duplicates of others or overlap them; {action}.")
    notes += _recording_notes(table, protocol, folds)
    labels = table["label"].to_numpy() if STRATUM not in table else np.full(len(table), "")
    if absent := {label for train, test in folds for label in set(labels[test]) - set(labels[train])}:
        notes.append(
            f"Tested in a fold that had none to train on, and counted as errors there: {some_sorted(absent)}."
        )
    if untested := set(labels) - set(labels[tested]):
        notes.append(f"Never tested, and so not in the UAR: {some_sorted(untested)}.")
    if protocol.kind == "given" and given_column(table) == "split" and {"dev", "test"} <= set(table["split"]):
        notes.append("The dev rows are trained on, since settings are chosen in folds of the training data.")
    return notes


def checked_columns(corpus: Corpus, by: str | Sequence[str], per: str | None = None) -> list[str]:
    """The columns that scores are to be broken down by, once they are known to exist and to suit any pools."""
    columns = []
    for name in [by] if isinstance(by, str) else by:
        if not (column := name if name in corpus.table else corpus.column(name)):
            raise SeqkernError(f"--by: {unknown('column', name, list(corpus.table))}")
        if per and corpus.table[column].groupby(pools_of(corpus, per)).nunique().max() > 1:
            raise SeqkernError(
                f"--by {name}: one {per} has several values of it, and --per gives each one decision."
            )
        columns.append(column)
    return columns


def _recording_notes(table: pd.DataFrame, protocol: Protocol, folds: list[Fold]) -> list[str]:
    if table["speaker"].nunique() > 1 or table["file_digest"].nunique() == table["digest"].nunique():
        return []
    if _parts_any(table["file_digest"].to_numpy(), folds):
        cause = "" if protocol.kind == "given" else ", since a class has only one"
        return [
            f"Segments of one recording lie on both sides{cause}. This is not a figure for new recordings."
        ]
    return ["Segments of one recording stay in one fold."]


def _parts_any(groups: Array, folds: list[Fold]) -> bool:
    return any(not set(groups[train]).isdisjoint(groups[test]) for train, test in folds)


def _shared_speakers(table: pd.DataFrame, folds: list[Fold]) -> set[str]:
    speakers = table["speaker"].to_numpy()
    return {speaker for train, test in folds for speaker in set(speakers[train]) & set(speakers[test])} - {""}


def only_with_events(*values: float | None) -> None:
    if any(value is not None for value in values):
        raise SeqkernError("--tolerance and --frame-rate go with --events.")
