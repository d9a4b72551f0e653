"""What is settled before audio is analysed: its level, the silence around it, and how wide a band it needs."""

import numpy as np
import scipy.fft
from numba import njit
from scipy.ndimage import median_filter

from seqkern.core.records import Array, Utterance, Waveform
from seqkern.core.threads import thread_map
from seqkern.io.audio import waveforms

ENVELOPE_SECONDS = 0.02
# Shares of the loudest moment's power: what counts as silence, and the most that can count as background.
SILENCE = 1e-4
LOUDEST_BACKGROUND = 0.1
# An end is background where its power stays within this factor of its mean for this long.
STEADINESS = 1.8
STEADY_SECONDS = 0.15

_CLIPS_LOOKED_AT, _WINDOWS_A_CLIP, _WINDOW = 48, 2000, 256
# The band is widened if this share of the clips has most of what stands out above the usual band.
_SHARE_OF_CLIPS = 0.2
# Power stands out where it is this many times the background's. Rumble never counts.
_SALIENCE, _LOWEST_HZ = 12.0, 300
# The share of a sample rate that the filters cover, with room to spare.
_USABLE = 0.45


def trim_and_level(samples: Array, sample_rate: int) -> Array:
    """float32 samples from the first sound to the last, with a mean of 0 and a loudest power of 1.

    Cuts fall on samples, not on frames, so that a padded copy of a clip is framed as the clip is.
    """
    width = max(round(ENVELOPE_SECONDS * sample_rate), 1)
    sounding = samples != 0
    sound = samples[sounding.argmax() : len(samples) - sounding[::-1].argmax()]
    if np.ptp(sound) == 0:
        return np.zeros(1, dtype=np.float32)
    # Padding hides a clip's own background, which is why there are two rounds for it.
    for start_of in (_after_background, _after_background, _after_silence):
        sound = sound[start_of(sound, width) :]
        sound = sound[: len(sound) - start_of(sound[::-1], width)]
    mean = sound.mean(dtype=np.float64)
    gain = 1 / (np.sqrt(_envelope(sound, mean, width).max()) or 1)
    return (sound - np.float32(mean)).astype(np.float32, copy=False) * np.float32(gain)


def level_of(samples: Array, sample_rate: int) -> float:
    """The power of the clip's loudest moment, in dB."""
    width = max(round(ENVELOPE_SECONDS * sample_rate), 1)
    return float(10 * np.log10(_envelope(samples, samples.mean(dtype=np.float64), width).max() + 1e-30))


@njit(cache=True, nogil=True)
def _envelope(sound: Array, mean: float, width: int) -> Array:
    """The mean power about `mean` of the `width` samples around each. It makes no copy of a long sound."""
    envelope, total, ahead = np.empty(len(sound), np.float32), 0.0, width - width // 2 - 1
    for t in range(-ahead, len(sound)):
        entering = sound[np.uint64(t + ahead)] - mean if t + ahead < len(sound) else 0.0
        leaving = sound[np.uint64(t + ahead - width)] - mean if t + ahead >= width else 0.0
        total += entering * entering - leaving * leaving
        if t >= 0:
            envelope[np.uint64(t)] = total * (1 / width)
    return envelope


def _after_silence(sound: Array, width: int) -> int:
    mean = sound.mean(dtype=np.float64)
    envelope = _envelope(sound, mean, width)
    least = SILENCE * float(envelope.max())
    loud = (sound > mean + np.sqrt(least)) | (sound < mean - np.sqrt(least))
    return int(np.argmax(loud & (envelope > least)))


def _after_background(sound: Array, width: int) -> int:
    """The sample at which steady, faint noise gives way to something louder or quieter; 0 if there is none."""
    steady = round(width * STEADY_SECONDS / ENVELOPE_SECONDS)
    start = sound[:steady].astype(np.float64)
    mean, background = start.mean(), start.var()

    def unsteady(envelope: Array) -> Array:
        return (envelope > STEADINESS * background) | (envelope < background / STEADINESS)

    # Most clips have no steady start, which their start alone shows.
    leading = _envelope(sound[: steady + width], mean, width)[width // 2 :]
    if not background or unsteady(leading[: steady - width]).any():
        return 0
    envelope = _envelope(sound, mean, width)[width // 2 :]
    if background >= LOUDEST_BACKGROUND * envelope.max(initial=0):
        return 0
    end = int(np.argmax(unsteady(envelope)))
    if end + width < steady:
        return 0
    # The likeliest change of variance nearby, by the likelihood ratio of what follows each sample.
    first = end - 2 * width
    nearby = (sound[first : end + width + width // 4] - mean) ** 2 / background
    lengths = np.arange(len(nearby), 0, -1)
    ratios = np.cumsum(nearby[::-1])[::-1] / lengths + 1e-12
    return first + int(np.argmax(lengths * (ratios - 1 - np.log(ratios))))


def rate_for_band(records: list[Utterance], usual: int, highest: int) -> int:
    """The `usual` rate, or for high sounds the least doubling of it that holds them, up to `highest`."""
    if highest <= usual:
        return usual
    rows = np.unique(np.linspace(0, len(records) - 1, _CLIPS_LOOKED_AT).astype(int))
    middles, tops = np.transpose(
        list(thread_map(lambda row: _extent(waveforms.sound_of(records[row])), rows.tolist()))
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
    if salient[-1] <= 0.01 * len(frames) * background[hertz > _USABLE * waveforms.DEFAULT_RATE].sum():
        return 0.0, 0.0
    middle, top = hertz[np.searchsorted(salient, [0.5 * salient[-1], 0.95 * salient[-1]])]
    return middle, top
