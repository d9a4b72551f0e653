"""The one reader of tables. A file of any format becomes rows of cells, among which a header can be found."""

import csv
import re
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from functools import partial
from itertools import islice
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np

from seqkern.core.errors import SeqkernError, blaming
from seqkern.core.messages import some
from seqkern.core.records import Array
from seqkern.io import limits
from seqkern.io.files import read_text
from seqkern.io.tables import formats
from seqkern.io.tables.delimiters import (
    MARKS,
    NO_DELIMITER,
    OPENING_ROWS,
    SPACES,
    UNQUOTED,
    cells_of,
    sniff,
    typical,
)
from seqkern.io.tables.names import (
    JSON_SUFFIXES,
    KNOWN_HEADERS,
    MISSING,
    NUMBER,
    column_key,
    names_a_file,
    suffix_of,
)

# A row's line in its file, and its cells without the white space around them.
Record: TypeAlias = tuple[int, list[str]]

_BLANK = MARKS + " \r\n"
_OTHER_BREAKS = "\v\f\x1c\x1d\x1e\x85\u2028\u2029"


class Grid:
    """The rows of one table, but for blank ones. `header` is None unless the format itself names the columns."""

    delimiter = "\t"
    lines: Sequence[str] = ()  # Only text has any.

    def __init__(
        self, values: Callable[[], Iterable[Sequence[Any]]], header: list[str] | None = None, name: str = ""
    ) -> None:
        self._values, self.header, self.name = values, header, name

    def opening(self, count: int, most_characters: int | None = None) -> list[list[str]]:
        """The first rows as a glance shows them, whatever faults they have."""
        return [cells for _, cells in islice(self._records(0, 0), count)]

    def typical(self) -> list[list[str]]:
        return typical(self.opening(OPENING_ROWS))

    def records(self, start: int, width: int) -> Iterator[Record]:
        """The rows from the place `start` on. Tables that were pasted together repeat the words above it."""
        heading = [row for row in self.opening(start) if not all(map(is_value, row))]
        return (record for record in self._records(start, width) if record[1] not in heading)

    def rows_with_commas(self, start: int) -> Iterator[list[str]]:
        return (cells for _, cells in self._records(start, 0) if "," in "".join(cells))

    def _records(self, start: int, width: int) -> Iterator[Record]:
        rows = enumerate(
            (list(map(formats.cell_text, row)) for row in self._values()), 2 if self.header else 1
        )
        # In a table of one column, a blank is a missing value.
        return islice(((line, cells) for line, cells in rows if any(cells) or len(cells) == 1), start, None)


class DelimitedGrid(Grid):
    """A table in a text file. Its lines are split only when they are asked for, since NumPy does that faster."""

    def __init__(self, text: str, known: Collection[str], decimal: str | None) -> None:
        # Lines keep their ends, which may lie inside quotes. splitlines is faster, but knows too many.
        is_plain = not any(character in text for character in _OTHER_BREAKS)
        lines = text.splitlines(keepends=True) if is_plain else re.findall(r"[^\r\n]*(?:\r\n?|\n|\Z)", text)
        self.lines = ["", *lines[1:]] if text.startswith("sep=") else lines
        self._filled = [line for line in self.lines if line.strip(_BLANK)]
        sample = [line[: limits.MAX_LINE_CHARACTERS] for line in self._filled[: 10 * OPENING_ROWS]]
        self.delimiter = sniff(sample, known, decimal) if sample else NO_DELIMITER
        self.header, self.name = None, ""

    def opening(self, count: int, most_characters: int | None = None) -> list[list[str]]:
        return [cells_of(line[:most_characters], self.delimiter) for line in self._filled[:count]]

    def typical(self) -> list[list[str]]:
        return [cells_of(line, self.delimiter) for line in typical(self._filled)]

    def rows_with_commas(self, start: int) -> Iterator[list[str]]:
        sign = '"' if self.delimiter == "," else ","
        return (cells_of(line, self.delimiter) for line in self._filled[start:] if sign in line)

    def loaded(self, start: int, types: np.dtype) -> Array:
        """The same rows as `records` gives, at once. It raises ValueError unless every number is plain."""
        above = zip(self._filled, self.opening(start), strict=False)
        heading = {line for line, row in above if not all(map(is_value, row))}
        if not (lines := [line for line in self._filled[start:] if line not in heading]):
            return np.empty(0, types)
        delimiter = None if self.delimiter == SPACES else self.delimiter
        return np.loadtxt(lines, types, None, delimiter, quotechar='"', ndmin=1)

    def _records(self, start: int, width: int) -> Iterator[Record]:
        filled, done = (place for place, line in enumerate(self.lines) if line.strip(_BLANK)), 0
        for place in islice(filled, start, None):
            if place < done:
                continue
            if '"' in self.lines[place] and self.delimiter != SPACES:
                cells, done = self._quoted(place, width)
            else:
                cells = cells_of(self.lines[place], self.delimiter)
            yield place + 1, cells

    def _quoted(self, place: int, width: int) -> tuple[list[str], int]:
        """The cells of a row that has quotes as in CSV, and the place of the line after it."""
        lines, delimiter = self.lines, self.delimiter
        following = (lines[each] for each in range(place, len(lines)))
        reader = csv.reader(following, delimiter=delimiter, skipinitialspace=True, strict=True)
        try:
            cells = next(reader)
            more = lines[place + 1 : place + reader.line_num]
            if more and all(line.count(delimiter) >= max(width - 1, 1) for line in more if line.strip()):
                raise csv.Error("a quoted cell runs on over whole rows")
            if delimiter == "\t" and len(cells) < width and any("\t" in cell for cell in cells):
                raise csv.Error
            return list(map(str.strip, cells)), place + reader.line_num
        except csv.Error as error:
            cells = cells_of(lines[place], delimiter)
            if delimiter in UNQUOTED or (lines[place].count('"') % 2 == 0 and len(cells) == width):
                return cells, place + 1
            raise SeqkernError(f"line {place + 1}: {error}. Check its quotation marks.") from error


