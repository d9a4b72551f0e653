"""One table with many sequences: a row for each frame, and a column that says whose it is."""

import re
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from seqkern.core.errors import SeqkernError
from seqkern.core.messages import some
from seqkern.core.records import Array
from seqkern.io.series import Series, series_of
from seqkern.io.tables.formats import cell_text
from seqkern.io.tables.frames import Table
from seqkern.io.tables.names import LABEL_HEADERS, OTHER_LABEL_HEADERS, SPEAKER_HEADERS, column_key, words_of

_WHOLES = (
    "sequence|seq|series|timeseries|case|instances?|trial|recording|record|segment|window|utterance|clip"
)
_ID = re.compile(
    f"u?id|({_WHOLES}|example|session|take|run|rep|repetition)(id|no|num|number|index|idx|name)?"
    "|(sample|unique|item|ts|file|gesture)id"
)
_TIME = re.compile(
    r"(t|time|timestamp|timestep|timepoints?|datetime|date|ds|step|frame)(s|sec|ms|us|ns|idx|index)?"
)
_CHANNEL = re.compile(r"(channel|variable|dim|dimension|sensor|axis|kind|feature)(id|name)?")


class LongTable(NamedTuple):
    """The sequences in order of first appearance, each with its id and the facts that hold all through it."""

    sequences: list[Series]
    ids: list[str]
    facts: list[dict[str, str]]


def split_table(table: Table, id_columns: Sequence[str] = ()) -> LongTable | None:
    """The table's sequences, or None if nothing says that it holds more than one."""
    if not id_columns and not _named(table, _ID) and not _among(table, SPEAKER_HEADERS):
        return None
    columns = dict(zip(table.names or map(str, range(1, len(table.columns) + 1)), table.columns, strict=True))
    asked = {column_key(name): name for name in id_columns}
    if absent := asked.keys() - set(map(column_key, columns)):
        raise SeqkernError(
            f"--id-column: there is no column {asked[min(absent)]}. Its columns: {some(columns, 50)}."
        )
    orders = (_ranks(columns[name]) for name in _named(table, _TIME))
    times = next((order for order in orders if order is not None), None)
    keys = [name for name in columns if column_key(name) in asked] or _own_keys(table, columns, times)
    if not keys or len(table.columns[0]) == 0:
        return None
    owners = _owners([columns[name] for name in keys])
    if owners.max() == 0 and not id_columns:
        return None
    _check(table, columns, keys, owners, times)
    order = np.argsort(owners, kind="stable") if times is None else np.lexsort((times, owners))
    starts = np.flatnonzero(np.diff(owners[order], prepend=-1))
    rest = {name: column for name, column in columns.items() if name not in keys}
    whole = series_of(Table(table.names and list(rest), list(rest.values())))
    if whole.values.size == 0:
        raise SeqkernError("has no column of numbers besides its ids.")
    firsts = order[starts]
    facts = {
        name: _texts(column[firsts]) for name, column in columns.items() if _holds_through(column, owners)
    }
    for name in _among(table, LABEL_HEADERS)[:1]:
        if name not in facts:
            raise SeqkernError(
                f"its {name} changes within a sequence. Name the columns that tell sequences apart: "
                f"--id-column {' --id-column '.join([*keys, name])}."
            )
    return LongTable(
        [whole._replace(values=values) for values in np.split(whole.values[order], starts[1:])],
        ["/".join(parts) for parts in zip(*(facts[name] for name in keys), strict=True)],
        [dict(zip(facts, values, strict=True)) for values in zip(*facts.values(), strict=True)],
    )


def _named(table: Table, pattern: re.Pattern[str]) -> list[str]:
    return [name for name in table.names or [] if pattern.fullmatch("".join(words_of(name)))]


def _among(table: Table, headers: Sequence[str]) -> list[str]:
    return [name for header in headers for name in table.names or [] if column_key(name) == header]


def _own_keys(table: Table, columns: dict[str, Array], times: Array | None) -> list[str]:
    """The id columns. Trials are often numbered afresh for each person, split or class, which then count too."""
    # An id that changes with nearly every row numbers frames.
    ids = [n for n in _named(table, _ID) if 2 * (_owners([columns[n]]).max(initial=0) + 1) <= len(columns[n])]
    keys = ids
    for name in _among(table, [*SPEAKER_HEADERS, "split"]):
        if not keys or not _holds_through(columns[name], _owners([columns[key] for key in keys])):
            keys = [name, *keys]
    for name in _among(table, [*LABEL_HEADERS, *OTHER_LABEL_HEADERS])[:1] if keys else []:
        if not ids or (times is not None and _restarts(_owners([columns[key] for key in keys]), times)):
            keys = [*keys, name]
    return keys


def _check(
    table: Table, columns: dict[str, Array], keys: list[str], owners: Array, times: Array | None
) -> None:
    for name in keys:
        if "" in _texts(columns[name][np.unique(owners, return_index=True)[1]]):
            raise SeqkernError(f"some rows have no {name}, so they belong to no sequence. Fill it in.")
    if times is None:
        return
    repeated = 1.5 * _owners([owners, times]).max() < len(times)
    if channels := [
        n for n in _named(table, _CHANNEL) if repeated and not _holds_through(columns[n], owners)
    ]:
        raise SeqkernError(
            f"has a row for each {channels[0]} at each time. Give each {channels[0]} a column."
        )
    if _restarts(owners, times):
        raise SeqkernError(
            f"its time starts again within one {' and '.join(keys)}. "
            "Name all the columns that tell sequences apart, each with --id-column."
        )


def _restarts(owners: Array, times: Array) -> bool:
    """Whether a sequence comes back to a time that it has left. A coarse clock repeats times side by side."""
    moments = _owners([owners, times])[np.argsort(owners, kind="stable")]
    return bool(np.count_nonzero(np.diff(moments)) > moments.max())


def _owners(columns: list[Array]) -> Array:
    """A number for each row, shared by those that agree in all the columns, in order of first appearance."""
    import pandas as pd

    owners = np.zeros(len(columns[0]), np.int64)
    for column in columns:
        try:
            codes = pd.factorize(column, use_na_sentinel=False)[0]
        except TypeError as error:
            raise SeqkernError("a column holds lists or records, and not single values.") from error
        owners = pd.factorize(owners * len(codes) + codes)[0]
    return owners


def _holds_through(column: Array, owners: Array) -> bool:
    return bool(_owners([owners, column]).max(initial=0) == owners.max(initial=0))


def _ranks(column: Array) -> Array | None:
    """Times as numbers, or None where they can't all be put in order and the rows' own order must do."""
    import pandas as pd

    if column.dtype.kind == "O":
        column = pd.to_datetime(pd.Series(column), format="ISO8601", errors="coerce", utc=True)
    ranks = pd.factorize(column, sort=True)[0]
    return ranks if (ranks >= 0).all() else None


def _texts(values: Array) -> list[str]:
    import pandas as pd

    return ["" if pd.isna(value) else cell_text(value) for value in pd.Series(values).tolist()]
