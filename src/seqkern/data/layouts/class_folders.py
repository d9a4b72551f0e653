"""A folder of files, in subfolders that are named for classes, speakers or splits."""

import re
from pathlib import Path

from seqkern.core.errors import SeqkernError
from seqkern.core.messages import some
from seqkern.data.columns import ROLES
from seqkern.data.listing import SPLITS, Listing, Tree, column_key
from seqkern.data.options import DataOptions
from seqkern.data.patterns import compile_pattern
from seqkern.io.frame_files import is_frames
from seqkern.io.ts_files import is_ts

_SPEAKER = re.compile(
    r"(actor|actress|spk|spkr|speaker|talker|subject|subj|participant|person|user|writer)"
    r"([ _.-]?[a-z]?\d+\w*|[ _.-]\w+|[a-z])|(s|p|id|sub)[_-]?\d+",
    re.IGNORECASE,
)


def read_folders(tree: Tree, options: DataOptions) -> Listing:
    files, passed_over = _sequence_files(tree)
    folders = [file.parts[len(tree.root.parts) : -1] for file in files]
    levels = _levels(folders, options.folders_are_classes)
    if options.pattern:
        fields = set(map(column_key, compile_pattern(options.pattern).groupindex))
        levels = {
            column: level for column, level in levels.items() if fields.isdisjoint(ROLES[column].headers)
        }
    rows = [
        {"path": str(file)} | {column: names[level] for column, level in levels.items() if level < len(names)}
        for file, names in zip(files, folders, strict=True)
    ]
    listing = tree.listing(rows, **{ROLES[column].plural: "folder names" for column in levels})
    if passed_over:
        names = [file.relative_to(tree.root).as_posix() for file in passed_over]
        listing.notes.append(f"Passed over, as not sequences like the rest: {some(names, 5)}.")
    listing.advice = "Put each class in a folder, take them from names with --pattern, or give a manifest."
    if "speaker" in levels:
        names = sorted({row["speaker"] for row in rows if "speaker" in row})
        listing.advice = (
            f"Its folders ({some(names, 3)}) look like speakers. Take the classes from file names with "
            "--pattern, or pass --folders-are-classes if the folders are the classes."
        )
    elif sheets := [str(file) for file in tree.files if _is_sheet(file)]:
        listing.advice += f" If {sheets[0]} is one, name it instead of the folder."
    return listing


def _is_sheet(file: Path) -> bool:
    return file.suffix.lower() in (".csv", ".tsv")


def _sequence_files(tree: Tree) -> tuple[list[Path], list[Path]]:
    """The files that are sequences, and those that could have been but lie among another kind."""
    audio = tree.audio
    frames = [file for file in tree.files if is_frames(file) and not is_ts(file)]
    if not audio and not frames:
        raise SeqkernError(f"{tree.root} holds no audio and no .npy, .csv, HTK or .ts files.")
    if len(audio) >= max(1, sum(not _is_sheet(file) for file in frames)):
        return audio, frames
    # A sheet at the top, beside class folders or files of another format, is about the corpus.
    sheets = {file for file in frames if _is_sheet(file) and file.parent == tree.root}
    if len(sheets) == len(frames):
        return frames, audio
    return [file for file in frames if file not in sheets], audio + sorted(sheets)


def _levels(folders: list[tuple[str, ...]], folders_are_classes: bool) -> dict[str, int]:
    """The depth at which folders name each of label, speaker and split, for those that they do name."""
    levels: dict[str, int] = {}
    others: dict[int, int] = {}
    for level in range(max(map(len, folders))):
        names = {path[level] for path in folders if level < len(path)}
        splits = {SPLITS.get(name.lower()) for name in names}
        if "split" not in levels and (None not in splits or {"train", "test"} <= splits):
            levels["split"] = level
        elif "speaker" not in levels and not folders_are_classes and all(map(_SPEAKER.fullmatch, names)):
            levels["speaker"] = level
        else:
            others[level] = len(names)
    if others:
        # A folder that holds everything only wraps the classes, unless there is nothing below it.
        levels["label"] = next((level for level, count in others.items() if count > 1), max(others))
        if others[levels["label"]] == 1 and "speaker" in levels:
            del levels["label"]
    elif folders_are_classes and "split" in levels:
        levels["label"] = levels.pop("split")
    return levels
