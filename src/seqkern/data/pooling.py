"""The people, or other wholes, whose sequences get one decision together."""

from dataclasses import replace

import numpy as np
import pandas as pd

from seqkern.core.errors import SeqkernError
from seqkern.core.folds import Fold, joined_groups
from seqkern.core.messages import count_of, some_sorted
from seqkern.core.records import Array
from seqkern.data.corpus import Corpus


def pools_of(corpus: Corpus, per: str) -> Array:
    """Each sequence's value in the column `per`."""
    values = corpus.table[corpus.user_column(per, "--per")]
    if (blank := values == "").any():
        count = count_of(blank.sum(), "sequence has", "sequences have")
        raise SeqkernError(f"--per: {count} no {per}: {some_sorted(corpus.table['name'][blank])}.")
    return np.array(values.tolist())


def check_one_label(corpus: Corpus, per: str) -> None:
    """A decision can be right or wrong only if the pool's sequences agree. Numbers are averaged instead."""
    labels = corpus.table["label"].groupby(pools_of(corpus, per)).nunique()
    if not corpus.targets and (labels > 1).any():
        raise SeqkernError(
            f"--per: one decision for each {per} needs one label for each, but these have several: "
            f"{some_sorted(labels.index[labels > 1])}."
        )


def for_pooling(corpus: Corpus, per: str) -> Corpus:
    """The corpus with each pool under one speaker, so that no fold parts it."""
    check_one_label(corpus, per)
    pools, speakers = pd.Series(pools_of(corpus, per), dtype=object), corpus.table["speaker"]
    speakers = speakers.where((speakers != "") & (speakers.nunique() > 1), pools)
    joined = speakers.groupby(joined_groups(speakers, pools)).transform("first").astype(object)
    return replace(corpus, table=corpus.table.assign(speaker=joined))


def check_pools_whole(pools: Array, folds: list[Fold], per: str) -> None:
    for train, test in folds:
        if parted := set(pools[train]) & set(pools[test]):
            raise SeqkernError(
                f"--per: this protocol has a {per} on both sides of a split ({some_sorted(parted)}), so the model "
                "could answer by recognising it. Use --protocol speaker-folds."
            )
