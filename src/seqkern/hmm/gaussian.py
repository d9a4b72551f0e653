"""Hidden Markov models whose states emit mixtures of diagonal Gaussians."""

from collections.abc import Iterable
from dataclasses import KW_ONLY
from functools import partial
from typing import Any, Self

import numpy as np

from seqkern.core.arrays import Batch, frame_arrays
from seqkern.core.parameters import Count, NonNegative, Seed, check_parameters, with_init
from seqkern.core.records import Array, Sequences
from seqkern.hmm.base import (
    Chain,
    Engine,
    Group,
    HiddenMarkovModel,
    StateCount,
    Topology,
    batches,
    equal_shares,
    training_batches,
)
from seqkern.hmm.pomegranate import load_pomegranate
from seqkern.mixtures.density import Density, Mixture, checked_mixture
from seqkern.mixtures.em import cells, find_centres
from seqkern.mixtures.moments import m_step, moments_of
from seqkern.mixtures.posteriors import direct_log_joint, direct_sums, softmax
from seqkern.mixtures.scaling import Scaling, scaling_of

GROUP_FRAMES = 3072


@with_init
class GaussianHMM(HiddenMarkovModel[Mixture]):
    """A hidden Markov model of sequences of frames, trained by Baum-Welch.

    Each state emits a mixture of diagonal Gaussians, and paths may end in any state.

    Parameters
    ----------
    n_states : int, default=5
        The number of hidden states, up to 1,000.
    n_mix : int, default=1
        The number of diagonal Gaussians in each state.
    max_iter : int, default=100
        The most EM iterations.
    tol : float, default=0.001
        Stop when the mean log-likelihood of a frame changes by less than this. With 0, every iteration
        runs.
    topology : {"left-to-right", "ergodic"}, default="left-to-right"
        A "left-to-right" model starts in its first state, and stays or moves on by one. An "ergodic" one
        may move anywhere.
    regularisation : float, default=0.0001
        The share of each feature's variance that is added to every component's, so that none collapses.
    engine : {"native", "pomegranate"}, default="native"
        Whose forward-backward pass trains the model. "pomegranate" needs that extra. Scoring is always
        native.
    random_state : int, RandomState or None, default=0
        Seeds the k-means that divides a state's frames, and that finds an ergodic model's states.

    Attributes
    ----------
    startprob_ : array of shape (n_states,)
        The probability of starting in each state.
    transmat_ : array of shape (n_states, n_states)
        The probability of each move, with a row for the state that is left.
    weights_ : array of shape (n_states, n_mix)
        The Gaussians' shares of each state.
    means_, covariances_ : array of shape (n_states, n_mix, n_features)
        Their means and variances.
    lower_bounds_ : list of float
        The objective, in nats a frame, at the start of each iteration.
    n_iter_ : int
        The number of iterations that ran.
    converged_ : bool
        Whether the objective's change fell below `tol`.

    Examples
    --------
    >>> seqkern.GaussianHMM(3, tol=0, max_iter=5).fit(X).means_.shape
    (3, 1, 2)
    """

    n_states: StateCount = 5
    _: KW_ONLY
    n_mix: Count = 1
    max_iter: Count = 100
    tol: NonNegative = 1e-3
    topology: Topology = "left-to-right"
    regularisation: NonNegative = 1e-4
    engine: Engine = "native"
    random_state: Seed = 0

    def fit(
        self,
        X: Sequences,
        y: Any = None,
        *,
        start: tuple[Chain, Mixture] | None = None,
        scale: Array | None = None,
    ) -> Self:
        """Train the model by Baum-Welch.

        Parameters
        ----------
        X : list of arrays of shape (n_frames, n_features)
            The sequences.
        y : ignored
            It is there because scikit-learn passes it.
        start : (Chain, Mixture), optional
            The transitions to start from, and emissions shaped as the fitted attributes.
        scale : array of shape (n_features,), optional
            The standard deviations that `regularisation` refers to, in place of those of `X`.

        Returns
        -------
        self
        """
        check_parameters(self)
        arrays = frame_arrays(X)
        scaling = scaling_of(arrays, scale)
        self.n_features_in_ = len(scaling.scale)
        groups = _groups(training_batches(arrays, GROUP_FRAMES), scaling)
        if start is None:
            chain, states = (
                None,
                _m_step(self._first_sums(groups), self.n_states, scaling, self.regularisation),
            )
        else:
            chain, states = (
                start[0],
                checked_mixture(start[1], (self.n_states, self.n_mix, len(scaling.scale)), False),
            )
        prepare = partial(GaussianEmitter, scaling, groups[0].observations.dtype, self.regularisation)
        self.weights_, self.means_, self.covariances_ = self._baum_welch(groups, chain, states, prepare)
        return self

    def _fitted_groups(self, X: Sequences) -> tuple["GaussianEmitter", list[Group]]:
        states = Mixture(self.weights_, self.means_, self.covariances_)
        scaling = states.interleaved().scaling()
        groups = _groups(batches(frame_arrays(X, self.n_features_in_), GROUP_FRAMES), scaling)
        return GaussianEmitter(scaling, groups[0].observations.dtype, 0.0, states), groups

    def _first_sums(self, groups: list[Group]) -> Array:
        """Statistics of a first division: into states by time or by k-means, then within each by k-means."""
        if self.topology == "ergodic":
            states = self._divide([points for points, _ in groups], self.n_states)
        else:
            states = [equal_shares(offsets, self.n_states) for _, offsets in groups]
        labels = [own.copy() for own in states]
        for state in range(self.n_states if self.n_mix > 1 else 0):
            members = [own == state for own in states]
            parts = [points.compress(mask, axis=1) for (points, _), mask in zip(groups, members, strict=True)]
            for label, mask, components in zip(labels, members, self._divide(parts, self.n_mix), strict=True):
                label[mask] += self.n_states * components
        rows = np.arange(self.n_states * self.n_mix)[:, None]
        sums = np.zeros((len(rows), 1 + 2 * self.n_features_in_))
        for (points, _), label in zip(groups, labels, strict=True):
            sums += direct_sums((rows == label).astype(points.dtype), points)
        return sums

    def _divide(self, parts: list[Array], n_clusters: int) -> list[Array]:
        if not any(points.size for points in parts):
            return [np.empty(0, np.int64)] * len(parts)
        centres = find_centres(parts, n_clusters, "kmeans", self._seed)
        return [cells(points, centres) for points in parts]


