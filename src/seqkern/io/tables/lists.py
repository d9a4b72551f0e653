"""Finding the header and the rows of a list, as people and spreadsheets save it."""

import csv
import re
from collections.abc import Collection, Iterator
from contextlib import suppress
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from seqkern.core.errors import SeqkernError
from seqkern.core.messages import some
from seqkern.io import limits
from seqkern.io.rows import SEQUENCE_ID
from seqkern.io.tables.csv_files import unguard
from seqkern.io.tables.formats import sheet_text
from seqkern.io.tables.names import LABEL_HEADERS, PATH_HEADERS, SPEAKER_HEADERS, column_key, names_a_file

KNOWN_HEADERS = {*PATH_HEADERS, *LABEL_HEADERS, *SPEAKER_HEADERS, "start", "end", "split", "fold"}
_LINES_ABOVE_HEADER, _CHARACTERS_GLANCED_AT = 30, 2000
# Frames may have a column of samples that is called audio or wav.
_ONLY_IN_MANIFESTS = set(PATH_HEADERS) - {"audio", "wav"}
_NUMERIC_CELL = re.compile(r"[+-]?[.,]?\d[\d.,e+-]*", re.IGNORECASE)
_DELIMITERS = ",;\t|"


class Sheet(NamedTuple):
    """A table of text. Without a header, its columns are called 1, 2, 3. Each row comes with its line's number."""

    header: list[str]
    has_header: bool
    delimiter: str
    rows: list[tuple[int, list[str]]]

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


class _Line(NamedTuple):
    place: int
    delimiter: str
    cells: list[str]

    @property
    def n_filled(self) -> int:
        return sum(map(bool, self.cells))


def read_sheet(path: Path, expected: Collection[str] = ()) -> Sheet:
    """The table in a file of any format. A header may be known by the `expected` names, besides the usual ones."""
    if not (text := sheet_text(path)).strip():
        raise SeqkernError(f"{path}: empty.")
    top, has_header = _top(list(islice(_lines(path, text), _LINES_ABOVE_HEADER)), expected)
    width = len(top.cells)
    if width > limits.MAX_COLUMNS:
        raise SeqkernError(f"{path}: has more than the limit of {limits.MAX_COLUMNS} columns.")
    lines = list(islice(_lines(path, text), top.place + has_header, None))
    rows = []
    for line, cells in _records(path, lines, top, top.place + has_header + 1):
        cells = [unguard(cell.strip()) for cell in cells]
        if any(cells) and not (has_header and cells == top.cells):
            rows.append((line, cells + [""] * (width - len(cells))))
    header = top.cells if has_header else [str(place + 1) for place in range(width)]
    return Sheet(header, has_header, top.delimiter, rows)


def lists_files(path: Path) -> bool:
    """Whether a table opens as a manifest does, and not as frames do."""
    return _names_files(_opening(path))


def is_manifest(path: Path, has_ids: bool) -> bool:
    """Whether a table is to be read as a manifest. With `has_ids`, it may be a long table that names its sources."""
    opening = _opening(path)
    # A manifest that seqkern wrote of a long table is read with the same --id-column as the table.
    is_long = has_ids and not any(SEQUENCE_ID in line.cells for line in opening)
    has_numbers = any(_NUMERIC_CELL.fullmatch(cell) for line in opening for cell in line.cells)
    return (_names_files(opening) and not is_long) or not has_numbers


def _opening(path: Path) -> list[_Line]:
    lines = _lines(path, sheet_text(path, _LINES_ABOVE_HEADER), checked=False)
    return _readings([line[:_CHARACTERS_GLANCED_AT] for line in islice(lines, _LINES_ABOVE_HEADER)])


def _names_files(lines: list[_Line]) -> bool:
    """One file's name alone may be a title, above frames."""
    files = {line.place for line in lines if any(map(names_a_file, line.cells))}
    headers = {column_key(cell) for line in lines if line.delimiter != " " for cell in line.cells}
    needed = 2 if len({line.place for line in lines}) > 2 else 1
    return len(files) >= needed or not headers.isdisjoint(_ONLY_IN_MANIFESTS)


