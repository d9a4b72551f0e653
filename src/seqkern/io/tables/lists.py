"""Tables whose rows are files or facts: manifests, and the tables that are joined to them."""

import re
from collections.abc import Collection
from pathlib import Path
from typing import NamedTuple

from seqkern.core.errors import SeqkernError, blaming
from seqkern.core.messages import some
from seqkern.io import limits
from seqkern.io.rows import SEQUENCE_ID
from seqkern.io.tables.csv_files import unguard
from seqkern.io.tables.delimiters import ROWS_ABOVE_HEADER, SPACES
from seqkern.io.tables.grids import Grid, Record, find_header, n_filled, read_grids
from seqkern.io.tables.names import KNOWN_HEADERS, PATH_HEADERS, column_key, names_a_file

_CHARACTERS_GLANCED_AT = 2000
# Frames may have a column of samples that is called audio or wav.
_ONLY_IN_MANIFESTS = set(PATH_HEADERS) - {"audio", "wav"}
_NUMERIC_WORD = re.compile(r"[+-]?[.,]?\d[\d.,e+-]*", re.IGNORECASE)


class Sheet(NamedTuple):
    """A table of text. Without a header, its columns are called 1, 2, 3. Each row comes with its line's number."""

    header: list[str]
    has_header: bool
    delimiter: str
    rows: list[Record]

    @property
    def keys(self) -> list[str]:
        """Each column's name as it is spelled inside; empty for a column with no name."""
        return [column_key(cell).strip("_") for cell in self.header]

    def place_of(self, name: str, option: str) -> int:
        if (key := column_key(name).strip("_")) not in self.keys:
            raise SeqkernError(f"{option}: there is no column {name}. Its columns: {some(self.header, 50)}.")
        return self.keys.index(key)

    def column(self, place: int) -> list[str]:
        """The cells of one column that are not blank."""
        return [cells[place] for _, cells in self.rows if cells[place]]


def read_sheet(path: Path, expected: Collection[str] = ()) -> Sheet:
    """The table in a file of any format. A header may be known by the `expected` names, besides the usual ones."""
    known = KNOWN_HEADERS | set(map(column_key, expected))
    grid = read_grids(path, known)[0]
    for number, line in enumerate(grid.lines, 1):
        if len(line) > (most := limits.MAX_LINE_CHARACTERS):
            raise SeqkernError(f"{path}, line {number}: longer than the limit of {most:,} characters.")
    header, start = (grid.header, 0) if grid.header else _top(grid, known)
    with blaming(str(path)):
        if not (width := len(header or next(iter(grid.opening(start + 1)[start:]), []))):
            raise SeqkernError("empty.")
        if width > limits.MAX_COLUMNS:
            raise SeqkernError(f"has more than the limit of {limits.MAX_COLUMNS} columns.")
        # Only in text does an apostrophe keep a cell from being a formula.
        plain = unguard if grid.lines else str
        rows = [
            (line, [*map(plain, cells), *[""] * (width - len(cells))])
            for line, cells in grid.records(start, width)
            if any(cells)
        ]
    names = list(map(plain, header or map(str, range(1, width + 1))))
    return Sheet(names, bool(header), grid.delimiter, rows)


def _top(grid: Grid, known: Collection[str]) -> tuple[list[str] | None, int]:
    """The header if there is one, and the place of the first row."""
    rows = grid.opening(ROWS_ABOVE_HEADER)
    files = [place for place, row in enumerate(rows) if any(map(names_a_file, row))]
    # One file's name alone may be a title.
    if files := [place for place in files if len(rows[place]) > 1] or files:
        first = next((place for place in files if n_filled(rows[place]) > 1), files[0])
        place = find_header(
            rows[:first], len(rows[first]), max(n_filled(rows[first]) - 1, 2), known, last=True
        )
    else:
        place = find_header(rows, 1, 1, known)
    return (None, min(files, default=0)) if place is None else (rows[place], place + 1)


def lists_files(path: Path) -> bool:
    """Whether a table opens as a manifest does, and not as frames do."""
    return _names_files(*_opening(path))


def is_manifest(path: Path, has_ids: bool) -> bool:
    """Whether a table is to be read as a manifest. With `has_ids`, it may be a long table that names its sources."""
    rows, delimiter = _opening(path)
    # A manifest that seqkern wrote of a long table is read with the same --id-column as the table.
    is_long = has_ids and not any(SEQUENCE_ID in row for row in rows)
    has_numbers = any(_NUMERIC_WORD.fullmatch(word) for row in rows for cell in row for word in cell.split())
    return (_names_files(rows, delimiter) and not is_long) or not has_numbers


def _opening(path: Path) -> tuple[list[list[str]], str]:
    grid = read_grids(path)[0]
    rows = grid.opening(ROWS_ABOVE_HEADER, _CHARACTERS_GLANCED_AT)
    return [grid.header, *rows] if grid.header else rows, grid.delimiter


def _names_files(rows: list[list[str]], delimiter: str) -> bool:
    """One file's name alone may be a title, above frames."""
    if sum(any(map(names_a_file, row)) for row in rows) >= (2 if len(rows) > 2 else 1):
        return True
    return delimiter != SPACES and any(column_key(cell) in _ONLY_IN_MANIFESTS for row in rows for cell in row)
