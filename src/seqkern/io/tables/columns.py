"""Which columns of a corpus's frames are features. Indices, clocks, text and labels are not."""

import math
import os
import re
from collections import Counter, defaultdict
from collections.abc import Collection, Sequence
from dataclasses import replace
from itertools import pairwise
from pathlib import Path
from shlex import quote
from typing import Any, NamedTuple, Protocol, runtime_checkable

import numpy as np

from seqkern.core.errors import SeqkernError
from seqkern.core.messages import count_of, some
from seqkern.core.records import Array, Frames, Utterance
from seqkern.io.frame_files import Reading, is_frames, open_frames
from seqkern.io.series import Series, picked, places, series_of, unpadded
from seqkern.io.tables.frames import table_of_dataframe
from seqkern.io.tables.names import LABEL_HEADERS, SPEAKER_HEADERS, column_key, words_of

# In `keep`, this stands for every column of numbers.
EVERY_COLUMN = "*"

_UNITS = "(s|secs?|seconds|ms|msec|millis|milliseconds|us|µs|ns|nanos|utc|unix|epoch)*"
# These names say enough. The ones below count only where the values behave accordingly.
_SURELY = {
    "an index": re.compile(r"unnamed\d*|index|idx|level0|(row|frame|sample)(id|no|num|number|index|idx)|row"),
    "time": re.compile(f"(unix|epoch|utc)?(time(stamp|step)?s?|date(time)?){_UNITS}|.*timestamp.*"),
    "a label": re.compile(
        r"(class|target|category|emotion)(id|name|code|index)?|.*labels?(id|name|code)?|groundtruth"
    ),
}
_TIME_WORD = re.compile(
    rf"\w*(time|stamp|clock|elapsed|date|zeit|temps|tiempo)\w*|t|ts|ticks?|min|minutes|{_UNITS}"
)
_INDEX_WORD = re.compile(r"i|n|no|nr|num|number|id|idx|index|row|frame|sample|step|seq|counter|count|packet")
_CODE_WORD = re.compile(r"id|class|target|activity|gesture|trial|session|fold|split|recording")
_FEWEST_STEPS = 8
_GIVES_AWAY = 0.9


class Traits(NamedTuple):
    """How each column of one sequence behaves. The arrays have one value a column."""

    names: tuple[str, ...] | None
    texts: tuple[str, ...]
    first: Array
    last: Array
    constant: Array
    rising: Array
    even: Array


class Features(NamedTuple):
    """The columns to use, or None for all of them by place; the keys of others that may occur; and what to say."""

    columns: list[str] | None
    others: Collection[str]
    notes: list[str]

    def of(self, series: Series) -> Array:
        """The sequence's features. One with a column that most others lack is refused, and not trimmed."""
        values = picked(series, self.columns)
        known = {*map(column_key, self.columns or []), *self.others}
        names = series.names or (places(series.values.shape[1]) if values is not series.values else [])
        if self.columns and (odd := [name for name in names if column_key(name) not in known]):
            raise SeqkernError(f"has a column {odd[0]}, which most lack. Leave it out with --ignore-column.")
        return values


def traits_of(series: Series) -> Traits | None:
    values = unpadded(series.values)
    if values.size == 0:
        return None
    low, high = np.fmin.reduce(values), np.fmax.reduce(values)
    rising = even = np.zeros(len(low), bool)
    if series.tabular and len(values) > 1:
        with np.errstate(all="ignore"):
            steps = np.diff(values, axis=0)
            rising = ~(steps < 0).any(axis=0) & (high > low)
            usual = np.median(steps, axis=0)
            even = rising & (usual > 0) & ((np.abs(steps - usual) <= 0.2 * usual).mean(axis=0) >= 0.8)
            even &= len(steps) >= _FEWEST_STEPS
    names = None if series.names is None else tuple(series.names)
    return Traits(names, tuple(series.texts), low, high, ~(high > low), rising, even)


