"""Short-time analysis: frames, power spectra, mel bands and deltas. Samples are mono float32."""

from functools import cache

import numpy as np
import scipy.fft
from numba import njit

from seqkern.core.records import Array
from seqkern.core.threads import blocks

PREEMPHASIS = 0.97
# Powers are raised to this before a logarithm. It lies below 16-bit rounding noise, so only digital silence meets it.
POWER_FLOOR = 1e-10
# Samples transformed at a time, so that they stay in the cache.
_BLOCK_VALUES = 2**18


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
    return band_powers_and_energy(samples, starts, window, filters)[:, :-1]


def band_powers_and_energy(samples: Array, starts: Array, window: int, filters: Array) -> Array:
    """`band_powers` with one more column: the plain frame's sum of squares about its mean."""
    if (missing := starts.max() + window - len(samples)) > 0:
        samples = np.pad(samples, (0, missing))
    if starts.min() < 0:
        raise ValueError("Every frame must start inside the samples.")
    powers = np.empty((len(starts), filters.shape[1] + 1), np.float32)
    size = 2 * (len(filters) - 1)
    for some in blocks(len(starts), max(_BLOCK_VALUES // size, 1)):
        frames, powers[some, -1] = _tapered_frames(samples, starts[some], _hamming(window), size)
        powers[some, :-1] = _filtered_powers(scipy.fft.rfft(frames.T, axis=0).view(np.float32), filters).T
    return powers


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


@njit(cache=True, nogil=True)
def with_deltas(static: Array, orders: int) -> Array:
    """`(n_frames, (1 + orders) * n_features)` in float32: each order is the slope of the one before.

    Slopes are HTK's regression over two frames on each side, with the end frames repeated.
    """
    n_frames, width = static.shape
    features = np.empty((n_frames, (1 + orders) * width), dtype=np.float32)
    # Flat, with two more frames at each end, so that a slope is one long loop.
    padded, values = np.empty((n_frames + 4) * width, dtype=np.float32), static.copy().ravel()
    for order in range(orders + 1):
        for t in range(n_frames):
            for d in range(width):
                features[t, np.uint64(order * width + d)] = values[np.uint64(t * width + d)]
        if order == orders:
            break
        middle, ahead, far_ahead, back = (
            padded[2 * width :],
            padded[3 * width :],
            padded[4 * width :],
            padded[width:],
        )
        for i in range(len(values)):
            middle[i] = values[i]
        for i in range(2 * width):
            padded[i], middle[len(values) + i] = values[i % width], values[i % width - width]
        for i in range(len(values)):
            far = far_ahead[i] - padded[i]
            values[i] = np.float32(0.1) * (ahead[i] - back[i] + far + far)
    return features


@cache
def _hamming(window: int) -> Array:
    return np.hamming(window).astype(np.float32)


@njit(cache=True, nogil=True, fastmath={"contract", "reassoc"})
def _tapered_frames(samples: Array, starts: Array, taper: Array, size: int) -> tuple[Array, Array]:
    """Pre-emphasised, tapered frames padded to `size`, and each plain frame's sum of squares about its mean."""
    frames, energies = np.zeros((len(starts), size), np.float32), np.empty(len(starts), np.float32)
    emphasis, zero = np.float32(PREEMPHASIS), np.float32(0)
    for t, start in enumerate(starts):
        plain, frame = samples[start : start + len(taper)], frames[t]
        frame[0] = taper[0] * (plain[0] - emphasis * samples[max(start - 1, 0)])
        later, weights, rest = plain[1:], taper[1:], frame[1:]
        for n in range(len(later)):
            rest[n] = weights[n] * (later[n] - emphasis * plain[n])
        # Measured from the frame's first sample, so that a constant offset costs no digits.
        total, squares, first = zero, zero, plain[0]
        for n in range(len(plain)):
            offset = plain[n] - first
            total += offset
            squares += offset * offset
        energies[t] = squares - total * total / len(taper)
    return frames, energies


@njit(cache=True, nogil=True, fastmath={"contract"})
def _filtered_powers(spectra: Array, filters: Array) -> Array:
    """`(n_filters, n_frames)`, from a row of (real, imaginary) pairs for each bin. Most weights are zero."""
    power = np.empty(spectra.shape[1] // 2, np.float32)
    bands = np.zeros((filters.shape[1], len(power)), np.float32)
    for k in range(len(filters)):
        pairs, weights = spectra[k], filters[k]
        for t in range(len(power)):
            power[t] = pairs[2 * t] * pairs[2 * t] + pairs[2 * t + 1] * pairs[2 * t + 1]
        for index, weight in enumerate(weights):
            if weight:
                band = bands[index]
                for t in range(len(power)):
                    band[t] += weight * power[t]
    return bands
