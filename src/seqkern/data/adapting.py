"""Marking the groups, such as speakers, that a classifier adapts to."""

from dataclasses import replace

import numpy as np
import pandas as pd

from seqkern.classifiers.cohorts import cohorts_of, mixes_classes
from seqkern.core.errors import SeqkernError
from seqkern.core.messages import count_of
from seqkern.core.records import Array, Utterance
from seqkern.data.corpus import Corpus
from seqkern.io.rows import COHORT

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
    if corpus.targets:
        raise SeqkernError("--adapt works with classes only, and not with --regress.")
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
    if enough and not corpus.targets and mixes_classes(speakers, corpus.labels):
        return ["If you will have several sequences from each new speaker, --adapt speaker may do better."]
    return []


def _members(names: pd.Series) -> list[Array]:
    return cohorts_of([Utterance(cohort=name) for name in names])
