"""The E-set letters of ISOLET (LDC2008S07), from the user's own licensed copy."""

import re

from seqkern.core.errors import SeqkernError
from seqkern.corpus.listing import Listing, Tree
from seqkern.datasets.alignment import E_SET, Transcribed, align
from seqkern.datasets.published import Published
from seqkern.io.rows import Row

# Speaker, letter, take: isolet1/fcmc0/fcmc0-A1-t.wav.
_STEM = re.compile(r"(\w+)-([a-z])\d+-t", re.IGNORECASE)
_PART = re.compile(r"isolet[_-]?([1-5])", re.IGNORECASE)
_TEST_PART = "5"


def _rows(tree: Tree) -> list[Row]:
    rows = []
    for file in tree.audio:
        name, part = _STEM.fullmatch(file.stem), _PART.fullmatch(file.parent.parent.name)
        if name and part and name[2].upper() in E_SET:
            split = "test" if part[1] == _TEST_PART else "train"
            rows.append({"path": file, "label": name[2].upper(), "speaker": name[1].lower(), "split": split})
    return rows


def _read(tree: Tree) -> Listing:
    if not (rows := _rows(tree)):
        raise SeqkernError(
            f"{tree.root} holds no E-set recordings named like isolet1/fcmc0/fcmc0-B1-t.wav. "
            "The UCI data set called ISOLET has no audio and can't be used."
        )
    recordings = [Transcribed(row["path"], [row["label"]]) for row in rows]
    alignments = align(recordings, {letter: [phones] for letter, phones in E_SET.items()})
    for row, words in zip(rows, alignments, strict=True):
        row["path"] = str(row["path"])
        if words:
            row["vowel_onset"] = words[0].vowel_onset
    names = "ISOLET's file names"
    listing = tree.listing(
        rows, classes=names, speakers=names, splits="ISOLET's folders: 1 to 4 train, 5 tests"
    )
    listing.notes.append(
        f"{sum(map(bool, alignments)):,} of {len(rows):,} have a vowel onset, "
        "model-labelled by an aligner that knew the letter."
    )
    return listing


ISOLET = Published(
    name="isolet-eset",
    title="ISOLET E-set",
    stem="isolet",
    recognises=lambda tree: bool(_rows(tree)),
    read=_read,
)
