"""A folder of files, in subfolders that are named for classes, speakers, splits or folds."""

import re
from collections import defaultdict
from pathlib import Path

from seqkern.core.errors import SeqkernError
from seqkern.core.messages import some
from seqkern.corpus.listing import SPLITS, Listing, Tree
from seqkern.corpus.options import DataOptions
from seqkern.corpus.roles import ROLES, compile_pattern
from seqkern.io.tables.names import (
    ARRAY_SUFFIXES,
    AUDIO_SUFFIXES,
    FRAME_TABLE_SUFFIXES,
    TABLE_SUFFIXES,
    VIDEO_SUFFIXES,
    column_key,
    suffix_of,
)

_SPEAKER = re.compile(
    r"(actor|actress|spk|spkr|speaker|talker|subject|subj|participant|person|user|writer)"
    r"([ _.-]?[a-z]?\d+\w*|[ _.-]\w+|[a-z])|(s|p|id|sub)[_-]?\d+",
    re.IGNORECASE,
)
_FOLD = re.compile(r"fold[ _-]?\d+", re.IGNORECASE)
_OCCASION = re.compile(r"(session|ses|take|day|trial|run|batch|part|mic|rep)[ _-]?\d+", re.IGNORECASE)
_EMOTION = re.compile(
    r"anger|angry|happy|happiness|joy|sad|sadness|neutral|calm|fear|fearful|disgust|disgusted|surprised?|boredom|bored",
    re.IGNORECASE,
)
_PAPERWORK = re.compile(
    r"(readme|licen[cs]e|copying|citation|changelog|notes)\b.*|.*\.(md|pdf|ini|db)", re.IGNORECASE
)


def read_folders(tree: Tree, options: DataOptions) -> Listing:
    files = _sequence_files(tree)
    folders = [file.parts[len(tree.root.parts) : -1] for file in files]
    levels, rival = _levels(folders, options.folders_are_classes)
    listing = tree.listing([])
    listing.advice = "Put each class in a folder, take them from names with --pattern, or give a manifest."
    if rival is not None and not options.pattern:
        listing.advice = _which_level(folders, levels.pop("label"), rival, "speaker" in levels)
        listing.notes += [] if options.labelled else [listing.advice]
    elif "speaker" in levels:
        names = sorted({path[levels["speaker"]] for path in folders if levels["speaker"] < len(path)})
        listing.advice = (
            f"Its folders ({some(names, 3)}) look like speakers. Take the classes from file names with "
            "--pattern, or pass --folders-are-classes if the folders are the classes."
        )
    if options.pattern:
        fields = set(map(column_key, compile_pattern(options.pattern).groupindex))
        levels = {role: level for role, level in levels.items() if fields.isdisjoint(ROLES[role].headers)}
    if "label" in levels:
        listing.applied = options.given("folders_are_classes")
    listing.origins = {ROLES[role].plural: "folder names" for role in levels}
    listing.rows = [
        {"path": str(file)} | {role: names[level] for role, level in levels.items() if level < len(names)}
        for file, names in zip(files, folders, strict=True)
    ]
    others = sorted(set(tree.files).difference(files), key=lambda file: (-len(file.parts), file))
    if names := [
        file.relative_to(tree.root).as_posix() for file in others if not _PAPERWORK.fullmatch(file.name)
    ]:
        listing.notes.append(f"Passed over, as not sequences like the rest: {some(names, 5)}.")
    return listing


