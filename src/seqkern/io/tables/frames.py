"""Tables whose rows are frames, as programs and spreadsheets save them."""

import csv
import math
import re
import unicodedata
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import suppress
from itertools import compress, islice
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from seqkern.core.errors import SeqkernError, blaming
from seqkern.core.messages import count_of
from seqkern.core.records import Array
from seqkern.io.files import lines_of
from seqkern.io.tables.formats import read_parquet, sheet_text
from seqkern.io.tables.names import LABEL_HEADERS, MISSING, SPEAKER_HEADERS, column_key, suffix_of, words_of

if TYPE_CHECKING:
    import pandas as pd

_FEW_LINES, _LINES_SAMPLED = 12, 100
_CODE = re.compile(r"0\d+")
_WORDS_FOR_NUMBERS = dict.fromkeys(MISSING, math.nan) | {"true": 1.0, "false": 0.0}
# Also what is only meant as a number, such as (2.5) or 12 %. It must be refused, and not pass for text.
_NUMBER = re.compile(
    r"[(+\-−$€£]*([\d.,．'\s]*\d[.,]?(e[+-]?\d+)?|inf(inity)?)[\s)%$€-]*|true|false", re.IGNORECASE
)
_DECIMAL_COMMA = re.compile(r"[+-]?\d+(,\d+(e[+-]?\d+)?)?", re.IGNORECASE)
_THOUSANDS = re.compile(r"-?[1-9]\d{0,2},\d{3}")
_SAY_WHICH = "Say which mark is the decimal one, with --decimal ',' or --decimal '.'."


class Table(NamedTuple):
    """Columns of numbers or of other things. `names` is None where there is no header."""

    names: list[str] | None
    columns: list[Array]


def read_table(path: Path, decimal: str | None = None) -> Table:
    if suffix_of(path) == ".parquet":
        return table_of_dataframe(read_parquet(path))
    text = sheet_text(path)
    with blaming(str(path)):
        lines = [line for line in lines_of(text) if line.strip(" \t,;|") and not line.startswith("sep=")]
        return _parsed(lines, decimal) if lines else Table(None, [])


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


def _parsed(lines: list[str], decimal: str | None) -> Table:
    delimiter = _delimiter(lines, decimal)
    body = [_cells(line, delimiter) for line in _typical(lines)]
    width = Counter(map(len, body)).most_common(1)[0][0]
    examples = list(zip(*(row for row in body if len(row) == width), strict=True))
    numeric = [2 * sum(map(_is_value, cells)) > len(cells) for cells in examples]
    top = [_cells(line, delimiter) for line in lines[:_FEW_LINES]]
    if not any(len(row) == width and all(map(_NUMBER.fullmatch, compress(row, numeric))) for row in top[-2:]):
        top = [_cells(line, delimiter) for line in lines[:_LINES_SAMPLED]]
    start = _first_frame(top, numeric)
    names = _header(top[:start], width)
    # Names and codes stay text, so that 03 and NA survive.
    for place, name in enumerate(names or []):
        is_code = column_key(name) in (*LABEL_HEADERS, *SPEAKER_HEADERS) or "id" in words_of(name)
        numeric[place] &= not is_code and not any(map(_CODE.fullmatch, examples[place]))
    heading = {line for line in lines[:start] if not any(map(_NUMBER.fullmatch, _cells(line, delimiter)))}
    data = [line for line in lines[start:] if line not in heading]
    columns = _columns(data, delimiter, numeric, decimal)
    kept = [
        i for i, c in enumerate(columns) if (names and names[i]) or not (numeric[i] and np.isnan(c).all())
    ]
    kept = kept or list(range(width))
    return Table(names and _distinct([names[i] for i in kept]), [columns[i] for i in kept])


