"""Real data for the benchmarks, read once a process."""

import sys
from functools import cache
from pathlib import Path

from seqkern.core.records import Array
from seqkern.corpus.corpus import Corpus
from seqkern.corpus.loader import CORPUS_NAMES, load_corpus
from seqkern.features.mfcc import MFCC
from seqkern.io.archives import unpacked
from seqkern.io.audio.waveforms import samples_of
from seqkern.io.folders import data_folder

SAMPLE_RATE = 16000


@cache
def emodb_waveforms() -> list[Array]:
    """EmoDB's 535 recordings, as float32 at 16 kHz."""
    return [samples_of(utterance, SAMPLE_RATE) for utterance in load_corpus("emodb").utterances()]


@cache
def emodb_frames() -> list[Array]:
    """Their 39-dimensional float32 MFCC frames."""
    return MFCC(SAMPLE_RATE).transform(emodb_waveforms())


def development_folder(name: str) -> Path:
    """A folder of that name in `$SEQKERN_DATA`, or the one in an archive of that name."""
    data = data_folder() or Path()
    if (data / name).is_dir():
        return data / name
    for archive in data.glob(f"{name}.tar.*"):
        return unpacked(archive) / name
    sys.exit(f"{name} is not in $SEQKERN_DATA. docs/auto.md says what it holds.")


def load_named(name: str) -> Corpus:
    """A known corpus, or a development corpus by its manifest."""
    return load_corpus(name if name in CORPUS_NAMES else development_folder(name) / "manifest.csv")
