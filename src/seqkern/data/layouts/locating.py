"""Finding the files that a manifest names, also where they lie in a folder beside it."""

import os
import re
import unicodedata
from collections import defaultdict
from contextlib import suppress
from itertools import product
from pathlib import Path

from seqkern.core.errors import SeqkernError
from seqkern.core.messages import some
from seqkern.data.listing import Listing, walk
from seqkern.io.names import names_a_file
from seqkern.io.paths import relative_path
from seqkern.io.rows import Row

# A manifest in a folder with such a name has its files beside that folder.
_ABOUT_THE_DATA = re.compile(
    r"meta(data)?|lists?|annotations?|labels?|splits?|manifests?|csvs?|etc|docs?", re.I
)
_FROM_ELSEWHERE = re.compile(r"/|[A-Za-z]:/|[$~{]|\.\./")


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
