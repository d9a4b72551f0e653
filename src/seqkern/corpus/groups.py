"""Groups of sequences: the cohorts that a model adapts to, and the pools that get one decision."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from seqkern.classifiers.cohorts import cohorts_of, mixes_classes
from seqkern.core.errors import SeqkernError
from seqkern.core.folds import Fold, joined_groups
from seqkern.core.messages import count_of, some_sorted, unknown
from seqkern.core.records import Array, Utterance
from seqkern.corpus.corpus import Corpus
from seqkern.io.rows import COHORT, FOLD_GROUP

_ENOUGH_SEQUENCES = 10


def with_cohorts(corpus: Corpus, column: str) -> Corpus:
    """The corpus with that column's values as its sequences' cohorts. Without the column, each is alone."""
    found = corpus.column(column)
    return replace(
        corpus, table=corpus.table.assign(**{COHORT: corpus.table[found].astype(str) if found else ""})
    )


def cohort_rows(corpus: Corpus, column: str) -> list[Array]:
    return _members(with_cohorts(corpus, column).table[COHORT])


def for_adapting(corpus: Corpus, column: str) -> Corpus:
    """The same for training, once it is known that adapting can work."""
    if not corpus.column(column):
        raise SeqkernError(f"--adapt: {corpus.title} has no values in a column {column}.")
    if not mixes_classes(cohort_rows(corpus, column), corpus.labels):
        raise SeqkernError(
            f"--adapt: nearly every {column} has sequences of one class only, so taking out what they have in "
            "common would take out the class."
        )
    return with_cohorts(corpus, column)


def adapting_notes(corpus: Corpus, column: str | None) -> list[str]:
    """What every result of an adapting model has to say."""
    if column is None:
        return []
    if not (alone := with_cohorts(corpus, column).table[COHORT] == "").all():
        count = count_of(alone.sum(), "has none, and is", "have none, and are")
        some_alone = f" {count} not adapted." if alone.any() else ""
        return [
            f"Adapted by {column}: each answer draws on the other sequences of that {column}, unlabelled.{some_alone}"
        ]
    return [f"The model adapts by {column}, but these sequences have none, so each is classified alone."]


def adapting_advice(corpus: Corpus) -> list[str]:
    """A suggestion, for data on which adapting is likely to help."""
    speakers = _members(corpus.table["speaker"])
    enough = len(speakers) > 2 and np.median([len(rows) for rows in speakers]) >= _ENOUGH_SEQUENCES
    if enough and mixes_classes(speakers, corpus.labels):
        return [
            f"If you will have several sequences from each new {corpus.unit}, --adapt speaker may do better."
        ]
    return []


def _members(names: pd.Series) -> list[Array]:
    return cohorts_of([Utterance(cohort=name) for name in names])


def pools_of(corpus: Corpus, per: str) -> Array:
    """Each sequence's value in the column `per`."""
    values = corpus.table[corpus.user_column(per, "--per")]
    if (blank := values == "").any():
        count = count_of(blank.sum(), "sequence has", "sequences have")
        raise SeqkernError(f"--per: {count} no {per}: {some_sorted(corpus.table['name'][blank])}.")
    return np.array(values.tolist())


def check_one_label(corpus: Corpus, per: str) -> None:
    """A decision can be right or wrong only if the pool's sequences agree."""
    labels = corpus.table["label"].groupby(pools_of(corpus, per)).nunique()
    if (labels > 1).any():
        raise SeqkernError(
            f"--per: one decision for each {per} needs one label for each, but these have several: "
            f"{some_sorted(labels.index[labels > 1])}."
        )


def for_pooling(corpus: Corpus, per: str) -> Corpus:
    """The corpus with each pool under one speaker, so that no fold parts it, and no interval counts it twice."""
    pools, speakers = pd.Series(pools_of(corpus, per), dtype=object), corpus.table["speaker"]
    are_known = speakers.nunique() > 1
    speakers = speakers.where((speakers != "") & are_known, pools)
    joined = speakers.groupby(joined_groups(speakers, pools)).transform("first").astype(object)
    origins = corpus.origins if are_known else corpus.origins | {"unit": per}
    return replace(corpus, table=corpus.table.assign(speaker=joined), origins=origins)


def with_fold_groups(corpus: Corpus, grouped: Corpus, per: str | None) -> tuple[Corpus, list[str]]:
    """What methods are fitted on: the speakers that `train` would see, in folds that go by those of `grouped`."""
    if (groups := grouped.table["speaker"]).tolist() == corpus.table["speaker"].tolist():
        return corpus, []
    note = (
        f"A model calibrates itself without keeping each {per} whole, so its probabilities, threshold or intervals "
        f"may be off. Pass --speaker-column {per}, here and in training."
    )
    fitted = replace(corpus, table=corpus.table.assign(**{FOLD_GROUP: groups}))
    return fitted, [] if groups.is_unique else [note]


def pool_names(corpus: Corpus, per: str | None) -> Array:
    """What each sequence's answer goes under: its pool's name, or its own."""
    return pools_of(corpus, per) if per else np.array(corpus.table["name"].tolist())


def check_pools_whole(pools: Array, folds: list[Fold], per: str) -> None:
    for train, test in folds:
        if parted := set(pools[train]) & set(pools[test]):
            raise SeqkernError(
                f"--per: this protocol has a {per} on both sides of a split ({some_sorted(parted)}), so the model "
                "could answer by recognising it. Use --protocol speaker-folds."
            )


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