def choose_features(
    traits: Sequence[Traits],
    labels: Sequence[str] | None = None,
    ignore: Collection[str] = (),
    keep: Collection[str] = (),
    wanted: Sequence[str] | None = None,
) -> Features:
    """Settle the features of sequences with these `traits`. A trained model knows the ones that are `wanted`."""
    named = [row for row, each in enumerate(traits) if each.names is not None]
    width = Counter(len(each.first) for each in traits).most_common(1)[0][0]
    rows = named or [row for row, each in enumerate(traits) if len(each.first) == width]
    columns = _gathered([traits[row] for row in rows], [labels[row] if labels else "" for row in rows])
    if wanted is None:
        left_out = _not_features(columns, ignore, keep)
        usual = [c.name for c in columns.values() if c.name not in left_out and 2 * len(c.first) >= len(rows)]
        if not usual:
            names = some([column.name for column in columns.values()])
            raise SeqkernError(f"no column of numbers is left that most sequences have. Found: {names}.")
        chosen, others = usual if named or left_out else None, _keys(left_out)
    else:
        trained = _keys(wanted)
        extra = [column.name for key, column in columns.items() if key not in trained]
        # Where one side has no names, none match, and the columns go by place.
        left_out = (
            {} if len(extra) == len(columns) == len(wanted) else dict.fromkeys(extra, "not in the model")
        )
        chosen, others = list(wanted), set(columns)
    said = left_out | {name: "text" for each in traits for name in each.texts}
    notes = [_note(said, wanted is None)] if said else []
    if named and len(named) < len(traits):
        count = count_of(len(traits) - len(named), "sequence has", "sequences have")
        notes.append(f"{count} no header, so the columns go by place there.")
    return Features(chosen, others, notes)


class _Column(NamedTuple):
    """One column in all the sequences that have it."""

    name: str
    first: Array
    last: Array
    labels: Array
    constant: bool
    rising: bool
    even: bool


def _gathered(traits: list[Traits], labels: list[str]) -> dict[str, _Column]:
    by_header = defaultdict(list)
    for row, each in enumerate(traits):
        by_header[each.names].append(row)
    parts = defaultdict(list)
    for header, rows in by_header.items():
        first, last, *flags = (np.array([traits[row][field] for row in rows]).T for field in range(2, 7))
        own = np.array([labels[row] for row in rows])
        for i, name in enumerate(header or places(len(first))):
            parts[column_key(name)].append(
                _Column(name, first[i], last[i], own, *(f[i].all() for f in flags))
            )
    columns = {}
    for key, own_parts in parts.items():
        names, firsts, lasts, classes, constant, rising, even = zip(*own_parts, strict=True)
        values = np.concatenate(firsts), np.concatenate(lasts), np.concatenate(classes)
        columns[key] = _Column(names[0], *values, all(constant), all(rising), all(even))
    return columns


def _keys(names: Collection[str]) -> set[str]:
    """A number stands for the column in that place, where they have no names."""
    return {column_key(spelling) for name in names for spelling in (name, f"column {name}")}


def _not_features(
    columns: dict[str, _Column], ignore: Collection[str], keep: Collection[str]
) -> dict[str, str]:
    """The names of the columns to leave out, each with the reason."""
    asked = {column.name: "as asked" for key, column in columns.items() if key in _keys(ignore)}
    if EVERY_COLUMN in keep:
        return asked
    undecided = [c for key, c in columns.items() if c.name not in asked and key not in _keys(keep)]
    found = {column.name: reason for column in undecided if (reason := _reason(column))}
    if found and len(found) + len(asked) == len(columns):
        # A table's only column is its signal, whatever it looks like.
        del found[([name for name in found if not _sure_reason(name)] or list(found))[-1]]
    if not all(column.constant for column in columns.values() if column.name not in found):
        _refuse_giveaways([column for column in undecided if column.name not in found])
    return asked | found


def _sure_reason(name: str) -> str | None:
    letters = "".join(words_of(name))
    if column_key(name) in (*LABEL_HEADERS, *SPEAKER_HEADERS):
        return "a label"
    return next((reason for reason, pattern in _SURELY.items() if pattern.fullmatch(letters)), None)