def _lines(path: Path, text: str, checked: bool = True) -> Iterator[str]:
    most = limits.MAX_LINE_CHARACTERS
    for number, line in enumerate(re.finditer(r"[^\r\n]*(?:\r\n?|\n|\Z)", text), 1):
        if checked and line.end() - line.start() > most:
            raise SeqkernError(f"{path}, line {number}: longer than the limit of {most:,} characters.")
        yield text[line.start() : min(line.end(), line.start() + most)]


def _readings(lines: list[str]) -> list[_Line]:
    """Each line's cells under each delimiter. Spaces come last, since paths hold them too."""
    return [
        _Line(index, delimiter, [unguard(cell.strip()) for cell in _cells(line, delimiter)])
        for delimiter in _DELIMITERS + " "
        for index, line in enumerate(lines)
        if line.strip(_DELIMITERS + " \r\n")
    ]


def _top(lines: list[str], expected: Collection[str]) -> tuple[_Line, bool]:
    """The header, or the first row if there is none, and which of the two it is."""
    readings, known = _readings(lines), KNOWN_HEADERS | set(map(column_key, expected))
    marked = [line for line in readings if line.delimiter != " "]
    files = [line for line in marked if len(line.cells) > 1 and any(map(names_a_file, line.cells))]
    # A list of paths alone ends each line with one. Otherwise, spaces part its cells.
    spaced = [line for line in readings if line.delimiter == " " and any(map(names_a_file, line.cells))]
    alone = [line for line in marked if line.delimiter == "\t" and names_a_file(line.cells[-1])]
    files = max(files, alone, spaced, key=lambda found: len({line.place for line in found}))

    def names_known(line: _Line) -> int:
        return len(known & set(map(column_key, line.cells)))

    if not files:
        return max(
            marked, key=lambda line: (names_known(line), line.n_filled), default=_Line(0, ",", [])
        ), True
    # Under the wrong delimiter, a row that ends with its file seems to name one too, but has fewer cells.
    widest = max(files, key=lambda line: len(line.cells))
    own = [line for line in readings if line.delimiter == widest.delimiter]
    rows = [line for line in own if line in files]
    first = next((line for line in rows if line.n_filled > 1), rows[0])
    above = [line for line in own if line.place < first.place]
    if any(map(names_known, above)):
        return max(above, key=names_known), True
    # A header has about as many cells filled as a row has, and a title has one.
    if (
        above
        and above[-1].n_filled >= max(first.n_filled - 1, 2)
        and len(above[-1].cells) >= len(first.cells)
    ):
        return above[-1], True
    return rows[0], False


def _cells(line: str, delimiter: str) -> list[str]:
    """One line's cells, in which a stray quotation mark is text."""
    line = line.rstrip("\r\n")
    if delimiter == " ":
        line = line.strip()
    with suppress(csv.Error):
        cells = next(
            csv.reader([line], delimiter=delimiter, skipinitialspace=True, strict=delimiter == "\t"), [""]
        )
        if delimiter != "\t" or not any("\t" in cell for cell in cells):
            return cells or [""]
    return line.split(delimiter)


def _records(path: Path, lines: list[str], top: _Line, first_line: int) -> list[tuple[int, list[str]]]:
    """Quotes count as in CSV. Programs that write tabs often quote nothing, so there a mark may be text."""
    reader = csv.reader(lines, delimiter=top.delimiter, skipinitialspace=True, strict=True)
    records, done = [], 0
    try:
        for cells in reader:
            own = lines[done : reader.line_num]
            if len(own) > 1 and all(
                line.count(top.delimiter) >= max(len(top.cells) - 1, 1) for line in own[1:] if line.strip()
            ):
                raise csv.Error("a quoted cell runs on over whole rows")
            if top.delimiter == "\t" and len(cells) < len(top.cells) and any("\t" in cell for cell in cells):
                raise csv.Error
            records.append((first_line + done, cells))
            done = reader.line_num
    except csv.Error as error:
        if top.delimiter != "\t":
            raise SeqkernError(
                f"{path}, line {first_line + done}: {error}. Check its quotation marks."
            ) from error
        return [(first_line + index, _cells(line, "\t")) for index, line in enumerate(lines)]
    return records
