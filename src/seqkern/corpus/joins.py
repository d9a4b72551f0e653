"""`--join`: a second table of facts, with a row for each speaker or file."""

from collections.abc import Callable
from pathlib import Path, PurePosixPath
from shlex import quote

from seqkern.core.errors import SeqkernError, blaming
from seqkern.core.messages import some, some_sorted
from seqkern.corpus.listing import Listing
from seqkern.corpus.options import DataOptions
from seqkern.corpus.readers.times import find_times
from seqkern.corpus.roles import own_column
from seqkern.corpus.validation import plain_spelling
from seqkern.io.rows import Row
from seqkern.io.tables.lists import Sheet, read_sheet
from seqkern.io.tables.names import LABEL_HEADERS, PATH_HEADERS, SPEAKER_HEADERS, column_key, names_a_file

# Gives the spellings under which a row may be listed, the surest first.
Spellings = Callable[[Row], list[str]]


def join(listing: Listing, path: Path, options: DataOptions) -> None:
    """Fill the rows' blank cells from the table at `path`."""
    sheet = read_sheet(path, listing.columns)
    listing.sources.append(str(path.resolve()))
    ignored = set(map(column_key, options.ignore_column))
    listing.ignored |= ignored.intersection(sheet.keys)
    listing.applied |= options.given("join", "ignore_column")
    with blaming(f"--join {quote(str(path))}"):
        key, spellings = _key(sheet, listing, options)
        places = [p for p, name in enumerate(sheet.keys) if name and name not in ignored and p != key]
        unplaced = options.model_copy(update={"start_column": None, "end_column": None})
        if sheet.keys[key] in PATH_HEADERS and (times := find_times(sheet, places, False, unplaced).places):
            raise SeqkernError(
                f"it has times, in {sheet.header[min(times)]}. Give it as DATA, or use --ignore-column."
            )
        columns = {place: own_column(sheet.keys[place]) for place in places}
        if not sheet.has_header and len(places) == 1:
            columns = {places[0]: "label"}
        facts = _facts(sheet, key, columns)
        found = [
            next((facts[name] for name in spellings(row) if name in facts), None) for row in listing.rows
        ]
        if all(own is None for own in found):
            ours = some_sorted(spellings(row)[0] for row in listing.rows)
            raise SeqkernError(
                f"its {sheet.header[key]} ({some_sorted(sheet.column(key))}) matches no row ({ours})."
            )
    differing = set()
    for row, own in zip(listing.rows, found, strict=True):
        differing |= {
            name for name, value in (own or {}).items() if value and row.get(name) not in (None, "", value)
        }
        row |= {name: value for name, value in (own or {}).items() if not row.get(name)}
    absent = [spellings(row)[0] for row, own in zip(listing.rows, found, strict=True) if own is None]
    listing.notes.append(
        f"Joined {some(list(columns.values()))} from {path.name}, by {sheet.header[key]}."
        + (f" It has no row for {some_sorted(absent)}." if absent else "")
        + (f" Where they differ, DATA's own {some_sorted(differing)} is kept." if differing else "")
    )


def _key(sheet: Sheet, listing: Listing, options: DataOptions) -> tuple[int, Spellings]:
    """The place of the column that says which rows are meant: files, else speakers, else a column that both have."""
    keys, ours = sheet.keys, listing.columns
    for place, key in enumerate(keys):
        if key in PATH_HEADERS or all(map(names_a_file, sheet.column(place)[:20] or [""])):
            return place, lambda row: _endings(row["path"])
    speakers = [column_key(options.speaker_column or "speaker"), *SPEAKER_HEADERS]
    speaker = next(
        (name for name in map(own_column, speakers) if any(row.get(name) for row in listing.rows)), None
    )
    pairs = [(keys.index(name), speaker) for name in speakers if name in keys and speaker]
    shared = [(place, own_column(key)) for place, key in enumerate(keys) if own_column(key) in ours]
    pairs += sorted(shared, key=lambda pair: pair[1] in LABEL_HEADERS)
    pairs += [(keys.index(name), speaker) for name in ("id", "name") if name in keys and speaker]
    if not pairs:
        raise SeqkernError(
            f"it needs a column of files, of speakers, or one that DATA has too. Its columns: {some(sheet.header, 50)}."
        )
    place, column = pairs[0]
    return place, lambda row: [str(row.get(column, "")), plain_spelling(str(row.get(column, "")))]


def _endings(path: str) -> list[str]:
    """Each way to name a file by the end of its path, with its suffix and without."""
    file = PurePosixPath(Path(path).as_posix() or "-")
    names = [file.as_posix(), *("/".join(file.parts[start:]) for start in range(1, len(file.parts)))]
    return [*names, *(name.removesuffix(file.suffix) for name in names)]


def _facts(sheet: Sheet, key: int, columns: dict[int, str]) -> dict[str, dict[str, str]]:
    facts: dict[str, dict[str, str]] = {}
    for line, cells in sheet.rows:
        name = cells[key].replace("\\", "/").removeprefix("./")
        own = {column: cells[place] for place, column in columns.items()}
        if name and facts.setdefault(name, own) != own:
            raise SeqkernError(f"line {line} lists {name} again, with other facts. Keep one row for each.")
    # A spreadsheet turns 03 into 3, so such spellings match where they can mean only one row.
    plain = {plain_spelling(name): own for name, own in facts.items()}
    return (plain if len(plain) == len(facts) else {}) | facts
