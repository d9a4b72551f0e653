"""Forward, backward and Viterbi recursions.

Likelihoods have a row a state and a column a frame. A path may end in any state.
"""

from typing import NamedTuple

import numpy as np
from numba import njit

from seqkern.core.records import Array
from seqkern.mixtures.posteriors import DEPTH

# The scaled recursion rounds tiny likelihoods and forward probabilities up to these floors. It drops any
# posterior mass that rests on them, so mass missing at the first frame shows that the rounding mattered.
LIKELIHOOD_FLOOR = float(np.exp(-DEPTH))
FORWARD_FLOOR = 1e-250
MASS_TOLERANCE = 1e-9
NEGLIGIBLE = 1e-20
# It runs this many sequences side by side, one in each lane of the processor's vectors.
LANES = 16


class Expectations(NamedTuple):
    """Sums over sequences, to which the recursions add.

    Attributes:
        starts: `(n_states,)`: the posteriors of the first frames.
        moves: `(n_states, n_states)`: the expected transition counts.
        occupancy: The state posteriors, in the shape of the likelihoods.
    """

    starts: Array
    moves: Array
    occupancy: Array

    def add(self, columns: Array, posteriors: Array, moves: Array) -> None:
        """Add one sequence's `(n_states, n_frames)` posteriors and its transition counts."""
        self.starts[:] += posteriors[:, 0]
        self.moves[:] += moves
        for occupancy, row in zip(self.occupancy, posteriors.astype(self.occupancy.dtype), strict=True):
            np.add.at(occupancy, columns, row)


def add_scaled(
    sums: Expectations, likelihoods: Array, columns: Array, offsets: Array, start: Array, transitions: Array
) -> Array:
    """Add sequences to `sums` by the scaled recursion, and return their log-likelihoods.

    Frame t reads `likelihoods[:, columns[t]]`, which lie between `LIKELIHOOD_FLOOR` and 1. A sequence for which
    that range is too short adds nothing and gets NaN: it needs `exact_posteriors`.
    """
    # A tuple's length is part of its type, so the loops over states are compiled unrolled.
    return _add_scaled(*sums, likelihoods, columns.view(np.uint64), offsets, tuple(start), transitions)


@njit(cache=True, nogil=True)
def _add_scaled(
    starts: Array,
    moves: Array,
    occupancy: Array,
    likelihoods: Array,
    columns: Array,
    offsets: Array,
    start: tuple[float, ...],
    transitions: Array,
) -> Array:
    n_states = len(start)
    scores = np.empty(len(offsets) - 1)
    for first in range(0, len(scores), LANES):
        bounds = offsets[first : first + LANES + 1]
        lengths = np.zeros(LANES, np.int64)
        for lane in range(len(bounds) - 1):
            lengths[lane] = bounds[lane + 1] - bounds[lane]
        # Past its end a sequence has likelihoods of 1, which change nothing before it.
        emitted = np.ones((lengths.max(), n_states, LANES))
        for t in range(len(emitted)):
            for lane in range(LANES):
                if t < lengths[lane]:
                    column = columns[np.uint64(bounds[lane] + t)]
                    for j in range(n_states):
                        emitted[t, j, lane] = likelihoods[j, column]
        states, totals = _forward(emitted, start, transitions)
        flows, arrived = _backward(emitted, states, totals, lengths, start, transitions)
        lengths[~(arrived > 1 - MASS_TOLERANCE)] = 0
        # Lane by lane within a frame, because a sequence's neighbouring frames often add to the same cells.
        logarithms, products = np.zeros(LANES), np.ones(LANES)
        for t in range(len(emitted)):
            for lane in range(LANES):
                if t < lengths[lane]:
                    column = columns[np.uint64(bounds[lane] + t)]
                    for j in range(n_states):
                        occupancy[j, column] += states[t, j, lane]
                    products[lane] *= totals[t, lane]
                    if products[lane] < FORWARD_FLOOR:
                        logarithms[lane], products[lane] = logarithms[lane] + np.log(products[lane]), 1.0
        for lane in range(len(bounds) - 1):
            if lengths[lane] == 0:
                scores[first + lane] = np.nan
                continue
            scores[first + lane] = logarithms[lane] + np.log(products[lane])
            for i in range(n_states):
                starts[i] += states[0, i, lane]
                for j in range(n_states):
                    moves[i, j] += flows[i, j, lane] * transitions[i, j]
    return scores


@njit(cache=True, nogil=True, error_model="numpy", fastmath={"contract"})
def _forward(emitted: Array, start: tuple[float, ...], transitions: Array) -> tuple[Array, Array]:
    """Each state's probability given the frames so far, and each frame's given those before it."""
    n_states = len(start)
    states, totals = np.empty((len(emitted), n_states, LANES)), np.zeros((len(emitted), LANES))
    predicted = np.empty((n_states, LANES))
    for j in range(n_states):
        for lane in range(LANES):
            predicted[j, lane] = start[j] + FORWARD_FLOOR
    for t in range(len(emitted)):
        for lane in range(LANES):
            total = 0.0
            for j in range(n_states):
                total += predicted[j, lane] * emitted[t, j, lane]
            totals[t, lane], gain = total, 1 / total
            for j in range(n_states):
                states[t, j, lane] = predicted[j, lane] * emitted[t, j, lane] * gain
        for j in range(n_states):
            for lane in range(LANES):
                total = FORWARD_FLOOR
                for i in range(n_states):
                    total += states[t, i, lane] * transitions[i, j]
                predicted[j, lane] = total
    return states, totals


