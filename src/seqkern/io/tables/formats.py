"""Workbooks, JSON and Parquet. They become delimited text, so that one reader finds every table's header."""

import csv
import io
import json
import re
import warnings
import zipfile
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from seqkern.core.errors import SeqkernError
from seqkern.core.messages import some
from seqkern.io import limits
from seqkern.io.files import check_size, read_bytes, read_lines, read_text
from seqkern.io.tables.names import names_a_file, suffix_of

if TYPE_CHECKING:
    import pandas as pd


def sheet_text(path: Path, enough_rows: int | None = None) -> str:
    """A table of any format as delimited text. With `enough_rows`, those after them may be left out."""
    suffix = suffix_of(path)
    if suffix == ".parquet":
        table = read_parquet(path)[:enough_rows]
        return _delimited([list(table), *table.astype(object).where(table.notna()).to_numpy()])
    if suffix == ".xlsx":
        return _delimited(_workbook_rows(path))
    return _delimited(_json_rows(path)) if suffix in (".json", ".jsonl", ".ndjson") else read_text(path)


def read_parquet(path: Path) -> "pd.DataFrame":
    raw = read_bytes(path)
    import pyarrow.parquet

    try:
        file = pyarrow.parquet.ParquetFile(io.BytesIO(raw))
        _check_extent(path, 0, file.metadata.num_rows * file.metadata.num_columns)
        # Cells may hold lists, so they are counted as they come. Asking a damaged file for its columns' own
        # counts would end the process.
        batches, n_bytes = [], 0
        for batch in file.iter_batches(use_threads=False):
            batches.append(batch)
            _check_extent(path, 0, (n_bytes := n_bytes + batch.nbytes) // 8)
        table = pyarrow.Table.from_batches(batches, file.schema_arrow)
        table.validate(full=True)
        return table.to_pandas(use_threads=False)
    except SeqkernError:
        raise
    except (pyarrow.ArrowException, OSError, ValueError, LookupError, TypeError) as error:
        raise SeqkernError(f"{path}: cut short, damaged or not a Parquet file.") from error


def cell_text(value: Any) -> str:
    """A value as a person would have typed it: a workbook holds the speaker 3 as 3.0."""
    if value is None or value != value:
        return ""
    if isinstance(value, float) and value.is_integer():
        return str(int(value))
    return (
        json.dumps(value, ensure_ascii=False, default=str) if isinstance(value, list | dict) else str(value)
    )


def _delimited(rows: Iterable[Sequence[Any]]) -> str:
    text = io.StringIO()
    csv.writer(text, delimiter="\t").writerows(map(_one_line, row) for row in rows)
    return text.getvalue()


def _one_line(cell: Any) -> str:
    """An array becomes a list, and each run of white space one space, but for the spaces in a file's name."""
    text = cell_text(cell.tolist() if hasattr(cell, "tolist") else cell)
    return re.sub(r"[\t\r\n]+", " ", text).strip() if names_a_file(text) else " ".join(text.split())


def _check_extent(path: Path, n_rows: int, n_cells: int) -> None:
    if n_rows > limits.MAX_ROWS + 1:
        raise SeqkernError(f"{path}: longer than the limit of {limits.MAX_ROWS:,} rows.")
    if n_cells > limits.MAX_CELLS:
        raise SeqkernError(f"{path}: has more than the limit of {limits.MAX_CELLS:,} cells.")


def _workbook_rows(path: Path) -> list[Sequence[Any]]:
    """The rows of the sheet that lists files, or else of the first that holds anything."""
    sheets = {name: rows for name, rows in _worksheets(path).items() if any(map(any, rows))}
    lists = [name for name, rows in sheets.items() if any(names_a_file(str(c)) for r in rows[:50] for c in r)]
    if len(lists) > 1:
        raise SeqkernError(
            f"{path}: several sheets list files: {some(lists)}. Save each as a file of its own."
        )
    numeric = [name for name, rows in sheets.items() if _holds_frames(rows)]
    if not lists and len(numeric) > 1:
        raise SeqkernError(
            f"{path}: several sheets hold numbers: {some(numeric)}. Save each as a file of its own."
        )
    rows = sheets[(lists or list(sheets))[0]] if sheets else []
    width = max(map(len, rows), default=0)
    _check_extent(path, len(rows), len(rows) * width)
    return [[*row, *[None] * (width - len(row))] for row in rows]


def _holds_frames(rows: list[Sequence[Any]]) -> bool:
    cells = [cell for row in rows[:50] for cell in row if cell is not None]
    return len(rows) > 2 and 2 * sum(isinstance(cell, int | float) for cell in cells) > len(cells)


def _worksheets(path: Path) -> dict[str, list[Sequence[Any]]]:
    import openpyxl

    stream, n_cells = io.BytesIO(read_bytes(path)), 0
    sheets: dict[str, list[Sequence[Any]]] = {}
    try:
        check_size(path, sum(entry.file_size for entry in zipfile.ZipFile(stream).infolist()))
        with warnings.catch_warnings(action="ignore"):  # about styles that it doesn't know
            for sheet in openpyxl.load_workbook(stream, read_only=True, data_only=True).worksheets:
                sheet.reset_dimensions()  # some programs state the wrong ones
                rows = sheets[sheet.title] = []
                for row in sheet.iter_rows(values_only=True):
                    rows.append(row)
                    _check_extent(path, len(rows), n_cells := n_cells + len(row))
    except (SeqkernError, MemoryError):
        raise
    except Exception as error:  # openpyxl lets through whatever its zip and XML readers raise
        raise SeqkernError(f"{path}: cut short, damaged, locked or not an Excel workbook.") from error
    return sheets


def _json_rows(path: Path) -> list[Sequence[Any]]:
    records = _json_records(path)
    if not all(isinstance(record, dict) for record in records):
        raise SeqkernError(f"{path}: needs one JSON object a line, or a list of objects.")
    header = list(dict.fromkeys(key for record in records for key in record))
    _check_extent(path, len(records), len(records) * len(header))
    # Hugging Face writes a file as {"path": ...}.
    cells = ([record.get(key) for key in header] for record in records)
    return [header, *([c.get("path", c) if isinstance(c, dict) else c for c in row] for row in cells)]


def _json_records(path: Path) -> list[Any]:
    lines = read_lines(path)
    if (lines and lines[0][1].startswith("[")) or lines[:1] == [(1, "{")]:
        lines = [(1, read_text(path))]
    records = []
    for number, line in lines:
        try:
            records.append(json.loads(line))
        except (ValueError, RecursionError) as error:
            number += getattr(error, "lineno", 1) - 1
            raise SeqkernError(f"{path}, line {number}: not valid JSON.") from error
    if len(records) == 1 and isinstance(records[0], list):
        return records[0]
    # SpeechBrain keeps its records under their ids.
    if (
        len(records) == 1
        and isinstance(records[0], dict)
        and all(isinstance(r, dict) for r in records[0].values())
    ):
        return list(records[0].values())
    return records