def read_grids(path: Path, known: Collection[str] = KNOWN_HEADERS, decimal: str | None = ".") -> list[Grid]:
    """A file's table. A workbook gives its one sheet that lists files, or else all that hold anything.

    In text, the `known` names of a header and the `decimal` mark help to tell the delimiter.
    """
    if (suffix := suffix_of(path)) == ".parquet":
        frame = formats.read_parquet(path)
        index = [name for name in frame.index.names if name is not None and name not in frame.columns]
        frame = frame.reset_index(index, allow_duplicates=True) if index else frame
        return [Grid(partial(formats.rows_of, frame), list(map(formats.cell_text, frame.columns)))]
    if suffix in JSON_SUFFIXES:
        header, rows = formats.read_json(path)
        return [Grid(rows.__iter__, list(map(str.strip, header)))]
    if suffix != ".xlsx":
        text = read_text(path)
        with blaming(str(path)):
            return [DelimitedGrid(text, known, decimal)]
    with_names = formats.read_workbook(path).items()
    with blaming(str(path)):
        sheets = [_sheet(name, rows, known, decimal) for name, rows in with_names]
    lists = [
        sheet for sheet in sheets if any(names_a_file(cell) for row in sheet.opening(50) for cell in row)
    ]
    if len(lists) > 1:
        names = some([sheet.name for sheet in lists])
        raise SeqkernError(f"{path}: several sheets list files: {names}. Save each as a file of its own.")
    return lists or sheets or [Grid(list)]


def _sheet(name: str, rows: list[Sequence[Any]], known: Collection[str], decimal: str | None) -> Grid:
    """A spreadsheet that expects another delimiter than a CSV file has puts each of its lines in one cell."""
    lines = [row[0] for row in rows if row[0] is not None] if len(rows[0]) == 1 else []
    if lines and any(all(isinstance(line, str) and mark in line for line in lines) for mark in ",;"):
        grid = DelimitedGrid("\n".join(row[0] or "" for row in rows), known, decimal)
        grid.name = name
        return grid
    return Grid(rows.__iter__, name=name)


def find_header(
    rows: list[list[str]], width: int, fewest: int, known: Collection[str] = (), last: bool = False
) -> int | None:
    """The place of the header among the rows above the data, if there is one.

    It has the most `known` names. Failing that, it is the fullest row of `width` cells with the `fewest` names or
    more, since a title fills one cell. Of equals it is the first, as units stand below it, or else the `last`.
    """
    ranks = [(len({key for key in map(column_key, row) if key in known}), n_filled(row)) for row in rows]
    places = [place for place, (n_known, _) in enumerate(ranks) if n_known]
    if not places:
        places = [place for place, row in enumerate(rows) if len(row) >= width and n_filled(row) >= fewest]
        places = places[::-1] if last else places
    return max(places, key=ranks.__getitem__, default=None)


def n_filled(row: list[str]) -> int:
    return len(row) - row.count("")


def is_value(cell: str) -> bool:
    return cell.lower() in MISSING or NUMBER.fullmatch(cell) is not None
