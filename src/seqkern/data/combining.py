"""Corpora with a split or folds that they did not come with."""

from collections.abc import Iterable
from dataclasses import replace

import numpy as np
import pandas as pd

from seqkern.core.errors import SeqkernError
from seqkern.core.folds import Fold
from seqkern.core.messages import some_sorted
from seqkern.core.records import Array
from seqkern.data.corpus import NUMBER_COLUMNS, Corpus


def across(training: Corpus, testing: Corpus) -> tuple[Corpus, list[str]]:
    """Two corpora as one, with a split."""
    if training.n_features != testing.n_features:
        kinds = [
            f"frames of {c.n_features} features" if c.n_features else "audio" for c in (training, testing)
        ]
        raise SeqkernError(f"{training.title} holds {kinds[0]}, but {testing.title} holds {kinds[1]}.")
    kept, notes = without_unknown_labels(testing.table, training.table["label"])
    sides = {"train": training.table, "test": testing.table[kept]}
    table = pd.concat(
        [rows.assign(split=side, fold="", name=f"{side}/" + rows["name"]) for side, rows in sides.items()],
        ignore_index=True,
    )
    table = table.fillna({column: "" for column in table if column not in NUMBER_COLUMNS})
    in_memory = training.records or testing.records
    joined = replace(
        training,
        title=f"{training.title} to {testing.title}",
        synthetic=training.synthetic or testing.synthetic,
        table=table.astype({column: object for column in table if column not in NUMBER_COLUMNS}),
        sample_rate=training.sample_rate and min(training.sample_rate, testing.sample_rate or 0),
        records=training.sequences() + testing.subset(kept.to_numpy()).sequences() if in_memory else None,
        origins=training.origins | {"splits": "--test"},
    )
    return joined, notes


def with_folds(corpus: Corpus, folds: list[Fold]) -> Corpus:
    """The corpus with these folds as its own, so that `--protocol given`, or another tool, can use them."""
    names = np.full(len(corpus), "", dtype=object)
    if len(folds) == 1:
        names[folds[0][0]], names[folds[0][1]] = "train", "test"
        return replace(corpus, table=corpus.table.assign(split=names, fold="")).subset(names != "")
    for number, (_, test) in enumerate(folds, start=1):
        names[test] = str(number)
    return replace(corpus, table=corpus.table.assign(fold=names, split=""))


def without_unknown_labels(table: pd.DataFrame, known: Iterable[str]) -> tuple[pd.Series, list[str]]:
    """A mask of the test rows whose label was trained on, and a note on the others."""
    kept = table["label"].isin(set(known))
    if not kept.any():
        raise SeqkernError(
            f"No test label ({some_sorted(table['label'])}) is a training label ({some_sorted(known)}). "
            "Rename them with --map OLD=NEW."
        )
    note = (
        f"Left out {(~kept).sum()} test sequences with unknown labels: {some_sorted(table['label'][~kept])}."
    )
    return kept, [] if kept.all() else [note]


def rows_to_test(corpus: Corpus) -> Array | None:
    """A mask of the rows in the corpus's test split, or None unless it has both those and others."""
    tested = (corpus.table["split"] == "test").to_numpy()
    return tested if tested.any() and not tested.all() else None
