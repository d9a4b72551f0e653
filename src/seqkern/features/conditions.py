"""How a recording was made, as opposed to what is in it: its background, bandwidth, level and format."""

from pathlib import PurePath
from typing import Any

import numpy as np
import scipy.fft

from seqkern.core.records import Array, Utterance
from seqkern.io import audio

_FRAME_SECONDS, _MOST_FRAMES = 0.032, 1000
_BAND_EDGES_HZ = [0, 125, 250, 500, 1000, 2000, 4000, 8000]
_QUIETEST_SHARE = 0.05
# A recording has a background outside its sound if its quietest frames lie this many dB below its loudest.
PAUSE_DB = 15.0
# The band ends where the mean spectrum has fallen this many dB below its level between 300 and 3,000 Hz.
_BAND_END_DB = 50.0


def recording_conditions(record: Utterance) -> dict[str, Any]:
    """`background` has each band's quietest power and `depth` the whole's, in dB below the loudest frame."""
    sound = audio.sound_of(record)
    width = max(min(round(_FRAME_SECONDS * sound.sample_rate), len(sound.samples)), 1)
    frames = sound.samples[: len(sound.samples) // width * width].reshape(-1, width)
    frames = frames[:: -(-len(frames) // _MOST_FRAMES)]
    frames = (frames - frames.mean(axis=1, keepdims=True)) * np.hanning(width + 2)[1:-1].astype(np.float32)
    power = np.abs(scipy.fft.rfft(frames) / width) ** 2
    hertz = scipy.fft.rfftfreq(width, 1 / sound.sample_rate)
    totals = _decibels(power.sum(axis=1))
    bands = power @ (
        np.searchsorted(_BAND_EDGES_HZ, hertz, "right")[:, None] == np.arange(1, len(_BAND_EDGES_HZ))
    )
    spectrum = _decibels(power.mean(axis=0))
    usual = np.median(
        spectrum[(hertz >= 300) & (hertz <= 3000)] if hertz[-1] > 600 and width > 32 else spectrum
    )
    path = getattr(record.audio, "path", "")
    return {
        "background": _decibels(np.quantile(bands, _QUIETEST_SHARE, axis=0)) - totals.max(),
        "depth": totals.max() - np.quantile(totals, _QUIETEST_SHARE),
        "bandwidth": hertz[spectrum > usual - _BAND_END_DB].max(),
        "level": totals.max(),
        "format": f"{PurePath(path).suffix.lower()} {path and audio.coding_of(path)} {sound.sample_rate}",
    }


def _decibels(power: Array) -> Array:
    return 10 * np.log10(power.astype(float) + 1e-20)