def _sequence_files(tree: Tree) -> list[Path]:
    """The audio or the frames, whichever the folder is about."""

    def having(suffixes: frozenset[str]) -> list[Path]:
        return [file for file in tree.files if suffix_of(file) in suffixes]

    arrays = having(ARRAY_SUFFIXES)
    # A video is only a second form of the recording or the features that have its name.
    stems = {(file.parent.name, file.stem) for file in having(AUDIO_SUFFIXES) + arrays}
    twins = {f for f in having(VIDEO_SUFFIXES) if (f.parent.name, f.stem) in stems and _has_picture(f)}
    audio = [file for file in tree.audio if file not in twins]
    if len(audio) >= max(1, len(arrays)):
        return audio
    frames = having(ARRAY_SUFFIXES | FRAME_TABLE_SUFFIXES)
    frames = [file for file in frames if file.stem.lower() != "metadata"]
    if all(file.parent == tree.root for file in frames):
        below = [file for file in having(TABLE_SUFFIXES) if file.parent != tree.root]
        frames = [
            file
            for file in below
            if suffix_of(file) in (".txt", ".xlsx") and not _PAPERWORK.fullmatch(file.name)
        ] or frames
    if not frames:
        raise SeqkernError(
            f"{tree.root} holds no audio, and no frames as .npy, .csv, .tsv, Parquet, HTK, .ts or ARFF."
        )
    # A sheet at the top, beside class folders or files of another format, is about the corpus.
    return [
        file for file in frames if suffix_of(file) in ARRAY_SUFFIXES or file.parent != tree.root
    ] or frames


def _has_picture(file: Path) -> bool:
    from seqkern.io.audio import ffmpeg

    return file.is_file() and ffmpeg.has_picture(file)


def _levels(folders: list[tuple[str, ...]], folders_are_classes: bool) -> tuple[dict[str, int], int | None]:
    """The depth of each role that folders name, and another depth that could be the label's."""
    levels: dict[str, int] = {}
    others: dict[int, set[str]] = {}
    for level in range(max(map(len, folders))):
        names = {path[level] for path in folders if level < len(path)}
        splits = {SPLITS.get(name.lower()) for name in names}
        if "split" not in levels and (None not in splits or {"train", "test"} <= splits):
            levels["split"] = level
        elif "speaker" not in levels and not folders_are_classes and all(map(_SPEAKER.fullmatch, names)):
            levels["speaker"] = level
        elif "fold" not in levels and not folders_are_classes and all(map(_FOLD.fullmatch, names)):
            levels["fold"] = level
        else:
            others[level] = names
    if not others:
        if folders_are_classes and "split" in levels:
            levels["label"] = levels.pop("split")
        return levels, None
    # A folder that holds everything only wraps the classes, unless there is nothing below it.
    varied = [level for level, names in others.items() if len(names) > 1]
    if varied or not levels.keys() & {"speaker", "fold"}:
        levels["label"] = varied[0] if varied else max(others)
    if folders_are_classes or len(varied) < 2:
        return levels, None
    varied = [level for level in varied if not all(map(_OCCASION.fullmatch, others[level]))] or varied[:1]
    emotions = [
        level
        for level in varied
        if 2 * sum(bool(_EMOTION.fullmatch(n)) for n in others[level]) > len(others[level])
    ]
    levels["label"] = (emotions or varied)[0]
    rival = next(
        (level for level in varied if level != levels["label"] and _crossed(folders, levels["label"], level)),
        None,
    )
    if emotions and rival is not None and len(varied) == 2:
        levels.setdefault("speaker", rival)
    return levels, None if emotions else rival


def _crossed(folders: list[tuple[str, ...]], one: int, other: int) -> bool:
    """Whether the deeper level's names recur under several of the other's, so that either could be classes."""
    outer, inner = sorted((one, other))
    parents = defaultdict(set)
    for path in folders:
        if inner < len(path):
            parents[path[inner]].add(path[outer])
    return any(len(names) > 1 for names in parents.values())


def _which_level(folders: list[tuple[str, ...]], outer: int, inner: int, has_speakers: bool) -> str:
    example = max(folders, key=len)

    def pattern(label: int, other: int) -> str:
        fields = {label: "{label}", other: "*" if has_speakers else "{speaker}"}
        return "/".join(fields.get(level, "*") for level in range(outer, len(example) + 1))

    return (
        f"Two levels of folders could be the classes. For those like {example[inner]}, pass "
        f"--pattern '{pattern(inner, outer)}'. "
        f"For those like {example[outer]}, pass --pattern '{pattern(outer, inner)}'."
    )
