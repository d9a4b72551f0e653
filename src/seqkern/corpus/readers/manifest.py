"""Manifests: tables with a row for each file, or for each segment of one."""

import os
import re
import unicodedata
from collections import Counter, defaultdict
from contextlib import suppress
from itertools import product
from pathlib import Path

from seqkern.core.errors import SeqkernError, blaming
from seqkern.core.messages import some
from seqkern.corpus.corpus import GIVEN, NAME_IN_MANIFEST
from seqkern.corpus.listing import Listing, walk
from seqkern.corpus.options import DataOptions
from seqkern.corpus.readers.times import Times, find_times
from seqkern.corpus.roles import own_column
from seqkern.io.folders import relative_path
from seqkern.io.rows import SEQUENCE_ID, Row
from seqkern.io.tables.lists import Sheet, read_sheet
from seqkern.io.tables.names import MISSING, PATH_HEADERS, column_key, names_a_file
from seqkern.io.ucr import is_series_file

# UrbanSound8K's clips are already cut. Its start and end are times in the recordings that they came from.
_URBANSOUND = {"slice_file_name", "fsid", "start", "end"}

# A manifest in a folder with such a name has its files beside that folder.
_ABOUT_THE_DATA = re.compile(
    r"meta(data)?|lists?|annotations?|labels?|splits?|manifests?|csvs?|etc|docs?", re.I
)
_FROM_ELSEWHERE = re.compile(r"/|[A-Za-z]:/|[$~{]|\.\./")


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
    listing.applied = options.given(
        "path_column", "start_column", "end_column", "ignore_column", "audio_root"
    )
    if not all(column.unit for column in times.columns.values()):
        listing.applied |= options.given("time_unit")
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


def locate(cell: str, root: Path) -> str:
    """The path as written or, where only that exists, with Windows' slashes or macOS's accents undone."""
    slashed = cell.replace("\\", "/")
    spellings = [cell, slashed, unicodedata.normalize("NFC", slashed), unicodedata.normalize("NFD", slashed)]
    paths = [os.path.normpath(root / text) for text in dict.fromkeys(spellings)]
    return paths[0] if len(paths) == 1 else next(filter(os.path.lexists, paths), paths[0])


def find_files(listing: Listing, root_was_given: bool) -> None:
    """If none of the files is where its row says, look for the rows' `_written` paths in the folders nearby."""
    if not listing.rows or any(os.path.isfile(row["path"]) for row in listing.rows):  # noqa: PTH113
        return
    root = listing.root
    beside = not root_was_given and _ABOUT_THE_DATA.fullmatch(root.name)
    tails = _tails([_composed(row["_written"].replace("\\", "/")) for row in listing.rows])
    by_tail, depths = defaultdict(list), {tail.count("/") + 1 for tail in tails}
    with suppress(SeqkernError):  # a folder that can't be searched leaves the files missing
        for file, depth in product(walk(root.parent if beside else root).files, depths):
            if names_a_file(file.name) and depth < len(file.parts):
                tail = _composed("/".join(file.parts[-depth:]))
                by_tail[tail].append(file)
                by_tail[tail.rpartition(".")[0]].append(file)
    folders = set()
    for row, tail in zip(listing.rows, tails, strict=True):
        if matches := _likeliest(by_tail.get(tail, []), row):
            row["path"] = str(matches[0])
            folders.add(str(matches[0].parents[tail.count("/")]))
        if len(matches) > 1:
            raise SeqkernError(
                f"{listing.title}: {tail} could be {some([relative_path(file) for file in matches], 3, ' or ')}. "
                "Say where the paths start with --audio-root, or write them in full."
            )
    if folders:
        listing.sources += sorted(folders)
        shown = [relative_path(folder, root) for folder in sorted(folders)]
        listing.notes.append(f"The files that {listing.title} lists were found in {some(shown, 3)}.")


def _composed(text: str) -> str:
    return unicodedata.normalize("NFC", text)


def _tails(written: list[str]) -> list[str]:
    """The paths without the folders that only said where they lay on another machine."""
    paths = [path.removeprefix("./") for path in written]
    if not all(map(_FROM_ELSEWHERE.match, paths)):
        return paths
    shared = os.path.commonprefix(paths).rfind("/") + 1  # noqa: RUF071  (cut back to a whole folder here)
    return [path[shared:] for path in paths]


def _likeliest(matches: list[Path], row: Row) -> list[Path]:
    """Of several files with one name, those in folders that are named for the row's class, speaker or fold."""
    facts = {value.lower() for value in row.values() if isinstance(value, str)} | {f"fold{row.get('fold')}"}
    agreement = [len(facts.intersection(map(str.lower, file.parent.parts))) for file in matches]
    most = max(agreement, default=0)
    return [file for file, count in zip(matches, agreement, strict=True) if count == most]
