"""Corpora put together, or with a split or folds that they did not come with."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

from seqkern.core.errors import SeqkernError
from seqkern.core.folds import Fold, joined_groups
from seqkern.core.messages import count_of, some, some_sorted
from seqkern.core.records import Array
from seqkern.corpus.corpus import CORPUS, NUMBER_COLUMNS, Corpus, plural
from seqkern.corpus.duplicates import with_copies_tied
from seqkern.corpus.listing import SPLITS
from seqkern.io.tables.names import column_key


def merged(corpora: list[Corpus]) -> Corpus:
    """Several corpora as one, with a column that says where each row came from."""
    if len(corpora) == 1:
        return corpora[0]
    names = _distinct_names(corpora)
    parts = [
        replace(c, table=c.table.assign(**{CORPUS: name})) for c, name in zip(corpora, names, strict=True)
    ]
    whole = _stacked(parts, names, " and ".join(corpus.title for corpus in corpora))
    own_notes = [
        f"{name}: {note}" for corpus, name in zip(corpora, names, strict=True) for note in corpus.notes
    ]
    sides = whole.table.groupby("label")[CORPUS].nunique().drop("", errors="ignore")
    if (sides < len(corpora)).any():
        whole.notes.append(
            f"Not every corpus has {some_sorted(sides.index[sides < len(corpora)])}, so a model may learn the "
            "corpus in place of the class. --map renames classes, and --where label=... selects them."
        )
    return replace(whole, notes=own_notes + whole.notes, origins={"unit": corpora[0].unit})


def with_shared_classes(training: Corpus, testing: Corpus) -> tuple[Corpus, Corpus, list[str]]:
    """Both corpora with only the classes that both have, and notes on what that leaves out."""
    kept, notes = without_unknown_labels(testing.table, training.table["label"])
    testing = testing.subset(kept.to_numpy())
    shared = training.table["label"].isin(set(testing.table["label"]))
    # With one class in common, there would be nothing left to tell apart.
    if not shared.all() and testing.table["label"].nunique() > 1:
        absent = some_sorted(training.table["label"][~shared])
        notes.append(
            f"Left out {count_of((~shared).sum(), 'training sequence')} of classes that the test lacks: {absent}."
        )
        training = training.subset(shared.to_numpy())
    return training, testing, notes


def across(training: Corpus, testing: Corpus) -> tuple[Corpus, list[str]]:
    """Two corpora as one with a split, which is analysed as the first alone would be."""
    # Numbers from Python lie in a column of another name than those from files.
    own = dict(zip(testing.targets.values(), training.targets.values(), strict=True))
    testing = replace(
        testing, table=testing.table.assign(**{new: testing.table[old] for old, new in own.items()})
    )
    sides = {"train": training, "test": testing}
    parts = [
        replace(corpus, table=corpus.table.assign(split=side, fold="")) for side, corpus in sides.items()
    ]
    whole = _stacked(parts, list(sides), f"{training.title} to {testing.title}")
    origins = training.origins | {"splits": "--test"}
    return replace(
        whole, notes=training.notes, origins=origins, sample_rate=training.sample_rate
    ), whole.notes


def _stacked(corpora: list[Corpus], names: list[str], title: str) -> Corpus:
    """The rows of all, each under its corpus's name. Its notes are only those on putting them together."""
    first = corpora[0]
    for other in corpora[1:]:
        check_alike(first, other)
    speakers, notes = _speakers(corpora, names)
    parts = zip(corpora, names, speakers, strict=True)
    table = pd.concat(
        [c.table.assign(name=f"{name}/" + c.table["name"], speaker=own) for c, name, own in parts],
        ignore_index=True,
    )
    texts = [column for column in table if column not in NUMBER_COLUMNS]
    in_memory = any(corpus.records for corpus in corpora)
    whole = replace(
        first,
        title=title,
        synthetic=any(corpus.synthetic for corpus in corpora),
        table=table.fillna(dict.fromkeys(texts, "")).astype(dict.fromkeys(texts, object)),
        sample_rate=first.sample_rate and min(corpus.sample_rate or 0 for corpus in corpora),
        records=[record for corpus in corpora for record in corpus.sequences()] if in_memory else None,
        notes=notes,
        sources=sorted({source for corpus in corpora for source in corpus.sources}),
        columns=next((corpus.columns for corpus in corpora if corpus.columns), None),
    )
    return with_copies_tied(whole)


def check_alike(one: Corpus, other: Corpus) -> None:
    def contents(corpus: Corpus) -> str:
        frames = (
            f"the columns {some(corpus.columns)}"
            if corpus.columns
            else f"frames of {count_of(corpus.n_features or 0, 'feature')}"
        )
        return "audio" if corpus.sample_rate else frames

    names = [set(map(column_key, corpus.columns)) for corpus in (one, other) if corpus.columns]
    if one.n_features != other.n_features or (len(names) == 2 and names[0] != names[1]):
        advice = " Leave the odd ones out with --ignore-column." if len(names) == 2 else ""
        raise SeqkernError(
            f"{one.title} holds {contents(one)}, but {other.title} holds {contents(other)}.{advice}"
        )


def _distinct_names(corpora: list[Corpus]) -> list[str]:
    names = [corpus.name for corpus in corpora]
    return [f"{name}{place + 1}" if names.count(name) > 1 else name for place, name in enumerate(names)]


def _speakers(corpora: list[Corpus], names: list[str]) -> tuple[list[pd.Series], list[str]]:
    """Each corpus's speakers. Where unrelated corpora use the same names, each gets its corpus's in front."""
    owners, marks = zip(
        *((index, mark) for index, c in enumerate(corpora) for mark in _whereabouts(c)), strict=True
    )
    family = dict(zip(owners, joined_groups(owners, marks).tolist(), strict=True))
    speakers = [corpus.table["speaker"] for corpus in corpora]
    uses = Counter(
        name for name, _ in {(name, family[i]) for i, own in enumerate(speakers) for name in own if name}
    )
    if not (clashing := [name for name, count in uses.items() if count > 1]):
        return speakers, []
    prefixes = {number: names[index] for index, number in reversed(family.items())}
    note = (
        f"The {plural(corpora[0].unit)} {some_sorted(clashing)} occur in more than one corpus, and are taken for "
        "different ones. If they are the same, list all the files in one manifest."
    )
    return [own.where(own == "", f"{prefixes[family[i]]}/" + own) for i, own in enumerate(speakers)], [note]


def _whereabouts(corpus: Corpus) -> set[str]:
    """What two parts of one corpus have in common: recordings, or folders, once train and test are set aside."""
    folders = {Path(path).parent for path in set(corpus.table["path"])}
    plain = {"/".join(part for part in folder.parts if part.lower() not in SPLITS) for folder in folders}
    return plain | set(corpus.table["file_digest"]) | ({"memory"} if corpus.name == "memory" else set())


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
    count = count_of(
        (~kept).sum(), "test sequence with an unknown label", "test sequences with unknown labels"
    )
    note = f"Left out {count}: {some_sorted(table['label'][~kept])}."
    return kept, [] if kept.all() else [note]


def rows_to_test(corpus: Corpus) -> Array | None:
    """A mask of the rows in the corpus's test split, or None unless it has both those and others."""
    tested = (corpus.table["split"] == "test").to_numpy()
    return tested if tested.any() and not tested.all() else None
