"""Choosing how wide a band to analyse, for sounds that lie above that of speech."""

import numpy as np
import scipy.fft
from scipy.ndimage import median_filter

from seqkern.core.records import Utterance, Waveform
from seqkern.core.threads import thread_map
from seqkern.io import audio

_CLIPS_LOOKED_AT, _WINDOWS_A_CLIP, _WINDOW = 48, 2000, 256
# The band is widened if this share of the clips has most of what stands out above the usual band.
_SHARE_OF_CLIPS = 0.2
# Power stands out where it is this many times the background's. Rumble never counts.
_SALIENCE, _LOWEST_HZ = 12.0, 300
# The share of a sample rate that the filters cover, with room to spare.
_USABLE = 0.45


def rate_for_band(records: list[Utterance], usual: int, highest: int) -> int:
    """The `usual` rate, or for high sounds the least doubling of it that holds them, up to `highest`."""
    if highest <= usual:
        return usual
    rows = np.unique(np.linspace(0, len(records) - 1, _CLIPS_LOOKED_AT).astype(int))
    middles, tops = np.transpose(
        list(thread_map(lambda row: _extent(audio.sound_of(records[row])), rows.tolist()))
    )
    high = middles > _USABLE * usual
    if high.mean() < _SHARE_OF_CLIPS:
        return usual
    doublings = np.ceil(np.log2(np.quantile(tops[high], 0.9) / _USABLE / usual))
    return int(min(usual * 2**doublings, highest))


def _extent(sound: Waveform) -> tuple[float, float]:
    """The frequencies below which half, and 95%, of the power that stands out from the background lies."""
    samples = np.pad(sound.samples, (0, -len(sound.samples) % _WINDOW)).reshape(-1, _WINDOW)
    frames = samples[:: -(-len(samples) // _WINDOWS_A_CLIP)]
    power = np.abs(scipy.fft.rfft((frames - frames.mean(axis=1, keepdims=True)) * np.hanning(_WINDOW))) ** 2
    hertz = scipy.fft.rfftfreq(_WINDOW, 1 / sound.sample_rate)
    # A median over frequency too, so that a steady tone is no part of the background.
    background = median_filter(np.median(power, axis=0), _WINDOW // 8 + 1, mode="reflect")
    salient = np.cumsum(np.maximum(power - _SALIENCE * background, 0).sum(axis=0) * (hertz > _LOWEST_HZ))
    # Noise alone leaves a little, which says nothing.
    if salient[-1] <= 0.01 * len(frames) * background[hertz > _USABLE * audio.DEFAULT_RATE].sum():
        return 0.0, 0.0
    middle, top = hertz[np.searchsorted(salient, [0.5 * salient[-1], 0.95 * salient[-1]])]
    return middle, top
