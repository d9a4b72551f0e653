"""Hidden Markov models whose states emit mixtures of diagonal Gaussians."""

from collections.abc import Iterable
from functools import partial
from typing import Any, Self

import numpy as np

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
from seqkern.mixtures.few import direct_log_joint, direct_sums
from seqkern.mixtures.moments import maximise, moments_of
from seqkern.mixtures.points import Units, units_of
from seqkern.mixtures.sample import cells, find_centres
from seqkern.mixtures.softmax import softmax
from seqkern.parameters import Count, NonNegative, Seed, check_parameters
from seqkern.sequences import Array, Batch, Sequences, frame_arrays

GROUP_FRAMES = 3072


class GaussianHMM(HiddenMarkovModel[Mixture]):
    """A hidden Markov model of sequences of frames, trained by Baum-Welch.

    Parameters are those of `DiscreteHMM`, except:

    Args:
        n_mix: The number of diagonal Gaussians in each state.
        regularisation: The share of each feature's variance that is added to every Gaussian's.
        random_state: Seeds the k-means that divides a state's frames, and finds an ergodic model's states.

    Attributes:
        weights_: `(n_states, n_mix)`.
        means_: `(n_states, n_mix, n_features)`.
        covariances_: The variances, of the same shape.
    """

    def __init__(
        self,
        n_states: StateCount = 5,
        *,
        n_mix: Count = 1,
        max_iter: Count = 100,
        tol: NonNegative = 1e-3,
        topology: Topology = "left-to-right",
        regularisation: NonNegative = 1e-4,
        engine: Engine = "native",
        random_state: Seed = 0,
    ) -> None:
        self.n_states = n_states
        self.n_mix = n_mix
        self.max_iter = max_iter
        self.tol = tol
        self.topology = topology
        self.regularisation = regularisation
        self.engine = engine
        self.random_state = random_state

    def fit(
        self,
        X: Sequences,
        y: Any = None,
        *,
        start: tuple[Chain, Mixture] | None = None,
        scale: Array | None = None,
    ) -> Self:
        """Train on `X`.

        Args:
            start: A chain to start from, and emissions shaped as the fitted attributes.
            scale: The standard deviations that `regularisation` refers to, in place of those of `X`.
        """
        check_parameters(self)
        arrays = frame_arrays(X)
        units = units_of(arrays, scale)
        self.n_features_in_ = len(units.scale)
        groups = _groups(training_batches(arrays, GROUP_FRAMES), units)
        if start is None:
            chain, states = (
                None,
                _maximise(self._first_sums(groups), self.n_states, units, self.regularisation),
            )
        else:
            chain, states = (
                start[0],
                checked_mixture(start[1], (self.n_states, self.n_mix, len(units.scale)), False),
            )
        prepare = partial(GaussianEmitter, units, groups[0].observations.dtype, self.regularisation)
        self.weights_, self.means_, self.covariances_ = self._baum_welch(groups, chain, states, prepare)
        return self

    def _fitted_groups(self, X: Sequences) -> tuple["GaussianEmitter", list[Group]]:
        states = Mixture(self.weights_, self.means_, self.covariances_)
        units = states.interleaved().units()
        groups = _groups(batches(frame_arrays(X, self.n_features_in_), GROUP_FRAMES), units)
        return GaussianEmitter(units, groups[0].observations.dtype, 0.0, states), groups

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
        centres = find_centres(parts, n_clusters, "kmeans", self.random_state)
        return [cells(points, centres) for points in parts]


class GaussianEmitter:
    def __init__(self, units: Units, dtype: np.dtype, regularisation: float, states: Mixture):
        self.units, self.regularisation, self.states = units, regularisation, states
        self.density = Density(states.interleaved(), units, dtype)

    def observe(self, observations: Array) -> "GaussianEvidence":
        return GaussianEvidence(self.density, observations, self.states.weights.shape[1])

    def maximise(self, sums: Array) -> Mixture:
        return _maximise(sums, len(self.states.weights), self.units, self.regularisation)

    def to_pomegranate(self, observations: Array) -> tuple[list[Any], Array]:
        library = load_pomegranate()
        normal = partial(library.distributions.Normal, covariance_type="diag", check_data=False)
        states = [
            library.gmm.GeneralMixtureModel(list(map(normal, means, variances)), weights, check_data=False)
            for weights, means, variances in zip(*self.states, strict=True)
        ]
        return states, observations.T * self.units.scale + self.units.centre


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


def _groups(joined: Iterable[Batch], units: Units) -> list[Group]:
    """Standardised, and all of one precision."""
    groups = [Group(units.standardise(batch.values), batch.offsets) for batch in joined]
    dtype = np.result_type(*{points.dtype for points, _ in groups})
    return [Group(points.astype(dtype, copy=False), offsets) for points, offsets in groups]


def _maximise(sums: Array, n_states: int, units: Units, regularisation: float) -> Mixture:
    """One mixture a state, from sums in the order of `Mixture.interleaved`."""
    flat = maximise(moments_of(sums, units), units.scale, "diag", regularisation)
    weights, means, variances = (
        part.reshape(-1, n_states, *part.shape[1:]).swapaxes(0, 1).copy() for part in flat
    )
    return Mixture(weights / weights.sum(axis=1, keepdims=True), means, variances)