class GaussianEmitter:
    def __init__(self, scaling: Scaling, dtype: np.dtype, regularisation: float, states: Mixture):
        self.scaling, self.regularisation, self.states = scaling, regularisation, states
        self.density = Density(states.interleaved(), scaling, dtype)

    def observe(self, observations: Array) -> "GaussianEvidence":
        return GaussianEvidence(self.density, observations, self.states.weights.shape[1])

    def m_step(self, sums: Array) -> Mixture:
        return _m_step(sums, len(self.states.weights), self.scaling, self.regularisation)

    def to_pomegranate(self, observations: Array) -> tuple[list[Any], Array]:
        library = load_pomegranate()
        normal = partial(library.distributions.Normal, covariance_type="diag", check_data=False)
        states = [
            library.gmm.GeneralMixtureModel(list(map(normal, means, variances)), weights, check_data=False)
            for weights, means, variances in zip(*self.states, strict=True)
        ]
        return states, observations.T * self.scaling.scale + self.scaling.centre


class GaussianEvidence:
    def __init__(self, density: Density, points: Array, n_mix: int):
        self.columns = np.arange(points.shape[1])
        self._points = points.astype(density.dtype, copy=False)
        self._log_likelihoods = direct_log_joint(density.coefficients, self._points)
        self._within_state = None
        if n_mix > 1:
            self._within_state = self._log_likelihoods.reshape(n_mix, -1)
            self._log_likelihoods = softmax(self._within_state).reshape(-1, points.shape[1])

    def log_likelihoods(self) -> Array:
        return self._log_likelihoods

    def scaled(self) -> tuple[Array, Array]:
        likelihoods = self._log_likelihoods.copy()
        return likelihoods, softmax(likelihoods)

    def sums(self, occupancy: Array) -> Array:
        if self._within_state is not None:
            occupancy = (self._within_state * occupancy.ravel()).reshape(-1, occupancy.shape[1])
        return direct_sums(occupancy, self._points)


def _groups(joined: Iterable[Batch], scaling: Scaling) -> list[Group]:
    """Standardised, and all of one precision."""
    groups = [Group(scaling.standardise(batch.values), batch.offsets) for batch in joined]
    dtype = np.result_type(*{points.dtype for points, _ in groups})
    return [Group(points.astype(dtype, copy=False), offsets) for points, offsets in groups]


def _m_step(sums: Array, n_states: int, scaling: Scaling, regularisation: float) -> Mixture:
    """One mixture a state, from sums in the order of `Mixture.interleaved`."""
    flat = m_step(moments_of(sums, scaling), scaling.scale, "diag", regularisation)
    weights, means, variances = (
        part.reshape(-1, n_states, *part.shape[1:]).swapaxes(0, 1).copy() for part in flat
    )
    return Mixture(weights / weights.sum(axis=1, keepdims=True), means, variances)
