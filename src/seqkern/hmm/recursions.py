"""Forward, backward and Viterbi recursions.

Likelihoods have a row a state and a column a frame. A path may end in any state. The backward passes turn
forward probabilities straight into posteriors: γₜ(i) = αₜ(i) Σⱼ aᵢⱼ γₜ₊₁(j) / Σₖ αₜ(k) aₖⱼ.
"""

import numpy as np
from numba import njit

from seqkern.mixtures.softmax import DEPTH
from seqkern.sequences import Array

# The scaled recursion rounds tiny likelihoods and forward probabilities up to these floors. It drops any
# posterior mass that rests on them, so mass missing at the first frame shows that the rounding mattered.
LIKELIHOOD_FLOOR = float(np.exp(-DEPTH))
FORWARD_FLOOR = 1e-150
MASS_TOLERANCE = 1e-9
NEGLIGIBLE = 1e-20


@njit(cache=True, nogil=True, error_model="numpy")
def scaled_posteriors(
    likelihoods: Array, offsets: Array, start: Array, transitions: Array
) -> tuple[Array, Array, Array]:
    """State posteriors, and each sequence's expected transition counts and log-likelihood.

    `likelihoods` lie between `LIKELIHOOD_FLOOR` and 1. Where that range is too short for a sequence, its
    log-likelihood is NaN, and `exact_posteriors` is needed.
    """
    n_states, n_sequences = len(start), len(offsets) - 1
    sources, targets = np.nonzero(transitions)
    occupancy = np.empty_like(likelihoods)
    counts = np.zeros((n_sequences, n_states, n_states))
    scores = np.empty(n_sequences)
    longest = np.diff(offsets).max()
    forward, predicted = np.empty((longest, n_states)), np.empty((longest + 1, n_states))
    ratios, posterior = np.empty(n_states), np.empty(n_states)
    for n in range(n_sequences):
        first, length = offsets[n], offsets[n + 1] - offsets[n]
        score, total = 0.0, 1.0
        for i in range(n_states):
            predicted[0, i] = start[i] + FORWARD_FLOOR
        for t in range(length):
            total = 0.0
            for i in range(n_states):
                forward[t, i] = predicted[t, i] * likelihoods[i, first + t]
                total += forward[t, i]
                predicted[t + 1, i] = FORWARD_FLOOR
            if total < NEGLIGIBLE:
                for i in range(n_states):
                    forward[t, i] /= total
                score, total = score + np.log(total), 1.0
            for edge in range(len(sources)):
                i, j = sources[edge], targets[edge]
                predicted[t + 1, j] += forward[t, i] * transitions[i, j]
        for i in range(n_states):
            posterior[i] = forward[length - 1, i] / total
        for t in range(length - 1, -1, -1):
            for i in range(n_states):
                trusted = posterior[i] > NEGLIGIBLE and likelihoods[i, first + t] > 2 * LIKELIHOOD_FLOOR
                mass = posterior[i] if trusted else 0.0
                occupancy[i, first + t] = mass
                ratios[i] = mass / predicted[t, i]
                posterior[i] = 0.0
            for edge in range(len(sources) if t else 0):
                i, j = sources[edge], targets[edge]
                flow = forward[t - 1, i] * transitions[i, j] * ratios[j]
                posterior[i] += flow
                counts[n, i, j] += flow
        arrived = 0.0
        for i in range(n_states):
            arrived += start[i] * ratios[i]
        scores[n] = score + np.log(total) if arrived > 1 - MASS_TOLERANCE else np.nan
    return occupancy, counts, scores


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
    """`scaled_posteriors` for one sequence, in logarithms: slower, and right at any range."""
    forward = log_forward(log_likelihoods, log_start, log_transitions)
    return *_smooth(forward, log_transitions), float(np.logaddexp.reduce(forward[-1]))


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
