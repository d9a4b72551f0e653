"""A protocol's folds for a corpus. Copies of a recording, and segments that overlap, never straddle a split."""

from pathlib import Path

import numpy as np
import pandas as pd

from seqkern.core.errors import SeqkernError
from seqkern.core.folds import Fold, grouped_folds, joined_groups
from seqkern.core.messages import some_sorted
from seqkern.core.protocols import Protocol, ProtocolKind
from seqkern.core.records import Array
from seqkern.core.schema import validate
from seqkern.corpus.corpus import CORPUS, plural
from seqkern.corpus.duplicates import fold_groups, tie_groups
from seqkern.io.rows import FOLD_GROUP, STRATUM
from seqkern.io.tables.csv_files import read_csv

_SPEAKERS_FOR_FAIR_INTERVALS = 4


def make_folds(table: pd.DataFrame, protocol: Protocol) -> list[Fold]:
    if FOLD_GROUP in table:
        table = table.assign(speaker=table[FOLD_GROUP])
    protocol = possible(table, protocol)
    labels = np.array(table.get(STRATUM, table["label"]).tolist())
    ties = (fold_groups if protocol.kind == "random" else tie_groups)(table)
    rng = np.random.default_rng(protocol.seed)
    if protocol.kind == "given":
        folds = [(train[~np.isin(ties[train], ties[test])], test) for train, test in _given(table, protocol)]
    elif protocol.kind == "random" and protocol.test_share:
        folds = _random_splits(labels, ties, protocol.test_share, protocol.repeats, rng)
    elif protocol.kind == "random":
        folds = grouped_folds(labels, ties, protocol.n_folds, protocol.seed)
    else:
        groups = _speaker_groups(table, ties, protocol)
        if protocol.kind == "speaker-folds" and groups.max() >= protocol.n_folds:
            folds = grouped_folds(labels, groups, protocol.n_folds, protocol.seed)
        else:
            folds = [_held_out(groups == group) for group in range(groups.max() + 1)]
    if protocol.train_share < 1:
        # A generator of its own a fold, so that a larger share holds the smaller ones.
        folds = [
            (
                train[_random_splits(labels[train], ties[train], protocol.train_share, 1, generator)[0][1]],
                test,
            )
            for (train, test), generator in zip(folds, rng.spawn(len(folds)), strict=True)
        ]
    _check(folds, None if STRATUM in table else labels, protocol)
    return folds


def choose_protocol(
    table: pd.DataFrame, kind: ProtocolKind | None, n_folds: int | None, seed: int | None
) -> Protocol:
    """What a user asked for, with the rest chosen to suit the data."""
    asked = {"kind": kind or default_protocol(table), "seed": seed}
    if n_folds is None:
        return validate(Protocol, asked, "The protocol")
    if asked["kind"] not in ("speaker-folds", "random"):
        cause = f"--protocol {kind} settles them" if kind else "the data has a split or folds of its own"
        raise SeqkernError(
            f"--folds can't apply, since {cause}. It goes with --protocol speaker-folds or --protocol random."
        )
    return validate(Protocol, asked | {"n_folds": n_folds}, "The protocol")


def possible(table: pd.DataFrame, protocol: Protocol) -> Protocol:
    """The protocol, or the random folds that it settles for if the corpus lacks its groups."""
    if protocol.or_random and not _has_groups(table, protocol):
        return protocol.model_copy(update={"kind": "random", "n_folds": min(protocol.n_folds, 5)})
    return protocol


def given_column(table: pd.DataFrame) -> str | None:
    """The column that holds the corpus's own folds or split, if it has any."""
    if table["fold"][table["fold"] != ""].nunique() > 1:
        return "fold"
    splits = set(table["split"])
    return "split" if "train" in splits and splits & {"dev", "test"} else None


def _given(table: pd.DataFrame, protocol: Protocol) -> list[Fold]:
    if protocol.folds_file:
        listed = _listed_folds(protocol.folds_file)
        table = table.assign(fold=[listed.get(Path(path).name, "") for path in table["path"]])
    column = given_column(table)
    if column is None:
        raise SeqkernError(
            "The protocol `given` needs a `fold` column, or a `split` column with train and test."
        )
    values = table[column].to_numpy()
    if column == "fold":
        names = sorted(set(values) - {""}, key=lambda name: (len(name), name))
        return [_held_out(values == name) for name in names]
    tested = values == ("test" if "test" in values else "dev")
    return [(np.flatnonzero(~tested & (values != "")), np.flatnonzero(tested))]


