"""Reading and resampling audio."""

from typing import Any

import numpy as np
import soundfile
import soxr

from seqkern.errors import SeqkernError
from seqkern.sequences import Array, Recording, Utterance, Waveform


def read(recording: Recording) -> Waveform:
    """The recording's segment as mono float32, at the file's own rate."""
    try:
        with soundfile.SoundFile(recording.path) as file:
            rate = file.samplerate
            first = round((recording.start or 0.0) * rate)
            last = file.frames if recording.end is None else round(recording.end * rate)
            file.seek(first)
            channels = file.read(last - first, dtype="float32", always_2d=True)
    except soundfile.LibsndfileError as error:
        raise SeqkernError(f"{recording.path}: {error.error_string}") from error
    return Waveform(channels[:, 0] if channels.shape[1] == 1 else channels.mean(axis=1), rate)


def has_audio(item: Any) -> bool:
    """Whether `item` is sound: a record with audio, or a plain one-dimensional array."""
    if isinstance(item, Utterance):
        return item.audio is not None or np.ndim(item.data) == 1
    return np.ndim(item) == 1


def samples_of(item: Any, sample_rate: int) -> Array:
    """Mono float32 samples at `sample_rate`. A plain array is taken to be at that rate already."""
    if not has_audio(item):
        raise SeqkernError("This method needs waveforms (one-dimensional arrays or audio files), not frames.")
    if isinstance(item, Utterance) and item.audio is not None:
        sound = read(item.audio) if isinstance(item.audio, Recording) else item.audio
    else:
        sound = Waveform(item.data if isinstance(item, Utterance) else item, sample_rate)
    samples = np.ascontiguousarray(sound.samples, dtype=np.float32)
    if samples.size == 0 or not np.isfinite(samples).all():
        raise SeqkernError("A waveform is empty, or holds NaN or infinity.")
    if sound.sample_rate == sample_rate:
        return samples
    return soxr.resample(samples, sound.sample_rate, sample_rate)
