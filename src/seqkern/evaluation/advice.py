"""Choosing a protocol for a user's data, and saying what its figures can and can't show."""

from collections.abc import Iterable

import numpy as np
import pandas as pd

from seqkern.errors import SeqkernError
from seqkern.evaluation.folds import given_column, make_folds, tie_groups
from seqkern.methods.catalogue import unknown
from seqkern.protocol import Protocol, ProtocolKind
from seqkern.splits import Fold

_MOST_NAMED = 8
_SPEAKERS_FOR_FAIR_INTERVALS = 6


def default_protocol(table: pd.DataFrame) -> ProtocolKind:
    """The data's own split, unless it puts a speaker on both sides; else folds by speaker, if any are known."""
    speakers_known = table["speaker"].nunique() > 1
    if given_column(table):
        folds = make_folds(table, Protocol(kind="given"))
        if not speakers_known or not _shared_speakers(table, folds):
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
        notes.append(f"This is not a figure for new speakers. On both sides: {listed(shared)}.")
    tested = np.unique(np.concatenate([test for _, test in folds]))
    if 1 < (speakers := table["speaker"].iloc[tested].nunique()) < _SPEAKERS_FOR_FAIR_INTERVALS:
        notes.append(f"With {speakers} test speakers, the intervals are rough.")
    if tied := int(pd.Series(tie_groups(table)).duplicated(keep=False).sum()):
        action = (
            "training leaves out those of test rows" if protocol.kind == "given" else "they stay in one fold"
        )
        notes.append(f"{tied} sequences are duplicates of others or overlap them; {action}.")
    labels = table["label"].to_numpy()
    if absent := {label for train, test in folds for label in set(labels[test]) - set(labels[train])}:
        notes.append(
            f"Tested in a fold that had none to train on, and counted as errors there: {listed(absent)}."
        )
    if untested := set(labels) - set(labels[tested]):
        notes.append(f"Never tested, and so not in the UAR: {listed(untested)}.")
    if protocol.kind == "given" and given_column(table) == "split" and {"dev", "test"} <= set(table["split"]):
        notes.append("The dev rows are trained on, since settings are chosen in folds of the training data.")
    return notes


def without_unknown_labels(table: pd.DataFrame, known: Iterable[str]) -> tuple[pd.Series, list[str]]:
    """A mask of the test rows whose label was trained on, and a note on the others."""
    kept = table["label"].isin(set(known))
    if not kept.any():
        raise SeqkernError(
            f"No test label ({listed(table['label'])}) is a training label ({listed(known)}). "
            "Rename them with --map OLD=NEW."
        )
    note = f"Left out {(~kept).sum()} test sequences with unknown labels: {listed(table['label'][~kept])}."
    return kept, [] if kept.all() else [note]


def check_columns(table: pd.DataFrame, columns: list[str]) -> None:
    for column in columns:
        if column not in table:
            raise SeqkernError(f"--by: {unknown('column', column, list(table))}")


def listed(names: Iterable[str]) -> str:
    distinct = sorted(set(names))
    more = f" and {len(distinct) - _MOST_NAMED} more" if len(distinct) > _MOST_NAMED else ""
    return ", ".join(distinct[:_MOST_NAMED]) + more


def _shared_speakers(table: pd.DataFrame, folds: list[Fold]) -> set[str]:
    speakers = table["speaker"].to_numpy()
    return {speaker for train, test in folds for speaker in set(speakers[train]) & set(speakers[test])} - {""}
