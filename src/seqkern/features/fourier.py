"""Filtered power spectra of many frames at once.

A library's FFT takes frames one by one. Here `_LANES` frames lie side by side, a row for each sample, so every step
is one vector operation across them, and framing, transform and filters all run before the data leaves the cache.
A real frame of `2n` samples is read as `n` complex ones: even rows are real parts, odd rows imaginary.
"""

from functools import cache

import numpy as np
from numba import njit

from seqkern.core.records import Array

# A constant, so that the compiler knows which rows can't overlap.
_LANES = 64
_PAIR = 2 * _LANES
# Samples copied from each frame at a time.
_RUN = 8


def filtered_powers(samples: Array, starts: Array, taper: Array, preemphasis: float, filters: Array) -> Array:
    """`(n_frames, n_filters + 1)` in float32: `abs(rfft(frames, n_fft)) ** 2 @ filters`, then each frame's energy.

    `n_fft = 2 * (len(filters) - 1)` is a power of two. Each frame is `len(taper)` pre-emphasised samples from one
    of `starts`, times `taper`. Its energy is the sum of squares about its mean, before either.
    """
    powers = np.empty((len(starts), filters.shape[1] + 1), dtype=np.float32)
    _analyse(samples, starts, taper, np.float32(preemphasis), filters, *_plan(len(filters) - 1), powers)
    return powers


