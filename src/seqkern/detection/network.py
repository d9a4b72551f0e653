"""A perceptron that says, from a frame and its surroundings, which part of which event it lies in."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from numba import njit
from scipy.special import log_softmax

from seqkern.core.records import Array
from seqkern.core.threads import blocks, one_blas_thread, thread_map
from seqkern.io.container import storable

# Frames go through the network in chunks of this size, so that no result depends on how many came together.
CHUNK = 16
# In nats of power. Detail this far below the loudest band nearby is ignored.
RANGE = 14.0
_HIDDEN, _BATCH, _N_ROUNDS, _N_AVERAGED = (384, 256), 256, 16, 6
_FRAMES_A_ROUND = 4_000, 40_000
_CHUNKS_A_TASK = 128
# The deviations of a training example's shift, in bands, and of its tilt.
_SHIFT, _TILT = 0.6, 0.2


@storable
@dataclass(frozen=True, eq=False)
class Network:
    """It sees the frames at `offsets` from the one in hand: if `levelled`, as shares of their loudest band."""

    offsets: Array
    levelled: bool
    n_outputs: int
    weights: Sequence[Array] = ()
    biases: Sequence[Array] = ()


def fit_network(
    frames: Array, limits: Array, targets: Array, weights: Array, shape: Network, seed: int | None
) -> Network:
    """`shape` with its layers fitted. `limits` has the first and last frame of each frame's recording.

    Target 0 is background. Frames are drawn by their `weights`, and half of them at most from the background.
    """
    from sklearn.neural_network import MLPClassifier

    rng, outputs = np.random.default_rng(seed), np.arange(shape.n_outputs)
    perceptron = MLPClassifier(
        _HIDDEN, alpha=1e-2, batch_size=_BATCH, learning_rate_init=1.5e-3, random_state=seed
    )
    is_background, chances, kept = targets == 0, weights.astype(float), []
    size, share = int(np.clip(len(frames), *_FRAMES_A_ROUND)), min(is_background.mean(), 0.5)
    for number in range(_N_ROUNDS):
        if number == _N_ROUNDS // 3 and is_background.mean() > 0.5:
            # Where events are rare, most of the background is easy, so the rest is drawn more often.
            network = replace(shape, weights=perceptron.coefs_, biases=perceptron.intercepts_)
            for rows in np.array_split(np.flatnonzero(is_background), 1 + len(frames) // 50_000):
                chances[rows] *= 1.02 - np.exp(log_posteriors(network, frames, rows, limits[rows])[:, 0])
        sides = [
            (np.flatnonzero(side), count)
            for side, count in [(is_background, share * size), (~is_background, size - share * size)]
        ]
        rows = np.concatenate(
            [
                rng.choice(own, round(count), p=chances[own] / chances[own].sum())
                for own, count in sides
                if len(own)
            ]
        )
        inputs = _inputs(frames, rows, limits[rows], shape.offsets, shape.levelled)
        if shape.levelled:
            inputs = _warped(inputs.reshape(len(rows), -1, frames.shape[1]), rng)
        inputs += np.float32(0.15) * rng.standard_normal(inputs.shape, np.float32)
        with one_blas_thread():
            perceptron.partial_fit(inputs, targets[rows], classes=outputs)
        kept.append([layer.copy() for layer in perceptron.coefs_ + perceptron.intercepts_])
    # The mean of the last rounds is steadier than any one of them.
    layers = [np.mean(versions, axis=0) for versions in zip(*kept[-_N_AVERAGED:], strict=True)]
    return replace(shape, weights=layers[: len(layers) // 2], biases=layers[len(layers) // 2 :])


def _warped(spectra: Array, rng: np.random.Generator) -> Array:
    """Each example a little higher or lower, and tilted, as another voice or microphone would have it."""
    bands = np.arange(spectra.shape[2])
    shifts, tilts = rng.normal(0, [[[[_SHIFT]]], [[[_TILT]]]], (2, len(spectra), 1, 1)).astype(np.float32)
    shifts = shifts.clip(-1, 1)
    neighbours = np.where(
        shifts > 0, spectra[..., np.minimum(bands + 1, bands[-1])], spectra[..., np.maximum(bands - 1, 0)]
    )
    spectra += np.abs(shifts) * (neighbours - spectra) + tilts * np.linspace(
        -1, 1, len(bands), dtype=np.float32
    )
    return spectra.reshape(len(spectra), -1)


def log_posteriors(network: Network, frames: Array, rows: Array, limits: Array) -> Array:
    """`(len(rows), n_outputs)`, for those rows of `frames`."""

    def forward(some: slice) -> Array:
        inputs = _inputs(frames, rows[some], limits[some], network.offsets, network.levelled)
        values = np.pad(inputs, ((0, -len(inputs) % CHUNK), (0, 0))).reshape(-1, CHUNK, inputs.shape[1])
        for number, (weights, biases) in enumerate(zip(network.weights, network.biases, strict=True)):
            values = (np.maximum(values, 0, out=values) if number else values) @ weights
            values += biases
        return log_softmax(values.reshape(-1, values.shape[2])[: len(inputs)], axis=1)

    return np.vstack(list(thread_map(forward, blocks(len(rows), CHUNK * _CHUNKS_A_TASK))))


@njit(cache=True, nogil=True)
def _inputs(frames: Array, rows: Array, limits: Array, offsets: Array, levelled: bool) -> Array:
    """The frames at `offsets` from each row, side by side. If `levelled`, as a share of their loudest band."""
    width = frames.shape[1]
    inputs = np.empty((len(rows), len(offsets) * width), np.float32)
    for i in range(len(rows)):
        own = inputs[i]
        for j in range(len(offsets)):
            frame = frames[min(max(rows[i] + offsets[j], limits[i, 0]), limits[i, 1])]
            for d in range(width):
                own[j * width + d] = frame[d]
        if levelled:
            loudest = own.max()
            for d in range(len(own)):
                own[d] = max(own[d] - loudest, np.float32(-RANGE)) * np.float32(1 / 3) + np.float32(2)
    return inputs
