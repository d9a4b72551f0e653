"""Folders that describe themselves: Hugging Face's, ESC-50, UrbanSound8K, Common Voice and Speech Commands."""

import re
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from shlex import quote

from seqkern.core.errors import SeqkernError
from seqkern.core.messages import count_of, some
from seqkern.corpus.listing import SPLITS, Listing, Tree
from seqkern.corpus.options import DataOptions
from seqkern.corpus.readers.class_folders import read_folders
from seqkern.corpus.readers.manifest import read_manifest
from seqkern.io.files import read_lines
from seqkern.io.folders import relative_path
from seqkern.io.tables.lists import lists_files
from seqkern.io.tables.names import LABEL_HEADERS, TABLE_SUFFIXES, suffix_of

# Among many tables of frames, only some are opened: first those with such a name.
_MOST_SHEETS_TRIED = 50
_ABOUT_FILES = re.compile(r"meta|manifest|label|annot|index|list|^(train|dev|test)$", re.IGNORECASE)

_LISTS = {"validation_list.txt": "dev", "testing_list.txt": "test"}
_NOISE = "_background_noise_"
_SPEAKER = re.compile(r"(\w+)_nohash_\d+")


def described(tree: Tree, by_folders: Listing, options: DataOptions) -> Listing:
    """The folder as its manifests have it, where they are sure to say more than `by_folders` does."""
    has_classes = len({row.get("label") for row in by_folders.rows} - {None}) > 1
    lacks_column = options.label_column and options.label_column.lower() not in by_folders.columns
    sheets = [
        file for file in tree.files if suffix_of(file) in TABLE_SUFFIXES and not _is_joined(file, options)
    ]
    if has_classes and not lacks_column:
        sheets = [file for file in sheets if file.stem.lower() == "metadata"]
    sheets.sort(key=lambda file: (not _ABOUT_FILES.search(file.stem), len(file.parts)))
    shallow = [file for file in sheets if len(file.parts) <= len(tree.root.parts) + 3]
    manifests = list(filter(is_sheet_of_files, shallow[:_MOST_SHEETS_TRIED]))
    if not manifests:
        return by_folders
    # A split's own list, or a file called metadata, is the publisher's word. Any other must list every file.
    published = [file for file in manifests if file.stem.lower() == "metadata"]
    published = list({file.parent: file for file in reversed(published)}.values())[::-1]
    published = published or [file for file in manifests if file.stem.lower() in SPLITS]
    if not published and len(manifests) > 1:
        return _with_advice(by_folders, manifests)
    try:
        listing = _read_all(tree, published or manifests, options)
    except SeqkernError:
        if published and not has_classes:
            raise
        return _with_advice(by_folders, manifests)
    listed = {row["path"] for row in listing.rows} | set(map(str, manifests))
    unlisted = [by_folders.relative(row) for row in by_folders.rows if row["path"] not in listed]
    gives_labels = options.label_column or set(LABEL_HEADERS).intersection(listing.columns)
    fits = not unlisted and not listing.problems and all(Path(path).exists() for path in listed)
    if (has_classes and not gives_labels) or not (published or fits):
        return _with_advice(by_folders, manifests)
    if unlisted:
        count = count_of(len(unlisted), "file is", "files are")
        listing.notes.append(f"{count} not listed there, and so left out: {some(unlisted, 3)}.")
    return listing


def _is_joined(file: Path, options: DataOptions) -> bool:
    return any(Path(other).resolve() == file for other in options.join)


def is_sheet_of_files(file: Path) -> bool:
    with suppress(SeqkernError):
        return suffix_of(file) in TABLE_SUFFIXES and lists_files(file)
    return False


def _read_all(tree: Tree, manifests: list[Path], options: DataOptions) -> Listing:
    listing = tree.listing([])
    listing.notes.append(
        f"Read through {some([file.relative_to(tree.root).as_posix() for file in manifests], 5)}."
    )
    for file in manifests:
        part = read_manifest(file, options)
        names = [*file.relative_to(tree.root).parts[:-1], file.stem]
        for row in part.rows:
            folders = Path(relative_path(row["path"], tree.root)).parts[:-1]
            split = next((name for name in (*names, *folders) if name.lower() in SPLITS), "")
            listing.rows.append(row | ({"split": split} if split and not row.get("split") else {}))
        listing.notes += [
            note for note in part.notes if note not in listing.notes and "were found in" not in note
        ]
        listing.sources += part.sources
        listing.problems += part.problems
        listing.ignored |= part.ignored
        listing.applied |= part.applied
        listing.advice = part.advice
    return listing


def _with_advice(listing: Listing, manifests: list[Path]) -> Listing:
    names = some([quote(relative_path(file)) for file in manifests], 5, " or ")
    listing.advice = f"If it is described by {names}, give that in place of the folder. {listing.advice}"
    return listing


def recognises(tree: Tree) -> bool:
    audio = tree.audio
    named = any(_SPEAKER.fullmatch(file.stem) for file in audio)
    return bool(audio) and (named or any(tree.root / name in tree.files for name in _LISTS))


def read_speech_commands(tree: Tree, options: DataOptions) -> Listing:
    lists = [file for file in tree.files if file.name in _LISTS]
    words = [file for file in tree.files if file.parent.name != _NOISE and file.name not in _LISTS]
    listing = read_folders(replace(tree, files=words), options)
    if len(words) + len(lists) < len(tree.files):
        listing.notes.append(f"{_NOISE} holds long recordings to mix in, not a word, and is left out.")
    splits = {
        file.parent / line.replace("\\", "/"): _LISTS[file.name]
        for file in lists
        for _, line in read_lines(file)
    }
    for row in listing.rows:
        if name := _SPEAKER.fullmatch(Path(row["path"]).stem):
            row["speaker"], listing.origins["speakers"] = name[1], "file names"
        if lists:
            row["split"], listing.origins["splits"] = (
                splits.get(Path(row["path"]), "train"),
                "its lists of files",
            )
    listing.sources += map(str, lists)
    return listing