@njit(cache=True, nogil=True, error_model="numpy", fastmath={"contract"})
def _backward(
    emitted: Array, states: Array, totals: Array, lengths: Array, start: tuple[float, ...], transitions: Array
) -> tuple[Array, Array]:
    """Turn `states` into posteriors. Returns the transition counts over `transitions`, and the mass kept."""
    # A ratio is a state's posterior over its probability given the frames before.
    ratios, earlier = np.zeros((len(start), LANES)), np.empty((len(start), LANES))
    flows = np.zeros((len(start), len(start), LANES))
    # Only the loop over `start` may unroll. If those around the lanes do, LLVM moves its overlap checks out
    # to the loop over time, where they fail because it runs backwards, and nothing is vectorised.
    n_states, n_lanes = len(transitions), len(lengths)
    for back in range(len(emitted)):
        t = np.uint64(len(emitted) - 1 - back)
        for i in range(n_states):
            for j in range(n_states):
                for lane in range(n_lanes):
                    flows[i, j, lane] += states[t, i, lane] * ratios[j, lane]
        for i in range(n_states):
            for lane in range(n_lanes):
                backward = 1.0 if np.int64(t) + 1 == lengths[lane] else 0.0
                for j in range(len(start)):
                    backward += transitions[i, j] * ratios[j, lane]
                likelihood, posterior = emitted[t, i, lane], states[t, i, lane] * backward
                ratio = backward * likelihood / totals[t, lane]
                trusted = (posterior > NEGLIGIBLE) & (likelihood > 2 * LIKELIHOOD_FLOOR)
                states[t, i, lane] = posterior if trusted else 0.0
                earlier[i, lane] = ratio if trusted else 0.0
        for i in range(len(start)):
            for lane in range(LANES):
                ratios[i, lane] = earlier[i, lane]
    arrived = np.zeros(LANES)
    for j in range(n_states):
        for lane in range(LANES):
            arrived[lane] += start[j] * ratios[j, lane]
    return flows, arrived


@njit(cache=True, nogil=True)
def log_forward(log_likelihoods: Array, log_start: Array, log_transitions: Array) -> Array:
    """log p(frames up to t, state at t), `(n_frames, n_states)`, for one sequence."""
    n_states, length = log_likelihoods.shape
    forward = np.empty((length, n_states))
    for t in range(length):
        for j in range(n_states):
            peak, rest = -np.inf if t else log_start[j], 0.0
            for i in range(n_states if t else 0):
                term = forward[t - 1, i] + log_transitions[i, j]
                if term > peak + DEPTH:
                    peak, rest = term, 0.0
                elif term > peak:
                    peak, rest = term, (1 + rest) * np.exp(peak - term)
                elif term > peak - DEPTH:
                    rest += np.exp(term - peak)
            forward[t, j] = log_likelihoods[j, t] + (peak + np.log1p(rest) if rest else peak)
    return forward


def log_likelihood(log_likelihoods: Array, log_start: Array, log_transitions: Array) -> float:
    """The forward score of one sequence."""
    return float(np.logaddexp.reduce(log_forward(log_likelihoods, log_start, log_transitions)[-1]))


def exact_posteriors(
    log_likelihoods: Array, log_start: Array, log_transitions: Array
) -> tuple[Array, Array, float]:
    """One sequence's state posteriors, transition counts and log-likelihood. Slow, but right at any range."""
    forward = log_forward(log_likelihoods, log_start, log_transitions)
    posteriors, moves = _smooth(forward, log_transitions)
    return posteriors, moves, float(np.logaddexp.reduce(forward[-1]))


@njit(cache=True, nogil=True)
def _smooth(forward: Array, log_transitions: Array) -> tuple[Array, Array]:
    length, n_states = forward.shape
    occupancy, counts = np.zeros((n_states, length)), np.zeros((n_states, n_states))
    shares = np.empty(n_states)
    for t in range(length - 1, -1, -1):
        last = t == length - 1
        for j in range(1 if last else n_states):
            mass = 1.0 if last else occupancy[j, t + 1]
            if mass <= NEGLIGIBLE:
                continue
            peak, total = -np.inf, 0.0
            for i in range(n_states):
                shares[i] = forward[t, i] + (0.0 if last else log_transitions[i, j])
                peak = max(peak, shares[i])
            for i in range(n_states):
                shares[i] = np.exp(shares[i] - peak) if shares[i] > peak - DEPTH else 0.0
                total += shares[i]
            for i in range(n_states):
                flow = mass * shares[i] / total
                occupancy[i, t] += flow
                counts[i, j] += 0.0 if last else flow
    return occupancy, counts


@njit(cache=True, nogil=True)
def viterbi(log_likelihoods: Array, log_start: Array, log_transitions: Array) -> tuple[float, Array]:
    """The likeliest path through one sequence, after its log-probability."""
    n_states, length = log_likelihoods.shape
    best = np.empty((length, n_states))
    origins = np.zeros((length, n_states), np.int64)
    for t in range(length):
        for j in range(n_states):
            peak = -np.inf if t else log_start[j]
            for i in range(n_states if t else 0):
                if best[t - 1, i] + log_transitions[i, j] > peak:
                    peak, origins[t, j] = best[t - 1, i] + log_transitions[i, j], i
            best[t, j] = peak + log_likelihoods[j, t]
    path = np.empty(length, np.int64)
    path[-1] = np.argmax(best[-1])
    for t in range(length - 1, 0, -1):
        path[t - 1] = origins[t, path[t]]
    return best[-1, path[-1]], path
