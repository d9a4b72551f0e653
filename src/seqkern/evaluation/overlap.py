"""Telling whether a model was trained on the recordings or speakers that it is scored on."""

import hashlib
from collections.abc import Iterable
from typing import TYPE_CHECKING

import numpy as np

from seqkern.core.messages import count_of, some_sorted
from seqkern.core.records import Array

if TYPE_CHECKING:
    import pandas as pd


def training_hashes(table: "pd.DataFrame") -> dict[str, Array]:
    speakers = sorted(set(table["speaker"]) - {""})
    return {"recordings": _fingerprints(table["digest"]), "speakers": _fingerprints(speakers)}


def overlap_notes(hashes: dict[str, Array], table: "pd.DataFrame") -> list[str]:
    notes = []
    if duplicates := np.isin(_fingerprints(table["digest"]), hashes["recordings"]).sum():
        share = f"{duplicates:,} of {count_of(len(table), 'sequence')}"
        are = "is a duplicate" if duplicates == 1 else "are duplicates"
        notes.append(f"{share} {are} of training data, which flatters the score.")
    shared = table["speaker"][np.isin(_fingerprints(table["speaker"]), hashes["speakers"])]
    if len(shared):
        caveat = "" if duplicates else " In another corpus, those names may be other people's."
        notes.append(
            f"This is not a figure for new speakers. Shared with training: {some_sorted(shared)}.{caveat}"
        )
    elif len(hashes["speakers"]) == 0 or (table["speaker"] == "").any():
        notes.append("Speakers are unknown, so this is not a figure for new speakers.")
    return notes


def _fingerprints(texts: Iterable[str]) -> Array:
    """64-bit hashes, so that a model file can recognise its speakers without listing them."""
    digests = b"".join(hashlib.sha256(text.encode()).digest()[:8] for text in texts)
    return np.frombuffer(digests, dtype="<u8")
