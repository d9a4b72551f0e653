"""The formats whose cells have types: workbooks, JSON and Parquet."""

import io
import json
import warnings
import zipfile
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from seqkern.core.errors import SeqkernError
from seqkern.io import limits
from seqkern.io.files import check_size, read_bytes, read_lines, read_text

if TYPE_CHECKING:
    import pandas as pd

_ROWS_A_BLOCK = 1000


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
        return table.to_pandas(use_threads=False, integer_object_nulls=True)
    except SeqkernError:
        raise
    except (pyarrow.ArrowException, OSError, ValueError, LookupError, TypeError) as error:
        raise SeqkernError(f"{path}: cut short, damaged or not a Parquet file.") from error


def rows_of(frame: "pd.DataFrame") -> Iterator[Sequence[Any]]:
    """A block at a time, since often only the first rows are wanted."""
    for start in range(0, len(frame), _ROWS_A_BLOCK):
        block = frame.iloc[start : start + _ROWS_A_BLOCK].copy()
        for place in np.flatnonzero(block.dtypes == np.float32):  # or 0.1 would read 0.10000000149011612
            block.isetitem(int(place), block.iloc[:, place].to_numpy().astype(str).astype(float))
        yield from block.astype(object).where(block.notna()).to_numpy()


def cell_text(value: Any) -> str:
    """A value as a person would have typed it: a workbook holds the speaker 3 as 3.0."""
    if isinstance(value, np.ndarray | np.generic):
        value = value.tolist()
    elif isinstance(value, dict):
        value = value.get("path", value)  # Hugging Face writes a file so.
    if value is None or value != value:
        return ""
    if isinstance(value, list | dict):
        return json.dumps(value, ensure_ascii=False, default=str)
    return str(int(value) if isinstance(value, float) and value.is_integer() else value).strip()


def _check_extent(path: Path, n_rows: int, n_cells: int) -> None:
    if n_rows > limits.MAX_ROWS + 1:
        raise SeqkernError(f"{path}: longer than the limit of {limits.MAX_ROWS:,} rows.")
    if n_cells > limits.MAX_CELLS:
        raise SeqkernError(f"{path}: has more than the limit of {limits.MAX_CELLS:,} cells.")


def read_workbook(path: Path) -> dict[str, list[Sequence[Any]]]:
    """The sheets that hold anything, by name. A sheet's rows have one length."""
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
    for rows in sheets.values():
        width = max(map(len, rows), default=0)
        _check_extent(path, len(rows), len(rows) * width)
        rows[:] = ([*row, *[None] * (width - len(row))] for row in rows)
    return {name: rows for name, rows in sheets.items() if any(map(any, rows))}


def read_json(path: Path) -> tuple[list[str], list[Sequence[Any]]]:
    """The keys of a file's records, and each record's values."""
    lines = read_lines(path)
    if (lines and lines[0][1].startswith("[")) or lines[:1] == [(1, "{")]:
        lines = [(1, read_text(path))]
    records = []
    for number, line in lines:
        try:
            records.append(json.loads(line))
        except (ValueError, RecursionError) as error:
            number += error.lineno - 1 if isinstance(error, json.JSONDecodeError) else 0
            raise SeqkernError(f"{path}, line {number}: not valid JSON.") from error
    match records:
        case [list(listed)]:
            records = listed
        case [dict(by_id)] if all(isinstance(each, dict) for each in by_id.values()):  # as in SpeechBrain
            records = list(by_id.values())
    if not all(isinstance(record, dict) for record in records):
        raise SeqkernError(f"{path}: needs one JSON object a line, or a list of objects.")
    header = list(dict.fromkeys(key for record in records for key in record))
    _check_extent(path, len(records), len(records) * len(header))
    return header, [[record.get(key) for key in header] for record in records]
