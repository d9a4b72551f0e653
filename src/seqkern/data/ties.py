"""Which sequences are the same sound, in whole or in part."""

import numpy as np
import pandas as pd

from seqkern.core.folds import joined_groups
from seqkern.core.records import Array
from seqkern.io.rows import TIE


def tie_groups(table: pd.DataFrame) -> Array:
    """A number for each row, shared by copies of a recording and by segments that overlap."""
    spans = table.assign(
        start=table["start"].fillna(0.0), end=table["end"].fillna(np.inf), item=table["item"].fillna(-1)
    )
    spans = spans.sort_values(["file_digest", "item", "start"])
    reached = spans.groupby(["file_digest", "item"])["end"].cummax()
    before = reached.groupby([spans["file_digest"], spans["item"]]).shift(fill_value=-np.inf)
    overlapping = (spans["start"] >= before - 1e-9).cumsum().sort_index()
    ties = joined_groups(table["digest"], overlapping)
    return joined_groups(ties, table[TIE].where(table[TIE] != "", table["digest"])) if TIE in table else ties


def fold_groups(table: pd.DataFrame) -> Array:
    """The same, and where no speakers keep them together, shared by the segments of one recording too.

    Those have a room, a microphone and a voice in common. A class that lies in one recording is exempt, since
    holding that out would leave nothing to learn the class from.
    """
    ties = tie_groups(table)
    if table["speaker"].nunique() > 1 or table["file_digest"].is_unique:
        return ties
    recordings = pd.Series(joined_groups(ties, table["file_digest"]), table.index)
    spread = recordings.groupby(table["label"]).transform("nunique") > 1
    return joined_groups(ties, np.where(spread, recordings, -1 - ties))
