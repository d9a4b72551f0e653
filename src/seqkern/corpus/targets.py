"""The numbers that regression predicts."""

import re
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from seqkern.core.errors import SeqkernError
from seqkern.core.messages import count_of, some
from seqkern.core.tasks import Regression
from seqkern.corpus.corpus import Corpus
from seqkern.io.rows import STRATUM
from seqkern.io.tables.names import number_in

# What `regress` may be: off, on for the numbers that come with the data, or their columns.
Regress = bool | str | Sequence[str] | None
_FEWEST = 4


def target_names(regress: Regress, y: Any = None) -> list[str]:
    """The names that were asked for, or those that `y` has, or else "target"."""
    if regress is not True:
        return [regress] if isinstance(regress, str) else list(dict.fromkeys(regress or []))
    if np.ndim(y) < 2:
        return [str(getattr(y, "name", None) or "target")]
    return [str(name) for name in getattr(y, "columns", [f"target{n + 1}" for n in range(np.shape(y)[1])])]


def with_targets(corpus: Corpus, names: list[str], skip_unusable: bool = False) -> Corpus:
    """The corpus with those columns as what is to be predicted."""
    columns = {name: _numbered_column(corpus, name) for name in names}
    cells = corpus.table[list(columns.values())]
    values = cells.map(number_in).to_numpy(float)
    faults = [
        f"{corpus.table['name'].iloc[row]}: its {names[place]} is {cells.iloc[row, place] or 'empty'}"
        for row, place in np.argwhere(np.isnan(values))
    ]
    usable = ~np.isnan(values).any(axis=1)
    if faults and not (skip_unusable and usable.any()):
        advice = " Mend them, or pass --skip-unusable to go on without them." * bool(usable.any())
        count = count_of(len(faults), "value is not a number", "values are not numbers")
        raise SeqkernError(f"{corpus.title}: {count}.{advice}\n  " + some(faults, 5, "\n  "))
    kept = corpus.subset(usable)
    numbers = dict(zip(columns.values(), values[usable].T.astype(str).astype(object), strict=True))
    strata = Regression().strata(values[usable]).astype(str).astype(object)
    skipped = [f"Skipped {(~usable).sum():,} without a number: {some(faults, 5, '; ')}."] * bool(faults)
    return replace(
        kept,
        table=kept.table.assign(**numbers, **{STRATUM: strata}),
        targets=columns,
        notes=kept.notes + skipped,
    )


def check_targets_vary(corpus: Corpus) -> None:
    for name, values in zip(corpus.targets, corpus.labels.T, strict=False):
        if len(values) < _FEWEST:
            raise SeqkernError(
                f"--regress needs {_FEWEST} sequences or more, and {corpus.title} has {len(values)}."
            )
        if np.ptp(values) == 0:
            raise SeqkernError(
                f"--regress: every {name} in {corpus.title} is {values[0]:g}, so there is nothing to learn."
            )


def _numbered_column(corpus: Corpus, name: str) -> str:
    column = corpus.user_column(name, "--regress")
    with_commas = [cell for cell in corpus.table[column] if "," in cell]
    if with_commas and all(re.fullmatch(r"[+-]?[1-9]\d{0,2},\d{3}", cell) for cell in with_commas):
        raise SeqkernError(
            f"{corpus.title}: the comma in the {name} {with_commas[0]} may mark thousands or decimals. "
            "Write the numbers with a decimal point, and with nothing between the thousands."
        )
    return column