def _reason(column: _Column) -> str | None:
    words = words_of(column.name)
    if reason := _sure_reason(column.name):
        return reason
    if np.isnan(column.first).all():
        return "empty"
    if column.constant and any(map(_CODE_WORD.fullmatch, words)):
        return "a label"
    if column.rising and any(map(_TIME_WORD.fullmatch, words)):
        return "time"
    if column.rising and all(map(_INDEX_WORD.fullmatch, words)):
        return "an index"
    # A clock that runs through all the recordings never shows one time twice.
    apart = len(column.first) > 3 and (np.sort(column.first)[1:] >= np.sort(column.last)[:-1]).all()
    if column.even or (column.rising and (apart or column.first.min() > 1e9)):
        return "rises like an index or a clock"
    return None


def _refuse_giveaways(columns: list[_Column]) -> None:
    if names := [column.name for column in columns if column.constant and _gives_class_away(column)]:
        raise SeqkernError(
            f"The column {names[0]} is constant within every sequence and gives the class away. Leave it out with "
            f"--ignore-column {quote(names[0])}, or use it with --keep-column {quote(names[0])}."
            + (f" The same holds for {some(names[1:])}." if names[1:] else "")
        )


def _gives_class_away(column: _Column) -> bool:
    """Whether its values, in order, run through the classes in a few pure stretches."""
    n_classes = len(set(column.labels))
    if n_classes < 2 or len(column.labels) < 2 * n_classes:
        return False
    by_value = defaultdict[float, Counter[str]](Counter)
    for value, label in zip(np.nan_to_num(column.first).tolist(), column.labels, strict=True):
        by_value[value][label] += 1
    commonest = [by_value[value].most_common(1)[0] for value in sorted(by_value)]
    stretches = 1 + sum(one[0] != other[0] for one, other in pairwise(commonest))
    pure = sum(count for _, count in commonest) >= _GIVES_AWAY * len(column.labels)
    return pure and 1 < stretches <= max(n_classes, len(column.labels) // 5)


def _note(reasons: dict[str, str], can_keep: bool) -> str:
    listed = some([f"{name} ({reason})" for name, reason in reasons.items()], 20)
    note = f"Left out, as not features: {listed}."
    if can_keep and set(reasons.values()) - {"text", "as asked", "empty"}:
        note += " --keep-column NAME uses one."
    return note


@runtime_checkable
class _DataFrame(Protocol):
    """One of pandas, which need not be imported to know it."""

    columns: Any
    iloc: Any


@runtime_checkable
class _OtherTable(Protocol):
    """One of Polars or Arrow."""

    columns: Any
    to_pandas: Any


def is_dataframe(item: Any) -> bool:
    return isinstance(item, _DataFrame)


def with_features(
    records: list[Utterance],
    labels: Sequence[str] | None = None,
    ignore: Collection[str] = (),
    keep: Collection[str] = (),
    wanted: Sequence[str] | None = None,
) -> tuple[list[Utterance], list[str]]:
    """The records with their tables as `Frames` of features, and notes. The rest is as for `choose_features`."""
    found = {
        row: series for row, record in enumerate(records) if (series := _series(record.data)) is not None
    }
    traits = {row: each for row, series in found.items() if (each := traits_of(series))}
    if empty := found.keys() - traits.keys():
        raise SeqkernError(f"Sequence {min(empty)} has no rows, or no column of numbers.")
    if not found:
        return records, []
    features = choose_features(
        list(traits.values()), labels and [labels[row] for row in found], ignore, keep, wanted
    )
    records = list(records)
    for row, series in found.items():
        try:
            records[row] = replace(records[row], data=Frames(features.of(series), columns=features.columns))
        except SeqkernError as error:
            raise SeqkernError(f"Sequence {row} {error}") from None
    return records, features.notes


def _series(item: Any) -> Series | None:
    if isinstance(item, str | os.PathLike) and is_frames(os.fspath(item)):
        return open_frames(Path(item), Reading())(math.nan)
    if isinstance(item, np.ndarray | None):  # A protocol is slow to check, and these come by the thousand.
        return None
    if isinstance(item, _OtherTable) and not is_dataframe(item):
        item = item.to_pandas()
    return series_of(table_of_dataframe(item.reset_index(drop=True))) if is_dataframe(item) else None
