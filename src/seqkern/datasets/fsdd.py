"""The Free Spoken Digit Dataset: Jakobovski/free-spoken-digit-dataset and its contributors."""

import re
from itertools import product

from seqkern.corpus.listing import Listing, Tree
from seqkern.datasets.published import Published

_SPEAKERS = ("george", "jackson", "lucas", "nicolas", "theo", "yweweler")
# Digit, speaker, take: 7_jackson_32.
_STEM = re.compile(r"\d_[a-z]+_\d+")
_TAKES, _TEST_TAKES = 50, 5
_COMMIT = "26eb9aaf76e81b692f806f9140c2d2777410d7a1"


def _read(tree: Tree) -> Listing:
    found = tree.recordings(_STEM)
    rows = []
    for stem in sorted(found):
        digit, speaker, take = stem.split("_")
        split = "test" if int(take) < _TEST_TAKES else "train"
        rows.append({"path": str(found[stem]), "label": digit, "speaker": speaker, "split": split})
    names = "FSDD's file names"
    listing = tree.listing(rows, classes=names, speakers=names, splits="FSDD's rule that takes 0 to 4 test")
    published = (f"{d}_{speaker}_{take}" for d, speaker, take in product(range(10), _SPEAKERS, range(_TAKES)))
    listing.missing = [stem for stem in published if stem not in found]
    return listing


FSDD = Published(
    name="fsdd",
    title="FSDD",
    stem="fsdd",
    recognises=lambda tree: tree.is_one_folder_of(_STEM),
    read=_read,
    addresses=(f"https://github.com/Jakobovski/free-spoken-digit-dataset/archive/{_COMMIT}.zip",),
)
