"""What each of many sequences looks like to one fitted mixture."""

from typing import NamedTuple

import numpy as np

from seqkern.core.arrays import Batch
from seqkern.core.records import Array
from seqkern.core.threads import blocks, thread_map
from seqkern.mixtures.density import Density, Mixture, block_length, monomials
from seqkern.mixtures.moments import diagonal_sums
from seqkern.mixtures.posteriors import softmax

SEQUENCES_A_TASK = 32
# Enough frames to pay for reading the coefficients of a thousand mixtures.
LEAST_SCORING_BLOCK = 528


class Statistics(NamedTuple):
    """Sums over each sequence's frames, where γ is a component's posterior and z = (x − μ) / σ.

    Attributes:
        counts: Σγ, `(n_sequences, n_components)`.
        first: Σγz, `(n_sequences, n_components, n_features)`.
    """

    counts: Array
    first: Array


def sequence_statistics(mixture: Mixture, arrays: list[Array]) -> Statistics:
    """Zeroth- and first-order statistics of checked `frame_arrays`, at the frames' precision."""
    n_components, n_features = mixture.means.shape
    dtype = np.result_type(*{frames.dtype for frames in arrays})
    scaling = mixture.scaling()
    density = Density(mixture, scaling, dtype)
    length = block_length(n_components, n_features, mixture.full)
    means, gains = (
        (mixture.means - scaling.centre) / scaling.scale,
        scaling.scale / np.sqrt(mixture.variances),
    )
    shape = (len(arrays), n_components, n_features)
    statistics = Statistics(np.empty(shape[:2], dtype), np.empty(shape, dtype))

    def fill(task: slice) -> None:
        batch = Batch.of(arrays[task])
        sums = np.zeros((len(batch), n_components, 1 + 2 * n_features))
        for cut in blocks(len(batch.values), length):
            points = scaling.standardise(batch.values[cut])
            terms = density.monomials(points)
            posteriors = density.log_joint(terms)
            softmax(posteriors)
            squares = monomials(points, False, density.dtype) if mixture.full else terms
            edges = batch.offsets.clip(cut.start, cut.stop) - cut.start
            for index in np.flatnonzero(np.diff(edges)).tolist():
                own = slice(edges[index], edges[index + 1])
                sums[index] += diagonal_sums(posteriors[:, own], squares[:, own])
        counts, first = sums[..., :1], sums[..., 1 : 1 + n_features]
        statistics.counts[task], statistics.first[task] = counts[..., 0], (first - counts * means) * gains

    list(thread_map(fill, blocks(len(arrays), SEQUENCES_A_TASK)))
    return statistics


def mean_log_likelihoods(mixtures: Mixture, arrays: list[Array]) -> Array:
    """`(n_sequences, n_mixtures)`: the mean log-likelihood of a frame, under each of many mixtures.

    The arrays of `mixtures` have one more axis in front, with an entry for each mixture.
    """
    n_mixtures, n_components, n_features = mixtures.means.shape
    broadest_first = np.argsort(-np.log(mixtures.variances).sum(axis=2), axis=1)
    flat = Mixture(*(part[np.arange(n_mixtures)[:, None], broadest_first] for part in mixtures)).interleaved()
    scaling = flat.scaling()
    density = Density(flat, scaling, np.result_type(*{frames.dtype for frames in arrays}))
    # log Σₖ exp(sₖ) = s₀ + log Σₖ exp(sₖ − s₀), and the sum of s₀ over frames needs only the sum of their
    # monomials. That saves one component's product in each mixture: half the work, with two components.
    first, *_ = by_component = density.coefficients.reshape(n_components, n_mixtures, -1)
    differences = (by_component[1:] - first).reshape(-1, first.shape[1])
    length = max(block_length(len(flat.weights), n_features, flat.full), LEAST_SCORING_BLOCK)

    def score(task: slice) -> Array:
        batch = Batch.of(arrays[task])
        owners = np.repeat(np.arange(len(batch)), batch.lengths)
        totals, term_sums = np.zeros((len(batch), n_mixtures)), np.zeros((len(batch), first.shape[1]))
        for cut in blocks(len(owners), length):
            terms = density.monomials(scaling.standardise(batch.values[cut]))
            relative = np.empty((len(flat.weights), terms.shape[1]), terms.dtype)
            relative[:n_mixtures] = 0
            np.matmul(differences, terms, out=relative[n_mixtures:])
            excess = softmax(relative.reshape(n_components, -1)).reshape(n_mixtures, -1)
            present, starts = np.unique(owners[cut], return_index=True)
            totals[present] += np.add.reduceat(excess, starts, axis=1).T
            term_sums[present] += np.add.reduceat(terms, starts, axis=1).T
        return (totals + term_sums @ first.T) / batch.lengths[:, None]

    return np.concatenate(list(thread_map(score, blocks(len(arrays), SEQUENCES_A_TASK))))


def heaviest(mixture: Mixture, count: int | None) -> Mixture:
    """The `count` components of largest weight, in their order, reweighted to sum to one. None keeps all."""
    kept = np.sort(np.argsort(-mixture.weights, kind="stable")[:count])
    weights = mixture.weights[kept]
    return Mixture(weights / weights.sum(), mixture.means[kept], mixture.covariances[kept])
