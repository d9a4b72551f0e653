"""The files of the UCR and UEA archives, which hold one sequence a line: .ts, .tsv and ARFF."""

import io
import re
from collections.abc import Callable
from functools import lru_cache, partial
from pathlib import Path
from typing import NamedTuple

import numpy as np

from seqkern.core.errors import SeqkernError, blaming
from seqkern.core.messages import count_of
from seqkern.core.records import Array
from seqkern.io.files import read_lines
from seqkern.io.tables.formats import cell_text
from seqkern.io.tables.names import (
    LABEL_HEADERS,
    MISSING,
    SERIES_SUFFIXES,
    column_key,
    names_a_file,
    suffix_of,
)

_UCR_NAME = re.compile(r"_(train|test)\.(tsv|txt)$", re.IGNORECASE)
_LINES_ABOVE_SERIES = 10
_UCR_CLASS = re.compile(r"[+-]?\d+(\.0*(e\+?\d+)?|\.\d+e\+\d+)?")
_UCR_VALUE = re.compile(r"[+-]?[\d.]+(e[+-]?\d+)?|nan")


class Case(NamedTuple):
    """One sequence: its label, empty where the file has none, and a function that gives its frames."""

    label: str
    frames: Callable[[], Array]
    is_number: bool = False


def is_series_file(path: str | Path) -> bool:
    if not _UCR_NAME.search(str(path)) or not Path(path).is_file():
        return suffix_of(path) in SERIES_SUFFIXES
    state = Path(path).stat()
    return _is_ucr(Path(path), state.st_size, state.st_mtime_ns)


@lru_cache(maxsize=64)
def _is_ucr(path: Path, *version: int) -> bool:
    """Its lines hold a class's number and then values. A title may stand above them, but no header."""
    try:
        rows = [_ucr_cells(line) for _, line in read_lines(path)[:_LINES_ABOVE_SERIES]]
    except SeqkernError:
        return False  # Whoever reads it next says why.
    first = _first_series(rows)
    return first < len(rows) and all(sum(map(bool, row)) < max(len(rows[first]), 3) for row in rows[:first])


def read_cases(path: Path) -> list[Case]:
    lines = [line for _, line in read_lines(path) if line[0] not in "#%"]
    with blaming(str(path)):
        return {".ts": _ts_cases, ".arff": _arff_cases}.get(suffix_of(path), _ucr_cases)(lines)


def _ts_cases(lines: list[str]) -> list[Case]:
    header = {tag: values for tag, *values in (line.lower().split() for line in lines if line[0] == "@")}
    if "@data" not in header:
        raise SeqkernError("no @data line, so this is not a UEA .ts file.")
    true = {tag for tag, values in header.items() if values[:1] == ["true"]}
    if "@timestamps" in true:
        raise SeqkernError("has time stamps. Resample it to even steps first.")
    width = _stated(header, "@dimensions") or _stated(header, "@dimension") or int("@univariate" in true)
    length = _stated(header, "@serieslength") if "@equallength" in true else 0
    is_number = "@targetlabel" in true
    has_labels = is_number or "@classlabel" in true
    declared = set() if is_number else set(map(_number_or_text, header.get("@classlabel", [])[1:]))

    def frames(values: str, label: str) -> Array:
        if declared and not set(map(_number_or_text, label.lower().split())) <= declared:
            raise SeqkernError(
                f"its label {label[:20]} is not among those of @classLabel. Is the line cut short?"
            )
        return _ts_frames(values, width, length)

    parts = (line.rpartition(":") if has_labels else (line, "", "") for line in lines if line[0] != "@")
    return [
        Case(label.strip(), partial(frames, values, label.strip()), is_number) for values, _, label in parts
    ]


def _stated(header: dict[str, list[str]], tag: str) -> int:
    value = "".join(header.get(tag, []))
    return int(value) if re.fullmatch(r"[0-9]{1,9}", value) else 0


def _ts_frames(text: str, width: int, length: int) -> Array:
    series = [_numbers(values.split(",")) for values in text.replace("?", "nan").split(":")]
    if len({len(values) for values in series}) > 1:
        raise SeqkernError("its dimensions differ in length.")
    if width and len(series) != width:
        raise SeqkernError(f"has {count_of(len(series), 'dimension')}, where the header says {width}.")
    if length and len(series[0]) != length:
        raise SeqkernError(f"has {count_of(len(series[0]), 'value')}, where @seriesLength says {length:,}.")
    return np.column_stack(series)


def _ucr_cases(lines: list[str]) -> list[Case]:
    def frames(line: str) -> Array:
        return _numbers(["nan" if cell in MISSING else cell for cell in _ucr_cells(line)[1:]])[:, None]

    first = _first_series([_ucr_cells(line) for line in lines[:_LINES_ABOVE_SERIES]])
    filled = (line for line in lines[first:] if line.strip('\t;,"'))
    return [Case(_number_or_text(_ucr_cells(line[:100])[0]), partial(frames, line)) for line in filled]


def _ucr_cells(line: str) -> list[str]:
    line = line.lower().replace('"', "")
    if mark := next((mark for mark in "\t;" if mark in line), None):
        return [cell.strip() for cell in line.replace(",", ".").split(mark)]
    return line.replace(",", " ").split() or [""]


def _first_series(rows: list[list[str]]) -> int:
    """The index of the first row that opens with a class and holds values, or else their number."""
    found = (
        i
        for i, row in enumerate(rows)
        if _UCR_CLASS.fullmatch(row[0])
        and any(map(_UCR_VALUE.fullmatch, row[1:]))
        and not any(map(names_a_file, row))
    )
    return next(found, len(rows))


def _arff_cases(lines: list[str]) -> list[Case]:
    from scipy.io import arff

    try:
        rows, about = arff.loadarff(io.StringIO("\n".join(lines)))
    except MemoryError:
        raise
    except Exception as error:  # SciPy lets through whatever a damaged line causes
        raise SeqkernError(
            f"not an ARFF file of numbers and a class ({str(error)[:100] or 'no @data'})."
        ) from error
    kinds = dict(zip(about.names(), about.types(), strict=True))
    classes = [n for n in kinds if column_key(n) in LABEL_HEADERS] or [
        n for n in kinds if kinds[n] == "nominal"
    ]
    labels = [_arff_label(value) for value in rows[classes[-1]].tolist()] if classes else [""] * len(rows)
    others = [name for name in kinds if name not in classes[-1:]]
    if [kinds[name] for name in others] == ["relational"]:  # one row of values for each dimension
        blocks = [block.tolist() for block in rows[others[0]]]
    elif others and all(kinds[name] == "numeric" for name in others):
        blocks = [[values] for values in rows[others].tolist()]
    else:
        raise SeqkernError(
            "needs numbers, or one relational attribute, and a class, with no other attributes."
        )
    return [Case(label, partial(_transposed, block)) for label, block in zip(labels, blocks, strict=True)]


def _arff_label(value: bytes | float) -> str:
    return cell_text(value.decode() if isinstance(value, bytes) else value).removeprefix("?")


def _transposed(block: list[list[float]]) -> Array:
    return np.ascontiguousarray(np.atleast_2d(_numbers(block)).T)


def _numbers(cells: list[str] | list[list[float]]) -> Array:
    try:
        return np.array(cells, float)
    except ValueError as error:
        raise SeqkernError("holds a value that is not a number.") from error


def _number_or_text(label: str) -> str:
    """`1.0000000e+00` is the class 1."""
    try:
        return cell_text(float(label))
    except ValueError:
        return label