@cache
def _plan(size: int) -> tuple[Array, Array]:
    """The `2 * size` roots of unity as (real, imaginary), and the place at which `_transform` leaves each frequency."""
    roots = np.exp(-1j * np.pi * np.arange(2 * size) / size).astype(np.complex64)
    places = np.zeros(1, dtype=np.int64)
    while len(places) < size:
        radix = min(4, size // len(places))
        places = (radix * places + np.arange(radix)[:, None]).ravel()
    return roots.view(np.float32).reshape(-1, 2), places


@njit(cache=True, nogil=True, fastmath={"contract"})
def _analyse(
    samples: Array,
    starts: Array,
    taper: Array,
    preemphasis: np.float32,
    filters: Array,
    roots: Array,
    places: Array,
    powers: Array,
) -> None:
    size, n_filters = len(places), filters.shape[1]
    if starts.min() < 0 or starts.max() + len(taper) > len(samples) or len(taper) > 2 * size:
        raise ValueError("Every frame must lie inside the samples, and fit the filters' transform.")
    # One allocation, aligned to a cache line by hand: a vector that straddles two lines loads at half the speed.
    memory = np.empty((2 * size + 1) * _PAIR + 16, dtype=np.float32)
    memory = memory[-(memory.ctypes.data // 4) % 16 :]
    work, spare = memory[: size * _PAIR + _LANES], memory[size * _PAIR + _LANES :]
    bands = np.empty((n_filters + 2) * _LANES, dtype=np.float32)
    spans, shift = _nonzero_spans(filters), _common_shift(starts, len(taper))
    for first in range(0, len(starts), _LANES):
        firsts = starts[first : first + _LANES]
        _lay_out(samples, firsts, len(taper), shift, spare)
        _taper(spare, taper, preemphasis, work, bands[n_filters * _LANES :])
        work, spare = _transform(work, spare, roots)
        _real_powers(work, roots, places, spare)
        _apply_filters(spare, filters, spans, bands)
        for lane in range(len(firsts)):
            for band in range(n_filters + 1):
                powers[first + lane, band] = bands[np.uint64(band * _LANES + lane)]


@njit(cache=True, nogil=True)
def _common_shift(starts: Array, window: int) -> int:
    """The step between evenly spaced, overlapping frames; `window` for any others."""
    for t in range(2, len(starts)):
        if starts[t] - starts[t - 1] != starts[1] - starts[0]:
            return window
    return starts[1] - starts[0] if len(starts) > 1 and 0 < starts[1] - starts[0] < window else window


@njit(cache=True, nogil=True)
def _lay_out(samples: Array, firsts: Array, window: int, shift: int, rows: Array) -> None:
    """A row for the sample before each frame, then one for each of its own. Spare lanes are silent."""
    last = len(firsts) - 1
    rows[: (shift + 1) * _LANES] = 0
    for lane in range(len(firsts)):
        rows[lane] = samples[max(firsts[lane] - 1, 0)]
    for run in range(0, shift, _RUN):
        for lane in range(len(firsts)):
            for n in range(run, min(run + _RUN, shift)):
                rows[np.uint64((n + 1) * _LANES + lane)] = samples[np.uint64(firsts[lane] + n)]
    # The rest of each frame is the start of the next, so whole rows can be copied from one lane along.
    for n in range(shift, window):
        row, earlier = rows[(n + 1) * _LANES :], rows[(n + 1 - shift) * _LANES + 1 :]
        for lane in range(_LANES):
            row[lane] = earlier[lane] if lane < last else 0
        row[last] = samples[firsts[last] + n]


@njit(cache=True, nogil=True, fastmath={"contract"})
def _taper(rows: Array, taper: Array, preemphasis: np.float32, frames: Array, moments: Array) -> None:
    """Fill `frames`, and the first row of `moments` with the energies. Its second row is for sums."""
    moments[:] = 0
    for n in range(len(taper)):
        weight, pair, out = taper[n], rows[n * _LANES :], frames[n * _LANES :]
        for lane in range(_LANES):
            # Measured from the frame's first sample, so that a constant offset costs no digits.
            sample = pair[_LANES + lane]
            offset = sample - rows[_LANES + lane]
            out[lane] = weight * (sample - preemphasis * pair[lane])
            moments[lane] += offset * offset
            moments[_LANES + lane] += offset
    frames[len(taper) * _LANES :] = 0
    for lane in range(_LANES):
        moments[lane] -= moments[_LANES + lane] * moments[_LANES + lane] / len(taper)


@njit(cache=True, nogil=True, fastmath={"contract"})
def _transform(source: Array, target: Array, roots: Array) -> tuple[Array, Array]:
    """Pease's FFT, in radix 4 with a last step in radix 2 if need be. Returns the result, then the other buffer."""
    size, stride = len(roots) // 2, 1
    quarter = size // 4
    while 4 * stride <= size:
        for j in range(quarter):
            turn = 2 * (j & -stride)
            r1, i1 = roots[turn, 0], roots[turn, 1]
            r2, i2 = roots[2 * turn, 0], roots[2 * turn, 1]
            r3, i3 = roots[3 * turn, 0], roots[3 * turn, 1]
            a, b = source[j * _PAIR :], source[(j + quarter) * _PAIR :]
            c, d = source[(j + 2 * quarter) * _PAIR :], source[(j + 3 * quarter) * _PAIR :]
            out = target[4 * j * _PAIR :]
            for re in range(_LANES):
                im = re + _LANES
                sum_re, sum_im, gap_re, gap_im = a[re] + c[re], a[im] + c[im], a[re] - c[re], a[im] - c[im]
                odd_re, odd_im, turned_re, turned_im = (
                    b[re] + d[re],
                    b[im] + d[im],
                    b[im] - d[im],
                    d[re] - b[re],
                )
                out[re], out[im] = sum_re + odd_re, sum_im + odd_im
                x, y = gap_re + turned_re, gap_im + turned_im
                out[_PAIR + re], out[_PAIR + im] = x * r1 - y * i1, x * i1 + y * r1
                x, y = sum_re - odd_re, sum_im - odd_im
                out[2 * _PAIR + re], out[2 * _PAIR + im] = x * r2 - y * i2, x * i2 + y * r2
                x, y = gap_re - turned_re, gap_im - turned_im
                out[3 * _PAIR + re], out[3 * _PAIR + im] = x * r3 - y * i3, x * i3 + y * r3
        source, target, stride = target, source, 4 * stride
    if stride == size:
        return source, target
    for j in range(stride):
        a, b, out = source[j * _PAIR :], source[(j + stride) * _PAIR :], target[2 * j * _PAIR :]
        for i in range(_PAIR):
            out[i], out[_PAIR + i] = a[i] + b[i], a[i] - b[i]
    return target, source


@njit(cache=True, nogil=True, fastmath={"contract"})
def _real_powers(spectrum: Array, roots: Array, places: Array, powers: Array) -> None:
    """Part the spectra of the even and the odd samples, and join them into the real frame's."""
    size = len(places)
    for k in range(size + 1):
        a, b = spectrum[places[k & (size - 1)] * _PAIR :], spectrum[places[-k & (size - 1)] * _PAIR :]
        cosine, sine, out = roots[k, 0], roots[k, 1], powers[k * _LANES :]
        for re in range(_LANES):
            im = re + _LANES
            odd_re, odd_im = a[im] + b[im], b[re] - a[re]
            x = a[re] + b[re] + odd_re * cosine - odd_im * sine
            y = a[im] - b[im] + odd_re * sine + odd_im * cosine
            out[re] = np.float32(0.25) * (x * x + y * y)


@njit(cache=True, nogil=True)
def _nonzero_spans(filters: Array) -> Array:
    """For each filter, the first frequency that it passes and the one after its last."""
    spans = np.empty((filters.shape[1], 2), dtype=np.int64)
    for band in range(filters.shape[1]):
        low, high = 0, len(filters)
        while low < high and filters[low, band] == 0:
            low += 1
        while low < high and filters[high - 1, band] == 0:
            high -= 1
        spans[band, 0], spans[band, 1] = low, high
    return spans


@njit(cache=True, nogil=True, fastmath={"contract"})
def _apply_filters(powers: Array, filters: Array, spans: Array, bands: Array) -> None:
    bands[: len(spans) * _LANES] = 0
    for band in range(len(spans)):
        out = bands[band * _LANES :]
        for frequency in range(spans[band, 0], spans[band, 1]):
            weight, row = filters[frequency, band], powers[frequency * _LANES :]
            for lane in range(_LANES):
                out[lane] += weight * row[lane]
