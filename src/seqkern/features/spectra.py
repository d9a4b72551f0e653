"""Short-time analysis: frames, power spectra, mel bands and deltas. Samples are mono float32."""

from functools import cache

import numpy as np
from numba import njit

from seqkern.features.fourier import filtered_powers
from seqkern.sequences import Array

PREEMPHASIS = 0.97
# Powers are raised to this before a logarithm. It lies below 16-bit rounding noise, so only digital silence meets it.
POWER_FLOOR = 1e-10


def frame_starts(n_samples: int, window: int, shift: int) -> Array:
    """The first sample of every whole window. A clip shorter than a window still gets one frame."""
    return np.arange(0, max(n_samples - window, 0) + 1, shift)


def fft_size(window: int) -> int:
    """The least power of two that holds the window."""
    return 1 << (window - 1).bit_length()


def band_powers(samples: Array, starts: Array, window: int, filters: Array) -> Array:
    """`(n_frames, n_filters)`: pre-emphasised, Hamming-windowed power spectra, times `(n_bins, n_filters)`.

    Frames begin at the indices `starts`, and are zero past the clip's end.
    """
    if (missing := starts.max() + window - len(samples)) > 0:
        samples = np.pad(samples, (0, missing))
    return filtered_powers(samples, starts, _hamming(window), PREEMPHASIS, filters)


@cache
def mel_filters(sample_rate: int, window: int, n_filters: int, low_hz: float, high_hz: float) -> Array:
    """`(n_bins, n_filters)`: triangles of height one, evenly spaced on HTK's mel scale."""
    edges = 700 * np.expm1(np.linspace(np.log1p(low_hz / 700), np.log1p(high_hz / 700), n_filters + 2))
    hertz = np.fft.rfftfreq(fft_size(window), 1 / sample_rate)
    triangles = [np.interp(hertz, edges[first : first + 3], [0, 1, 0]) for first in range(n_filters)]
    return np.stack(triangles, axis=1).astype(np.float32)


def log_power(powers: Array) -> Array:
    """The natural logarithm, finite in digital silence."""
    return np.log(np.maximum(powers, POWER_FLOOR))


@njit(cache=True, nogil=True, fastmath={"reassoc", "contract"})
def frame_energies(samples: Array, starts: Array, window: int) -> Array:
    """Each frame's sum of squares about its mean, before pre-emphasis and windowing."""
    energies = np.empty(len(starts), dtype=np.float32)
    for t in range(len(starts)):
        frame = samples[starts[t] : starts[t] + window]
        mean, energy = np.float32(0), np.float32(0)
        for i in range(len(frame)):
            mean += frame[i]
        mean /= np.float32(len(frame))
        for i in range(len(frame)):
            energy += (frame[i] - mean) * (frame[i] - mean)
        energies[t] = energy
    return energies


@njit(cache=True, nogil=True)
def with_deltas(static: Array, orders: int) -> Array:
    """`(n_frames, (1 + orders) * n_features)` in float32: each order is the slope of the one before.

    Slopes are HTK's regression over two frames on each side, with the end frames repeated.
    """
    n_frames, width = static.shape
    features = np.empty((n_frames, (1 + orders) * width), dtype=np.float32)
    for t in range(n_frames):
        for d in range(width):
            features[t, d] = static[t, d]
    for first in range(0, orders * width, width):
        for t in range(n_frames):
            back, far_back = features[max(t - 1, 0), first:], features[max(t - 2, 0), first:]
            ahead = features[min(t + 1, n_frames - 1), first:]
            far_ahead = features[min(t + 2, n_frames - 1), first:]
            slope = features[t, first + width :]
            for d in range(width):
                near, far = ahead[d] - back[d], far_ahead[d] - far_back[d]
                slope[d] = np.float32(0.1) * (near + far + far)
    return features


@cache
def _hamming(window: int) -> Array:
    return np.hamming(window).astype(np.float32)
