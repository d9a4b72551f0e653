"""Real speech for the benchmarks, read once a process."""

from functools import cache

from seqkern.core.records import Array
from seqkern.data.loading import load_corpus
from seqkern.features.mfcc import MFCC
from seqkern.io.audio import samples_of

SAMPLE_RATE = 16000


@cache
def emodb_waveforms() -> list[Array]:
    """EmoDB's 535 recordings, as float32 at 16 kHz."""
    return [samples_of(utterance, SAMPLE_RATE) for utterance in load_corpus("emodb").utterances()]


@cache
def emodb_frames() -> list[Array]:
    """Their 39-dimensional float32 MFCC frames."""
    return MFCC(SAMPLE_RATE).transform(emodb_waveforms())