def _listed_folds(path: str) -> pd.Series:
    try:
        listed = read_csv(path).set_index("file")["fold"]
    except (KeyError, ValueError) as error:
        raise SeqkernError(f"{path}: must be a CSV file in UTF-8, with the columns file and fold.") from error
    if listed.index.has_duplicates:
        raise SeqkernError(
            f"{path}: lists {some_sorted(listed.index[listed.index.duplicated()])} more than once."
        )
    return listed


def _has_groups(table: pd.DataFrame, protocol: Protocol) -> bool:
    return protocol.group in table and table[protocol.group].nunique() > 1


def _speaker_groups(table: pd.DataFrame, ties: Array, protocol: Protocol) -> Array:
    if not _has_groups(table, protocol):
        raise SeqkernError(
            f"The protocol `{protocol.kind}` needs two {protocol.group}s or more. "
            "Name them with --pattern or --speaker-column, or use --protocol random."
        )
    groups = joined_groups(table[protocol.group], ties)
    if groups.max() == 0:
        raise SeqkernError(
            f"Identical or overlapping recordings link every {protocol.group} to the others, "
            "so none can be held out. Remove the copies."
        )
    return groups


def _random_splits(
    labels: Array, ties: Array, share: float, repeats: int, rng: np.random.Generator
) -> list[Fold]:
    """Stratified splits that take turns, so that nothing is tested again before everything has been."""
    first, groups = np.unique(ties, return_index=True, return_inverse=True)[1:]
    times_tested, folds = np.zeros(len(first), int), []
    for repeat in range(repeats):
        chosen = np.zeros(len(first), bool)
        for label in np.unique(labels[first]):
            members = rng.permutation(np.flatnonzero(labels[first] == label))
            due = round((repeat + 1) * share * len(members)) - round(repeat * share * len(members))
            waiting = members[np.argsort(times_tested[members], kind="stable")]
            chosen[waiting[: min(max(due, 1), len(members) - 1)]] = True
        times_tested += chosen
        folds.append(_held_out(chosen[groups]))
    return folds


def _held_out(tested: Array) -> Fold:
    return np.flatnonzero(~tested), np.flatnonzero(tested)


def _check(folds: list[Fold], labels: Array | None, protocol: Protocol) -> None:
    if not folds or any(len(test) == 0 for _, test in folds):
        raise SeqkernError(
            f"There are too few distinct sequences a class for the protocol `{protocol.kind}`."
        )
    for number, (train, _) in enumerate(folds, start=1):
        if labels is None and len(train) == 0:
            raise SeqkernError(f"Under `{protocol.kind}`, fold {number} has too few sequences to learn from.")
        if labels is not None and len(present := set(labels[train].tolist())) < 2:
            raise SeqkernError(
                f"Under `{protocol.kind}`, fold {number} has nothing to learn from for class "
                f"{', '.join(sorted(set(labels.tolist()) - present)) or 'other than ' + labels[0]}. "
                "Each class needs several speakers, and distinct recordings."
            )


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


def caveats(table: pd.DataFrame, protocol: Protocol, folds: list[Fold], unit: str = "speaker") -> list[str]:
    """What the figures from these folds can't show. `unit` is what the data calls a speaker."""
    notes, units = [], plural(unit)
    unnamed = int((table["speaker"] == "").sum())
    if unnamed == len(table):
        notes.append("Speakers are unknown, so this is not a figure for new speakers.")
    elif unnamed:
        notes.append(f"{unnamed} sequences have no {unit}, so for them this is not a figure for new {units}.")
    if shared := _shared_speakers(table, folds):
        notes.append(f"This is not a figure for new {units}. On both sides: {some_sorted(shared)}.")
    tested = np.unique(np.concatenate([test for _, test in folds]))
    if 1 < (speakers := table["speaker"].iloc[tested].nunique()) < _SPEAKERS_FOR_FAIR_INTERVALS:
        notes.append(f"With {speakers} test {units}, the intervals are rough.")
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
