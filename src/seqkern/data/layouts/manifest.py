"""Manifests: tables with a row for each file, or for each segment of one."""

import re
from collections import Counter
from pathlib import Path

from seqkern.core.errors import SeqkernError, blaming
from seqkern.core.messages import some
from seqkern.data.columns import own_column
from seqkern.data.corpus import GIVEN, NAME_IN_MANIFEST
from seqkern.data.layouts.locating import find_files, locate
from seqkern.data.layouts.sheet import Sheet, read_sheet
from seqkern.data.layouts.times import Times, find_times
from seqkern.data.listing import Listing
from seqkern.data.options import DataOptions
from seqkern.io.names import MISSING, PATH_HEADERS, column_key, names_a_file
from seqkern.io.rows import SEQUENCE_ID, Row
from seqkern.io.series_files import is_series_file

# UrbanSound8K's clips are already cut. Its start and end are times in the recordings that they came from.
_URBANSOUND = {"slice_file_name", "fsid", "start", "end"}


def read_manifest(path: Path, options: DataOptions) -> Listing:
    sheet = read_sheet(
        path, list(filter(None, [options.path_column, options.label_column, *options.numbers]))
    )
    listing = Listing(path.name, Path(options.audio_root or path.parent).expanduser().resolve(), [])
    listing.sources.append(str(path))
    listing.advice = f"Its columns: {some(list(filter(None, sheet.header)), 50)}. {listing.advice}"
    ignored = set(map(column_key, options.ignore_column))
    listing.ignored = ignored.intersection(sheet.keys)
    if _URBANSOUND.issubset(sheet.keys) and not options.start_column:
        ignored |= {"start", "end"}
        listing.notes.append("start and end are left out: in UrbanSound8K they refer to the clips' sources.")
    with blaming(str(path)):
        used = [place for place, key in enumerate(sheet.keys) if key and key not in ignored]
        files = _path_place(sheet, used, options.path_column)
        roles = set(
            map(column_key, filter(None, [options.label_column, options.speaker_column, *options.numbers]))
        )
        free = [place for place in used if place != files and sheet.keys[place] not in roles]
        repeats_files = "item" not in sheet.keys and len(set(sheet.column(files))) < len(sheet.column(files))
        times = find_times(sheet, free, repeats_files, options)
        columns = _columns(sheet, [place for place in used if place not in times.places], files)
    listing.notes += times.notes
    for line, cells in sheet.rows:
        try:
            listing.rows.append(_row(sheet, columns, cells, listing.root))
            listing.rows[-1]["_line"] = line, cells
        except SeqkernError as error:
            listing.problems.append(f"{path.name}, line {line}: {error}")
    find_files(listing, bool(options.audio_root))
    _add_times(listing, times)
    return listing


def _path_place(sheet: Sheet, used: list[int], chosen: str | None) -> int:
    if chosen:
        return sheet.place_of(chosen, "--path-column")
    named = [place for name in PATH_HEADERS for place in used if sheet.keys[place] == name]
    filled = [p for p in used if 2 * sum(map(names_a_file, cells := sheet.column(p)[:200])) > len(cells)]
    if places := [place for place in named if place in filled][:1] or filled or named[:1]:
        if len(places) == 1:
            return places[0]
        raise SeqkernError(
            f"{some([sheet.header[p] for p in places], 5, ' and ')} name files. Choose one with --path-column."
        )
    raise SeqkernError(
        "a manifest needs a column that names files, or --path-column to say which does. "
        f"Found: {some([cell[:50] for cell in sheet.header], 50) or 'nothing'}."
    )


def _columns(sheet: Sheet, places: list[int], files: int) -> dict[int, str]:
    """The table's name for each of these places."""
    keys = sheet.keys
    columns = {place: keys[place] if keys[place] == "item" else own_column(keys[place]) for place in places}
    columns |= {place: "name" for place in places if keys[place] == NAME_IN_MANIFEST} | {files: "path"}
    if not sheet.has_header and len(others := columns.keys() - {files}) == 1:
        columns[min(others)] = "label"
    if twice := [name for name, count in Counter(columns.values()).items() if count > 1]:
        raise SeqkernError(f"more than one column is called {some(twice)}. Rename all but one.")
    return columns


def _row(sheet: Sheet, columns: dict[int, str], cells: list[str], root: Path) -> Row:
    if any(cells[len(sheet.header) :]):
        raise SeqkernError(
            f"has more cells than the header. Put text that holds {sheet.delimiter!r} in quotes."
        )
    row: Row = {name: cells[place] for place, name in columns.items()}
    if not row["path"]:
        raise SeqkernError("names no file.")
    row["_written"], row["path"] = row["path"], locate(row["path"], root)
    return row


def _add_times(listing: Listing, times: Times) -> None:
    """Times in samples need the file's rate, so they are read once the files have been found."""
    rows, listing.rows = listing.rows, []
    for row in rows:
        line, cells = row.pop("_line")
        try:
            listing.rows.append(_with_item(row) | times.of(cells, row["path"]))
        except SeqkernError as error:
            listing.problems.append(f"{listing.title}, line {line}: {error}")


def _with_item(row: Row) -> Row:
    """`item` picks a sequence only from a file that holds many. Elsewhere it is the user's own column."""
    item = row.pop("item", "")
    if not item or not (row.get(SEQUENCE_ID) or is_series_file(row["path"])):
        return row | ({GIVEN + "item": item} if item else {})
    if re.fullmatch(r"[0-9]{1,15}([.,]0*)?", item):
        return row | {"item": float(item.replace(",", "."))}
    if item.lower() not in MISSING:
        raise SeqkernError(f"item is {item}. Write a whole number, from 0.")
    return row
