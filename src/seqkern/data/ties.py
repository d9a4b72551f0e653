"""Which sequences are the same sound, in whole or in part."""

import numpy as np
import pandas as pd

from seqkern.core.folds import joined_groups
from seqkern.core.records import Array

# Holds the ties that records from Python came with. No manifest's column has a space in its name.
TIE = "tied with"


def tie_groups(table: pd.DataFrame) -> Array:
    """A number for each row, shared by identical recordings and by segments that overlap."""
    spans = table.assign(
        start=table["start"].fillna(0.0), end=table["end"].fillna(np.inf), item=table["item"].fillna(-1)
    )
    spans = spans.sort_values(["file_digest", "item", "start"])
    reached = spans.groupby(["file_digest", "item"])["end"].cummax()
    before = reached.groupby([spans["file_digest"], spans["item"]]).shift(fill_value=-np.inf)
    overlapping = (spans["start"] >= before - 1e-9).cumsum().sort_index()
    ties = joined_groups(table["digest"], overlapping)
    return joined_groups(ties, table[TIE].where(table[TIE] != "", table["digest"])) if TIE in table else ties
