"""Google's Speech Commands: a folder a word, the speaker in each name, and lists of the held-out files."""

import re
from dataclasses import replace
from pathlib import Path

from seqkern.data.layouts.class_folders import read_folders
from seqkern.data.listing import Listing, Tree
from seqkern.data.options import DataOptions
from seqkern.io.text import read_lines

_LISTS = {"validation_list.txt": "dev", "testing_list.txt": "test"}
_NOISE = "_background_noise_"
_SPEAKER = re.compile(r"(\w+)_nohash_\d+")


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
