"""What parts the cells of a table that is text."""

import csv
import re
from collections.abc import Collection
from contextlib import suppress
from typing import TypeVar

from seqkern.core.errors import SeqkernError
from seqkern.io.tables.names import MISSING, NUMBER, column_key, names_a_file

# SPACES stands for any run of white space. No text holds NO_DELIMITER, so each line is then one cell.
MARKS, SPACES, NO_DELIMITER = ";\t|,", " ", "\x1f"
# Programs that write tabs or plain lists often quote nothing, so there a quotation mark may be text.
UNQUOTED = ("\t", NO_DELIMITER)
OPENING_ROWS, ROWS_ABOVE_HEADER, FEW_ROWS = 100, 30, 12
SAY_WHICH = "Say which mark is the decimal one, with --decimal ',' or --decimal '.'."
_DECIMAL_COMMA = re.compile(r"[+-]?\d+(,\d+(e[+-]?\d+)?)?", re.IGNORECASE)
# A number with a decimal comma, which only spaces part from another, from a time or from a quoted cell.
_SPACED_DECIMAL = re.compile(r'(\d,\d+|:\d\d[.\d]*Z?|") +-?\d+,\d')
_QUOTED = re.compile(r'"[^"]*"')
_WORD = re.compile(r"[a-df-zA-DF-Z\x80-\uffff]")  # An e may be an exponent's.

T = TypeVar("T")


def typical(rows: list[T]) -> list[T]:
    """A few rows from below whatever may head the table."""
    opening = rows[:OPENING_ROWS]
    return opening[len(opening) // 2 :: len(opening) // FEW_ROWS + 1]


def cells_of(line: str, delimiter: str) -> list[str]:
    """One line's cells, in which a stray quotation mark is text."""
    if '"' in line:
        text, is_strict = line.strip("\r\n" if delimiter in MARKS else None), delimiter in UNQUOTED
        with suppress(csv.Error):
            cells = next(csv.reader([text], delimiter=delimiter, skipinitialspace=True, strict=is_strict))
            if not is_strict or not any("\t" in cell for cell in cells):
                return list(map(str.strip, cells))
    return (line.split() or [""]) if delimiter == SPACES else list(map(str.strip, line.split(delimiter)))


def sniff(lines: list[str], known: Collection[str], decimal: str | None) -> str:
    """The delimiter of a table that opens with these lines, none blank. Its header may have the `known` names."""
    body = typical(lines)
    bare = [_QUOTED.sub("0", line).strip() for line in body]
    inside = [mark for mark in MARKS if any(mark in line for line in bare)]
    everywhere = [mark for mark in inside if all(mark in line for line in body)]
    # Where the evidence is even, the first choice wins. A comma comes last, since it may be a decimal one.
    marks = list(dict.fromkeys(everywhere + inside))
    # Where a last column is blank, only its header shows that the tab before it is no stray one.
    if "\t" not in marks and "\t" in body[-1] and any("\t" in line.strip() for line in lines[:FEW_ROWS]):
        marks.append("\t")
    if any(names_a_file(word) for line in filter(_WORD.search, body) for word in re.split(r'[\s",;|]', line)):
        marks.sort(key=lambda mark: sum(mark not in line for line in lines[:ROWS_ABOVE_HEADER]))
        # Paths may stand alone and hold anything. They often hold spaces, so those come last.
        choices = [*marks, SPACES] if everywhere else [*marks, NO_DELIMITER, SPACES]
    elif marks == [","]:
        words = [word for line in bare for word in line.split() if "," in word]
        if any(map(_SPACED_DECIMAL.search, body)) and all(map(_DECIMAL_COMMA.fullmatch, words)):
            return SPACES
        return NO_DELIMITER if _is_one_column(lines, decimal) else ","
    elif everywhere or set(marks) - {"\t"}:
        choices = marks
    elif not all(len(line.split()) > 1 for line in bare):
        choices = marks or [NO_DELIMITER]
    else:
        choices = [SPACES] if all(map(NUMBER.fullmatch, bare[-1].split())) else [SPACES, *marks, NO_DELIMITER]
    return max(choices, key=lambda mark: _evidence(lines, mark, known)) if choices[1:] else choices[0]


def _evidence(lines: list[str], delimiter: str, known: Collection[str]) -> int:
    """The number of lines in which this delimiter sets a file's name apart, or the known names of a header."""
    width, count = min(len(cells_of(line, delimiter)) for line in typical(lines)), 0
    for line in filter(_WORD.search, lines[:ROWS_ABOVE_HEADER]):
        cells = cells_of(line, delimiter)
        if len(cells) == 1 and (delimiter in MARKS or width > 1):
            continue
        if any(names_a_file(cell) and "\t" not in cell for cell in cells):
            count += 1
        elif delimiter != SPACES and len(cells) >= width and not any(map(NUMBER.fullmatch, cells)):
            count += any(column_key(cell) in known for cell in cells)
    return count


def _is_one_column(lines: list[str], decimal: str | None) -> bool:
    """Whether lines such as `1,5` hold one number, and not two."""
    if any(line.count(",") > 1 for line in typical(lines)):
        return False
    cells = [line.strip() for line in lines]
    start = next((i for i, cell in enumerate(cells) if _DECIMAL_COMMA.fullmatch(cell)), len(cells))
    values = [cell for cell in cells[start:] if cell.lower() not in MISSING]
    if not values or not all(map(_DECIMAL_COMMA.fullmatch, values)):
        return False
    if decimal:
        return decimal == ","
    if header := [cell for cell in cells[:start] if cell.lower() not in MISSING]:
        return len(cells_of(header[-1], ",")) == 1
    if any(re.search(r",0\d|^-0,|,\d{10}", cell) for cell in values):
        return True
    # Among this many decimals, some would have had a zero after the comma.
    if sum(bool(re.search(r",\d\d", cell)) for cell in values) >= 50:
        return False
    raise SeqkernError(f"not a table that reads one way: {values[0]} may be one number or two. {SAY_WHICH}")
