"""Baum-Welch on five states, from the same start, beside hmmlearn and pomegranate.

The models are ergodic, because on left-to-right models of this speech both peers' scaled recursions give NaN.
"""

from functools import partial
from typing import Any

import numpy as np
from hmmlearn import hmm as hmmlearn

from benchmarks.case import Case, Contest, Size
from benchmarks.inputs import emodb_frames
from seqkern.clustering.kmeans import kmeans
from seqkern.core.arrays import Batch
from seqkern.core.records import Array
from seqkern.core.threads import thread_count
from seqkern.hmm.base import Chain
from seqkern.hmm.discrete import DiscreteHMM
from seqkern.hmm.gaussian import GaussianHMM
from seqkern.mixtures.density import Mixture

N_STATES = 5
N_SYMBOLS = 64
ITERATIONS = 15


def utterances(size: Size, length: int | None = None) -> Batch:
    """Standardised frames of whole utterances, or of the first `length` in those that have as many."""
    arrays = [frames[:length] for frames in emodb_frames() if len(frames) >= (length or 0)]
    batch = Batch.of(arrays[: 300 if size == "large" else 10])
    return Batch((batch.values - batch.values.mean(axis=0)) / batch.values.std(axis=0), batch.offsets)


def hmmlearn_model(kind: Any, chain: Chain, **settings: Any) -> Any:
    model = kind(
        N_STATES, n_iter=ITERATIONS, tol=-np.inf, init_params="", implementation="scaling", **settings
    )
    model.startprob_, model.transmat_ = chain.start.copy(), chain.transitions.copy()
    return model


def same_climb(n_frames: int, tolerance: float, ours: Any, theirs: Any) -> None:
    np.testing.assert_allclose(
        ours.lower_bounds_, np.array(theirs.monitor_.history) / n_frames, rtol=tolerance
    )
    np.testing.assert_allclose(ours.transmat_, theirs.transmat_, atol=10 * tolerance)


def discrete(size: Size) -> Contest:
    batch = utterances(size)
    symbols = kmeans(batch.values, N_SYMBOLS, max_iter=10)[1]
    strings = batch.split(symbols)
    first = DiscreteHMM(N_STATES, topology="ergodic", max_iter=1, tol=0).fit(strings)
    chain = Chain(first.startprob_, first.transmat_)

    def theirs() -> Any:
        model = hmmlearn_model(hmmlearn.CategoricalHMM, chain)
        model.emissionprob_ = first.emissionprob_.copy()
        return model.fit(symbols[:, None], batch.lengths)

    ours = DiscreteHMM(N_STATES, max_iter=ITERATIONS, tol=0, pseudocount=0)
    start = (chain, first.emissionprob_)
    return Contest(partial(ours.fit, strings, start=start), theirs, partial(same_climb, len(symbols), 1e-6))


def gaussian_start(batch: Batch, n_mix: int) -> tuple[Chain, Mixture]:
    first = GaussianHMM(N_STATES, n_mix=n_mix, topology="ergodic", max_iter=1, tol=0).fit(list(batch))
    return Chain(first.startprob_, first.transmat_), Mixture(first.weights_, first.means_, first.covariances_)


def gaussian(n_mix: int, size: Size) -> Contest:
    batch = utterances(size)
    chain, states = gaussian_start(batch, n_mix)

    def theirs() -> Any:
        if n_mix == 1:
            model = hmmlearn_model(hmmlearn.GaussianHMM, chain, covars_prior=0)
            model.means_, model.covars_ = states.means[:, 0].copy(), states.covariances[:, 0].copy()
        else:
            model = hmmlearn_model(hmmlearn.GMMHMM, chain, n_mix=n_mix)
            model.weights_, model.means_, model.covars_ = (part.copy() for part in states)
            # It would run k-means for a start that it then discards.
            model._init = lambda *_: model._init_covar_priors()
            model.n_features = batch.values.shape[1]
        return model.fit(batch.values, batch.lengths)

    ours = GaussianHMM(N_STATES, n_mix=n_mix, max_iter=ITERATIONS, tol=0, regularisation=0)
    # GMMHMM centres its new variances on the old means, so its run_em differs a little.
    check = partial(same_climb, len(batch.values), 1e-4 if n_mix == 1 else 2e-3)
    return Contest(partial(ours.fit, list(batch), start=(chain, states)), theirs, check)


def beside_pomegranate(length: int | None, iterations: int, size: Size) -> Contest:
    """pomegranate takes sequences of one length in one call. Its end probabilities are held at 1, as ours are."""
    import torch
    from pomegranate.distributions import Normal
    from pomegranate.hmm import DenseHMM

    batch = utterances(size, length)
    chain, states = gaussian_start(batch, 1)
    tensor = partial(torch.tensor, dtype=torch.float32)
    groups = [tensor(np.stack([a for a in batch if len(a) == n])) for n in np.unique(batch.lengths)]

    def theirs() -> tuple[Array, Array]:
        torch.set_num_threads(thread_count())
        normals = [
            Normal(tensor(means[0]), tensor(variances[0]), covariance_type="diag", check_data=False)
            for means, variances in zip(states.means, states.covariances, strict=True)
        ]
        transitions = tensor(chain.transitions)
        for _ in range(iterations):
            model = DenseHMM(
                normals, transitions, tensor(chain.start), torch.ones(N_STATES), check_data=False
            )
            for group in groups:
                model.summarize(group)
            model.from_summaries()
            transitions = model.edges.softmax(dim=1)
        return transitions.numpy(), np.stack([normal.means.numpy() for normal in normals])

    def check(ours: GaussianHMM, answer: tuple[Array, Array]) -> None:
        np.testing.assert_allclose(ours.transmat_, answer[0], atol=5e-3)
        np.testing.assert_allclose(ours.means_[:, 0], answer[1], atol=0.02)

    ours = GaussianHMM(N_STATES, max_iter=iterations, tol=0, regularisation=0)
    return Contest(partial(ours.fit, list(batch), start=(chain, states)), theirs, check)


CASES = [
    Case("Baum-Welch, discrete", "hmmlearn", 10, discrete),
    Case("Baum-Welch, Gaussian", "hmmlearn", 10, partial(gaussian, 1)),
    Case("Baum-Welch, 2 Gaussians a state", "hmmlearn", 25, partial(gaussian, 2)),
    Case("Baum-Welch, Gaussian", "pomegranate", 100, partial(beside_pomegranate, None, 4)),
    Case(
        "Baum-Welch, Gaussian, cut to one length",
        "pomegranate",
        None,
        partial(beside_pomegranate, 200, ITERATIONS),
    ),
]
