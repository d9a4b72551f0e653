"""A sequence of frames as it was found: picking its columns, and mending its gaps."""

import re
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from seqkern.core.errors import SeqkernError
from seqkern.core.messages import count_of, some
from seqkern.core.records import Array
from seqkern.io.tables.frames import Table
from seqkern.io.tables.names import column_key

# A gap is short if it is within either of these, and most of its column is there.
_SHORT_FRAMES, _SHORT_SHARE = 5, 0.05


class Series(NamedTuple):
    """Every column of numbers, as `(n_frames, n_columns)`.

    Attributes:
        names: Those columns' names, if they have any.
        texts: The names of the columns that hold something else.
        tabular: Whether it comes from a table, where an index or a clock often stands beside the features.
    """

    values: Array
    names: Sequence[str] | None = None
    texts: Sequence[str] = ()
    tabular: bool = False


def series_of(table: Table) -> Series:
    columns = dict(zip(table.names or places(len(table.columns)), map(_numbers, table.columns), strict=True))
    numbers = {name: column for name, column in columns.items() if column is not None}
    texts = [name for name in columns if name not in numbers]
    values = np.column_stack(list(numbers.values())) if numbers else np.empty((0, 0))
    values = values if values.dtype == np.float32 else values.astype(float, copy=False)
    return Series(values, list(numbers) if table.names or texts else None, texts, tabular=True)


def places(count: int) -> list[str]:
    """What columns without names are called."""
    return [f"column {place + 1}" for place in range(count)]


def picked(series: Series, wanted: Sequence[str] | None) -> Array:
    """The `wanted` columns, in that order. Where either side has no names, they go by place."""
    width = series.values.shape[1]
    if wanted is None or series.values.size == 0 or series.names == wanted:
        return series.values
    by_place = all(re.fullmatch(r"column \d+", name) for name in wanted)
    if width == len(wanted) and (series.names is None or by_place):
        return series.values
    names = series.names if series.names and not (by_place and not series.texts) else places(width)
    found = {column_key(name): place for place, name in enumerate(names)}
    if not all(column_key(name) in found for name in wanted):
        has = f"the columns {some(series.names)}" if series.names else f"{count_of(width, 'unnamed column')}"
        raise SeqkernError(f"has {has}, and needs {some(wanted)}.")
    return series.values[:, [found[column_key(name)] for name in wanted]]


def _numbers(column: Array) -> Array | None:
    if column.dtype.kind in "biuf":
        return column
    try:
        return None if column.dtype.kind in "mM" else column.astype(float)
    except (TypeError, ValueError):
        return None


def unpadded(values: Array) -> Array:
    """The sequence without the frames at its end that are NaN throughout, unless all are."""
    if values.dtype.kind != "f" or values.size == 0 or not np.isnan(values[-1]).all():
        return values
    present = np.flatnonzero(~np.isnan(values).reshape(len(values), -1).all(axis=1))
    return values[: present[-1] + 1] if len(present) else values


def mended(values: Array) -> tuple[Array, int]:
    """The sequence with no padding and no gaps, and the number of values that were interpolated."""
    values = unpadded(values)
    if values.dtype.kind != "f" or not (missing := np.isnan(values)).any():
        return values, 0
    frames, steps = values.reshape(len(values), -1).copy(), np.arange(len(values))
    most = max(_SHORT_FRAMES, int(_SHORT_SHARE * len(values)))
    for column, absent in zip(frames.T, missing.reshape(frames.shape).T, strict=True):
        longest = np.diff(np.r_[-1, steps[~absent], len(values)]).max() - 1
        if longest > most or absent.mean() > 0.5:
            raise SeqkernError(
                f"holds NaN or missing values in {absent.sum():,} of {count_of(len(values), 'frame')}, "
                f"{longest:,} in a row: too many to interpolate."
            )
        column[absent] = np.interp(steps[absent], steps[~absent], column[~absent])
    return frames.reshape(values.shape), int(missing.sum())


def gap_notes(counts: list[int]) -> list[str]:
    """What to say, given the number of values that were interpolated in each sequence."""
    values, sequences = count_of(sum(counts), "missing value"), count_of(len(counts), "sequence")
    note = f"Interpolated {values}, in {np.count_nonzero(counts):,} of {sequences}."
    return [note] if any(counts) else []
