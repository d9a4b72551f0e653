"""Tables whose rows are frames, as programs and spreadsheets save them."""

import math
import re
import unicodedata
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from itertools import compress, islice
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from seqkern.core.errors import SeqkernError, blaming
from seqkern.core.messages import count_of, some
from seqkern.core.records import Array
from seqkern.io.tables.delimiters import FEW_ROWS, OPENING_ROWS, SAY_WHICH
from seqkern.io.tables.formats import read_parquet
from seqkern.io.tables.grids import DelimitedGrid, Grid, find_header, is_value, n_filled, read_grids
from seqkern.io.tables.names import (
    LABEL_HEADERS,
    MISSING,
    NUMBER,
    SPEAKER_HEADERS,
    column_key,
    suffix_of,
    words_of,
)

if TYPE_CHECKING:
    import pandas as pd

_CODE = re.compile(r"0\d+")
_WORDS_FOR_NUMBERS = dict.fromkeys(MISSING, math.nan) | {"true": 1.0, "false": 0.0}
_THOUSANDS = re.compile(r"-?[1-9]\d{0,2},\d{3}")


class Table(NamedTuple):
    """Columns of numbers or of other things. `names` is None where there is no header."""

    names: list[str] | None
    columns: list[Array]


def read_table(path: Path, decimal: str | None = None) -> Table:
    """The frames in a file of any format. Parquet has whole columns of numbers, which need no parsing."""
    if suffix_of(path) == ".parquet":
        return table_of_dataframe(read_parquet(path))
    grids = read_grids(path, decimal=decimal)
    with blaming(str(path)):
        if len(grids) > 1 and len(names := [grid.name for grid in grids if _holds_numbers(grid)]) > 1:
            raise SeqkernError(f"several sheets hold numbers: {some(names)}. Save each as a file of its own.")
        return _parsed(grids[0], decimal)


def _holds_numbers(grid: Grid) -> bool:
    rows = grid.opening(OPENING_ROWS)
    cells = [cell for row in rows for cell in row if cell]
    return len(rows) > 2 and 2 * sum(bool(NUMBER.fullmatch(cell)) for cell in cells) > len(cells)


def table_of_dataframe(frame: "pd.DataFrame") -> Table:
    """A named index counts as columns, since it may hold a long table's ids and times."""
    if any(frame.index.names):
        frame = frame.reset_index(allow_duplicates=True)
    columns = [frame.iloc[:, place] for place in range(frame.shape[1])]
    # pandas' own types hold NA, which no array of numbers can.
    arrays = [
        c.to_numpy(float, na_value=np.nan) if c.dtype.kind in "biuf" and c.hasnans else c.to_numpy()
        for c in columns
    ]
    names = ["_".join(map(str, name)) if isinstance(name, tuple) else str(name) for name in frame.columns]
    return Table(None if _counts_up(names) else _distinct(names), arrays)


def _parsed(grid: Grid, decimal: str | None) -> Table:
    if not (body := grid.typical()):
        return Table(None, [])
    width = Counter(map(len, body)).most_common(1)[0][0]
    body = [row for row in body if len(row) == width]
    examples = list(zip(*body, strict=True))
    numeric = [2 * sum(map(is_value, cells)) > len(cells) for cells in examples]
    if not any(numeric):
        raise SeqkernError("not a table of numbers: none of its columns holds any.")
    names, start = grid.header, 0
    if names is None:
        top = grid.opening(FEW_ROWS)
        if not any(
            len(row) == width and all(map(NUMBER.fullmatch, compress(row, numeric))) for row in top[-2:]
        ):
            top = grid.opening(OPENING_ROWS)
        start = _first_frame(top, numeric)
        names = _header(top[:start], body)
    names = None if names is None or _counts_up(names) else names
    # Names and codes stay text, so that 03 and NA survive.
    for place, name in enumerate(names or []):
        is_code = column_key(name) in (*LABEL_HEADERS, *SPEAKER_HEADERS) or "id" in words_of(name)
        numeric[place] &= not is_code and not any(map(_CODE.fullmatch, examples[place]))
    columns = _columns(grid, start, numeric, decimal)
    kept = [
        i for i, c in enumerate(columns) if (names and names[i]) or not (numeric[i] and np.isnan(c).all())
    ]
    kept = kept or list(range(width))
    return Table(names and _distinct([names[i] for i in kept]), [columns[i] for i in kept])


