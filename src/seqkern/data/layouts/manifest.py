"""CSV and TSV manifests, as people and spreadsheets save them."""

import csv
import os
import re
import unicodedata
from collections import Counter
from collections.abc import Iterator
from itertools import islice
from pathlib import Path

from seqkern.core.errors import SeqkernError
from seqkern.core.messages import some
from seqkern.data.columns import GIVEN, ROLES
from seqkern.data.corpus import MEASURED_COLUMNS, NAME_IN_MANIFEST
from seqkern.data.listing import Listing, column_key
from seqkern.data.options import DataOptions
from seqkern.io import limits
from seqkern.io.measuring import Row
from seqkern.io.tables import unguard
from seqkern.io.text import read_text
from seqkern.io.ts_files import is_ts

_PATH_HEADERS = (
    "path",
    "file",
    "filename",
    "file_name",
    "filepath",
    "file_path",
    "audio_path",
    "wav",
    "audio",
)
_TIMES = ("start", "end", "vowel_onset")
_SYNONYMS = {"start_time": "start", "end_time": "end", "stop": "end", NAME_IN_MANIFEST: "name"}
_KNOWN_HEADERS = {*_PATH_HEADERS, *_TIMES, *(name for role in ROLES.values() for name in role.headers)}
_NO_NUMBER = ("", "na", "n/a", "#n/a", "nan", "none", "null", "-")
_NUMBER = re.compile(r"[+-]?([0-9]+([.,][0-9]*)?|[.,][0-9]+)([eE][+-]?[0-9]{1,2})?")
_MAYBE_THOUSANDS = re.compile(r"[1-9][0-9]{0,2},[0-9]{3}")
_LINES_ABOVE_HEADER = 30


def read_manifest(path: Path, options: DataOptions) -> Listing:
    text = read_text(path)
    header_line, delimiter, header = _find_header(path, text)
    columns = _columns(path, header)
    root = Path(options.audio_root or path.parent).expanduser().resolve()
    listing = Listing(path.name, root, [], sources=[str(path)])
    listing.advice = (
        f"Its columns: {some([cell.strip() for cell in header if cell.strip()], 50)}. {listing.advice}"
    )
    for line, cells in _records(path, text, header_line, delimiter):
        if not any(cell.strip() for cell in cells) or cells == header:
            continue
        try:
            listing.rows.append(_row(columns, cells, root, delimiter))
        except SeqkernError as error:
            listing.problems.append(f"{path.name}, line {line}: {error}")
    return listing


def _lines(path: Path, text: str) -> Iterator[str]:
    for number, line in enumerate(re.finditer(r"[^\r\n]*(?:\r\n?|\n|\Z)", text), 1):
        if line.end() - line.start() > limits.MAX_LINE_CHARACTERS:
            most = limits.MAX_LINE_CHARACTERS
            raise SeqkernError(f"{path}, line {number}: longer than the limit of {most:,} characters.")
        yield line[0]


def _find_header(path: Path, text: str) -> tuple[int, str, list[str]]:
    """The header's index among the lines, its delimiter and its cells: the reading that knows most names."""
    lines = islice(_lines(path, text), _LINES_ABOVE_HEADER)
    readings = [
        (index, delimiter, next(csv.reader([line], delimiter=delimiter, skipinitialspace=True), []))
        for index, line in enumerate(lines)
        for delimiter in ",;\t|"
    ]
    headers = [reading for reading in readings if set(map(column_key, reading[2])) & set(_PATH_HEADERS)]
    if not headers:
        widest = max((cells for _, _, cells in readings), key=len, default=[])
        raise SeqkernError(
            f"{path}: a manifest needs a header with a column called path, file or filename. "
            f"Found: {some([cell.strip()[:50] for cell in widest], 50) or 'nothing'}."
        )
    return max(headers, key=lambda reading: len(_KNOWN_HEADERS & set(map(column_key, reading[2]))))


def _columns(path: Path, header: list[str]) -> list[str]:
    """The table's name for each cell of the header; empty for a column with no name."""
    keys = [column_key(unguard(cell)).strip("_") for cell in header]
    if len(keys) > limits.MAX_COLUMNS:
        raise SeqkernError(f"{path}: has more than the limit of {limits.MAX_COLUMNS} columns.")
    renamed = {name: GIVEN + name for name in ("name", *MEASURED_COLUMNS)}
    renamed |= {old: new for old, new in _SYNONYMS.items() if new not in keys or new == "name"}
    renamed[next(name for name in _PATH_HEADERS if name in keys)] = "path"
    columns = [renamed.get(key, key) for key in keys]
    if twice := [name for name, count in Counter(columns).items() if name and count > 1]:
        raise SeqkernError(f"{path}: more than one column is called {some(twice)}. Rename all but one.")
    return columns


def _records(path: Path, text: str, header_line: int, delimiter: str) -> Iterator[tuple[int, list[str]]]:
    lines = islice(_lines(path, text), header_line + 1, None)
    reader = csv.reader(lines, delimiter=delimiter, skipinitialspace=True, strict=True)
    line = header_line + 2
    try:
        for cells in reader:
            yield line, cells
            line = header_line + 2 + reader.line_num
    except csv.Error as error:
        raise SeqkernError(f"{path}, line {line}: {error}. Check its quotation marks.") from error


def _row(columns: list[str], cells: list[str], root: Path, delimiter: str) -> Row:
    if any(cell.strip() for cell in cells[len(columns) :]):
        raise SeqkernError(f"has more cells than the header. Put text that holds {delimiter!r} in quotes.")
    cells = cells + [""] * (len(columns) - len(cells))
    row: Row = {name: unguard(cell.strip()) for name, cell in zip(columns, cells, strict=False) if name}
    if not row["path"]:
        raise SeqkernError("names no file.")
    row["path"] = _locate(row["path"], root)
    if not is_ts(row["path"]) and (item := row.pop("item", "")):
        row[GIVEN + "item"] = item
    for name in (*_TIMES, "item"):
        if (cell := row.pop(name, "")).lower() not in _NO_NUMBER:
            row[name] = _number(name, cell, delimiter)
    if "end" in row and "start" in columns and "start" not in row:
        raise SeqkernError("has an end but no start. Write 0 for the recording's beginning.")
    return row


def _locate(cell: str, root: Path) -> str:
    """The path as written or, where only that exists, with Windows' slashes or macOS's accents undone."""
    slashed = cell.replace("\\", "/")
    spellings = [cell, slashed, unicodedata.normalize("NFC", slashed), unicodedata.normalize("NFD", slashed)]
    paths = [os.path.normpath(root / text) for text in dict.fromkeys(spellings)]
    return paths[0] if len(paths) == 1 else next(filter(os.path.lexists, paths), paths[0])


def _number(column: str, cell: str, delimiter: str) -> float:
    if not _NUMBER.fullmatch(cell):
        raise SeqkernError(f"{column} is {cell}. Write a plain number{' of seconds' * (column in _TIMES)}.")
    if delimiter == "," and _MAYBE_THOUSANDS.fullmatch(cell):
        raise SeqkernError(f"{column} is {cell}, which reads two ways. Use a decimal point, or no comma.")
    return float(cell.replace(",", "."))
