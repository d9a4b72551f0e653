"""The Berlin database of emotional speech: Burkhardt, Paeschke, Rolfes, Sendlmeier and Weiss, 2005."""

import re
from pathlib import Path

from seqkern.core.messages import count_of
from seqkern.corpus.listing import Listing, Tree
from seqkern.datasets.published import Published

# Speaker, sentence, the emotion's German initial, take: 03a01Fa.
_STEM = re.compile(r"\d\d[ab]\d\d[WLNFATE][a-z]")
_EMOTIONS = {
    "W": "anger",
    "L": "boredom",
    "E": "disgust",
    "A": "fear",
    "F": "happiness",
    "N": "neutral",
    "T": "sadness",
}


def _original_stems() -> list[str]:
    """The 535 recordings of 2005. Version 2.0 adds others, named alike, on which listeners disagreed."""
    speakers = Path(__file__).with_name("emodb_recordings.txt").read_text(encoding="utf-8").splitlines()
    return [speaker + rest for speaker, *rests in map(str.split, speakers) for rest in rests]


def _read(tree: Tree) -> Listing:
    found, original = tree.recordings(_STEM), _original_stems()
    missing = [stem for stem in original if stem not in found]
    rows = [
        {"path": str(found[stem]), "label": _EMOTIONS[stem[5]], "speaker": stem[:2], "sentence": stem[2:5]}
        for stem in (sorted(found) if missing else original)
    ]
    listing = tree.listing(rows, classes="EmoDB's file names", speakers="EmoDB's file names")
    listing.missing = missing
    if len(found) > len(rows):
        others = count_of(len(found) - len(rows), "recording that is", "recordings that are")
        listing.notes.append(f"Left out {others} not among the original 535.")
    return listing


EMODB = Published(
    name="emodb",
    title="EmoDB",
    stem="emodb",
    recognises=lambda tree: tree.is_one_folder_of(_STEM),
    read=_read,
    addresses=(
        "http://emodb.bilderbar.info/download/download.zip",
        "https://zenodo.org/record/7447302/files/emodb.zip",
    ),
)
