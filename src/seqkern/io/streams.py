"""Audio from a pipe, as it comes."""

import os
import sys
from collections.abc import Iterator
from typing import Any

import soundfile

from seqkern.core.errors import SeqkernError
from seqkern.core.records import Array

STANDARD_INPUT = "-"
_BLOCK_SECONDS = 0.08


def piped_blocks(raw_rate: float | None) -> Iterator[tuple[Array, float]]:
    """Short blocks from standard input, with their rate. Given a `raw_rate`, it is 16-bit mono with no header."""
    raw: dict[str, Any] = {
        "format": "RAW",
        "subtype": "PCM_16",
        "channels": 1,
        "samplerate": round(raw_rate or 0),
    }
    try:
        with soundfile.SoundFile(os.dup(sys.stdin.fileno()), **raw if raw_rate else {}) as stream:
            while len(block := stream.read(round(_BLOCK_SECONDS * stream.samplerate), "float32")):
                yield block, stream.samplerate
    except soundfile.LibsndfileError as error:
        raise SeqkernError(
            f"Standard input is not a WAV stream ({error.error_string.rstrip('.')}). "
            "For raw 16-bit samples, pass --sample-rate."
        ) from error