def _first_frame(sample: list[list[str]], numeric: list[bool]) -> int:
    """The index of the first row below the title, the header and the units."""

    def values(row: list[str]) -> list[str]:
        return [cell for cell, wanted in zip(row, numeric, strict=True) if wanted and is_value(cell)]

    rows = {place: row for place, row in enumerate(sample) if len(row) == len(numeric)}

    def filled() -> Iterator[int]:
        return (place for place, row in rows.items() if set(values(row)) - {"", "-"} or row == [""])

    start = next((place for place in filled() if len(values(rows[place])) == sum(numeric)), 0)
    header = next((place for place, row in rows.items() if place < 10 and not any(map(is_value, row))), None)
    # Below a header, a row with a slip in it is a frame still. Above one, `Rate,100` only looks like a frame.
    if header is not None and (header < start or not all(map(is_value, sample[start]))):
        start = next((place for place in filled() if place > header), start)
    # Where there is no header, a first row with a slip after its fractions would pass for one.
    above = "\t".join(rows.get(start - 1, []))
    if header is None and re.search(r"(^|\t)-?\d+[.,]\d+\t.*[^\W\de]|[^\W\de].*\t-\d", above):
        start -= 1
    first, rest = sample[start], sample[start + 1 :]
    # pandas calls the columns of an array 0, 1, 2, with a blank above the index.
    if _counts_up(first[1:]) and not first[0] and rest:
        return start + 1
    fractions = any("." in cell or "," in cell for row in rest for cell in row)
    is_header = len(first) > 1 and _counts_up(first) and rest and (fractions or len(first) > 3)
    return start + 1 if is_header else start


def _counts_up(names: list[str]) -> bool:
    return bool(names) and names == [str(place) for place in range(len(names))]


def _header(above: list[list[str]], frames: list[list[str]]) -> list[str] | None:
    width = len(frames[0])
    # NumPy puts a # before its header, and R no name above the rows' names. Frames may end in a delimiter.
    rows = [row[1:] if row[0] == "#" and len(row) > width else row for row in above]
    short = [row for row in rows if len(row) == width - 1 > 1]
    padded = [["", *row] if any(frame[-1] for frame in frames) else [*row, ""] for row in short]
    rows = [row for row in rows if len(row) == width] or padded
    place = find_header(rows, width, (max(map(n_filled, frames)) + 1) // 2 or 1, last=width == 1)
    return None if place is None else [name.removeprefix("#").strip() or name for name in rows[place]]


def _distinct(names: list[str]) -> list[str]:
    """A second `x` becomes `x.1`, as in pandas."""
    seen: Counter[str] = Counter()
    distinct = []
    for name in names:
        name = name.strip() or "(unnamed)"
        distinct.append(f"{name}.{seen[column_key(name)]}" if seen[column_key(name)] else name)
        seen[column_key(name)] += 1
    return distinct


def _decimal_mark(rows: Iterator[list[str]], numeric: list[bool], delimiter: str) -> str | None:
    """The mark, where the table also has the other one between thousands."""
    cells = [cell for row in islice(rows, 10 * OPENING_ROWS) for cell in compress(row, numeric)]
    commas = [cell for cell in cells if "," in cell]
    if both := next((cell for cell in commas if "." in cell), None):
        return "," if both.rfind(",") > both.rfind(".") else "."
    has_points = delimiter == "," or any("." in cell for cell in cells)
    if commas and has_points and all(map(_THOUSANDS.fullmatch, commas)):
        raise SeqkernError(f"not a table that reads one way: {commas[0]} may be thousands. {SAY_WHICH}")
    return None


def _columns(grid: Grid, start: int, numeric: list[bool], decimal: str | None) -> list[Array]:
    types = np.dtype([(f"c{place}", float if wanted else object) for place, wanted in enumerate(numeric)])
    table = None
    if isinstance(grid, DelimitedGrid) and decimal != ",":
        with suppress(ValueError):  # Missing values and decimal commas take the slower way.
            table = grid.loaded(start, types)
    if table is None:
        table = np.fromiter(_frames(grid, start, numeric, decimal), types)
    return [table[name] for name in types.names or ()]


def _frames(
    grid: Grid, start: int, numeric: list[bool], decimal: str | None
) -> Iterator[tuple[float | str, ...]]:
    decimal = decimal or _decimal_mark(grid.rows_with_commas(start), numeric, grid.delimiter)
    thousands = {",": ".", ".": ",", None: "'"}[decimal]

    def number(cell: str) -> float:
        try:
            return float(cell.replace(thousands, "").replace(",", "."))
        except ValueError:
            cell = "".join(unicodedata.normalize("NFKC", cell).lower().split()).strip('"').replace("−", "-")
        if cell in _WORDS_FOR_NUMBERS:
            return _WORDS_FOR_NUMBERS[cell]
        return float(cell.replace(thousands, "").replace(",", "."))

    readers = [number if wanted else str for wanted in numeric]
    for _, cells in grid.records(start, len(numeric)):
        try:
            yield tuple([read(cell) for read, cell in zip(readers, cells, strict=True)])
        except ValueError as error:
            fault = "something else where others have a number"
            if len(cells) != len(numeric):
                fault = f"{count_of(len(cells), 'cell')}, where others have {len(numeric)}"
            row = grid.delimiter.join(cells)[:60]
            raise SeqkernError(f"not a table of numbers: the row {row!r} has {fault}.") from error
