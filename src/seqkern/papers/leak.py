"""Codebooks that are told each test utterance's label, to show what that mistake would do. Not for any other use."""

from copy import copy
from dataclasses import replace
from typing import Any

import numpy as np

from seqkern.clustering.codebook import Codebook
from seqkern.core.errors import SeqkernError
from seqkern.core.records import Sequences, records_of, take


class OwnClassCodebook(Codebook):
    """Quantise each utterance with its own class's clusters alone, which every class numbers from 0."""

    stage = "embed"  # type: ignore[assignment]
    after_fit = ()  # type: ignore[assignment]
    numbers_apart = False

    def fit(self, X: Sequences, y: Any = None) -> Any:
        if self._has_centres or not self.per_class or not records_of(X)[0].cohort:
            raise SeqkernError("This leak needs a class-wise kernel codebook, in a reading that `leaks`.")
        self.classes_ = np.unique(y).tolist()
        return super().fit(X, y)

    def transform(self, X: Sequences) -> Any:
        records = records_of(X)
        # A class that training lacked has no clusters, so any will do.
        owners = np.array(
            [self.classes_.index(r.cohort) if r.cohort in self.classes_ else 0 for r in records]
        )
        for owner in np.unique(owners):
            own, rows = copy(self), np.flatnonzero(owners == owner)
            first = owner * self.n_clusters if self.numbers_apart else 0
            own.clusterings_ = [self.clusterings_[owner]]
            for row, record in zip(rows, Codebook.transform(own, take(records, rows)), strict=True):
                records[row] = replace(record, data=record.data + first)
        return records


class OwnClassSymbols(OwnClassCodebook):
    """The same, but each cluster keeps its number in the pooled codebook, so no two classes share a symbol."""

    numbers_apart = True