def _typical(lines: list[str]) -> list[str]:
    """A few lines from below whatever may head the table."""
    sample = lines[:_LINES_SAMPLED]
    return sample[len(sample) // 2 :: len(sample) // _FEW_LINES + 1]


def _delimiter(lines: list[str], decimal: str | None) -> str | None:
    """None stands for runs of spaces."""
    body = _typical(lines)
    unquoted = [re.sub(r'"[^"]*"', "", line).strip() for line in body]
    for mark in ";\t|":
        if all(mark in line for line in body) and any(mark in line for line in unquoted):
            return mark
    if any(re.search(r"\d,\d+ +-?\d+,\d", line) for line in unquoted) and all(
        _DECIMAL_COMMA.fullmatch(cell) for line in unquoted for cell in line.split()
    ):
        return None
    if not any("," in line for line in unquoted):
        return None if all(" " in line for line in unquoted) else ";"
    return ";" if _is_one_column(lines, decimal) else ","


def _is_one_column(lines: list[str], decimal: str | None) -> bool:
    """Whether lines such as `1,5` hold one number, and not two."""
    if any(line.count(",") > 1 for line in _typical(lines)):
        return False
    cells = [line.strip() for line in lines[: 10 * _LINES_SAMPLED]]
    start = next((i for i, cell in enumerate(cells) if _DECIMAL_COMMA.fullmatch(cell)), len(cells))
    values = [cell for cell in cells[start:] if cell.lower() not in MISSING]
    if not values or not all(map(_DECIMAL_COMMA.fullmatch, values)):
        return False
    if decimal:
        return decimal == ","
    if header := [cell for cell in cells[:start] if cell.lower() not in MISSING]:
        return len(_cells(header[-1], ",")) == 1
    if any(re.search(r",0\d|^-0,|,\d{10}", cell) for cell in values):
        return True
    # Among this many decimals, some would have had a zero after the comma.
    if sum(bool(re.search(r",\d\d", cell)) for cell in values) >= 50:
        return False
    raise SeqkernError(f"not a table that reads one way: {values[0]} may be one number or two. {_SAY_WHICH}")


def _cells(line: str, delimiter: str | None) -> list[str]:
    if '"' not in line:
        return [cell.strip() for cell in line.split(delimiter)]
    try:
        reader = csv.reader(
            [line if delimiter else line.strip()], delimiter=delimiter or " ", skipinitialspace=True
        )
        return [cell.strip() for cell in next(reader)]
    except csv.Error as error:
        raise SeqkernError(f"not a table of numbers: {error}.") from error


def _is_value(cell: str) -> bool:
    return cell.lower() in MISSING or _NUMBER.fullmatch(cell) is not None


def _first_frame(sample: list[list[str]], numeric: list[bool]) -> int:
    """The index of the first row below the title, the header and the units."""

    def values(row: list[str]) -> list[str]:
        return [cell for cell, wanted in zip(row, numeric, strict=True) if wanted and _is_value(cell)]

    if not any(numeric):
        raise SeqkernError("not a table of numbers: none of its columns holds any.")
    rows = {place: row for place, row in enumerate(sample) if len(row) == len(numeric)}

    def filled() -> Iterator[int]:
        return (place for place, row in rows.items() if set(values(row)) - {"", "-"} or row == [""])

    start = next((place for place in filled() if len(values(rows[place])) == sum(numeric)), 0)
    header = next((place for place, row in rows.items() if place < 10 and not any(map(_is_value, row))), None)
    # Below a header, a row with a slip in it is a frame still. Above one, `Rate,100` only looks like a frame.
    if header is not None and (header < start or not all(map(_is_value, sample[start]))):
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
    return start + (len(first) > 1 and _counts_up(first) and bool(rest) and (fractions or len(first) > 3))


def _counts_up(names: list[str]) -> bool:
    return bool(names) and names == [str(place) for place in range(len(names))]


def _header(above: list[list[str]], width: int) -> list[str] | None:
    """The fullest of the rows above the frames, since a title fills one cell."""
    # NumPy puts a # before its header, and R no name above the rows' names.
    rows = [row[1:] if row[0] == "#" and len(row) > width else row for row in above]
    rows = [row for row in rows if len(row) == width] or [["", *r] for r in rows if len(r) == width - 1 > 1]
    header = max(rows if width > 1 else rows[-1:], key=lambda row: sum(map(bool, row)), default=None)
    if header is None or _counts_up(header) or 2 * sum(map(bool, header)) < width:
        return None
    return [name.removeprefix("#").strip() or name for name in header]


def _distinct(names: list[str]) -> list[str]:
    """A second `x` becomes `x.1`, as in pandas."""
    seen: Counter[str] = Counter()
    distinct = []
    for name in names:
        name = name.strip() or "(unnamed)"
        distinct.append(f"{name}.{seen[column_key(name)]}" if seen[column_key(name)] else name)
        seen[column_key(name)] += 1
    return distinct


def _decimal_mark(lines: list[str], numeric: list[bool], delimiter: str | None) -> str | None:
    """The mark, where the table also has the other one between thousands."""
    marked = (line for line in lines if ('"' if delimiter == "," else ",") in line)
    cells = [
        cell
        for line in islice(marked, 10 * _LINES_SAMPLED)
        for cell in compress(_cells(line, delimiter), numeric)
    ]
    if both := next((cell for cell in cells if "," in cell and "." in cell), None):
        return "," if both.rfind(",") > both.rfind(".") else "."
    commas = [cell for cell in cells if "," in cell]
    if (
        commas
        and all(map(_THOUSANDS.fullmatch, commas))
        and (delimiter == "," or any("." in c for c in cells))
    ):
        raise SeqkernError(f"not a table that reads one way: {commas[0]} may be thousands. {_SAY_WHICH}")
    return None


def _columns(
    lines: list[str], delimiter: str | None, numeric: list[bool], decimal: str | None
) -> list[Array]:
    types = np.dtype([(f"c{place}", float if wanted else object) for place, wanted in enumerate(numeric)])

    def load(converters: dict[int | str, Callable[[str], Any]] | None) -> list[Array]:
        cells = np.loadtxt(lines, types, None, delimiter, converters, quotechar='"', ndmin=1)
        return [cells[name] for name in types.names or ()]

    def number(cell: str) -> float:
        cell = "".join(unicodedata.normalize("NFKC", cell).lower().split()).strip('"').replace("−", "-")
        if cell in _WORDS_FOR_NUMBERS:
            return _WORDS_FOR_NUMBERS[cell]
        return float(cell.replace({",": ".", ".": ",", None: "'"}[decimal], "").replace(",", "."))

    def fault_in(line: str) -> str | None:
        if len(cells := _cells(line, delimiter)) != len(numeric):
            return (
                f"the row {line[:60]!r} has {count_of(len(cells), 'cell')}, where others have {len(numeric)}."
            )
        try:
            list(map(number, compress(cells, numeric)))
        except ValueError:
            return f"the row {line[:60]!r} has something else where others have a number."
        return None

    if not lines:
        return [np.empty(0) for _ in numeric]
    with suppress(ValueError):  # Missing values and decimal commas need the converter, which is slower.
        if decimal != ",":
            return load(None)
    decimal = decimal or _decimal_mark(lines, numeric, delimiter)
    try:
        return load({place: number for place, wanted in enumerate(numeric) if wanted})
    except ValueError as error:
        fault = next(filter(None, map(fault_in, lines)), "check its quotation marks.")
        raise SeqkernError(f"not a table of numbers: {fault}") from error
