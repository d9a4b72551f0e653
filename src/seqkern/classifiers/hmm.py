"""One hidden Markov model a class."""

from typing import Any, Literal

import numpy as np

from seqkern.classifiers.generative import GenerativeClassifier
from seqkern.hmm.base import Engine, Topology, batches
from seqkern.hmm.discrete import DiscreteHMM, alphabet_size
from seqkern.hmm.gaussian import GaussianHMM
from seqkern.kernels.polynomial import monomials
from seqkern.mixtures.points import units_of
from seqkern.parameters import Count, NonNegative, Seed
from seqkern.sequences import Array, Sequences, frame_arrays, symbol_arrays, take

# Frames × features of one class in training, and of one batch in scoring.
MAX_TRAINING_VALUES = 50_000_000
SCORING_VALUES = 4_000_000


class DiscreteHMMClassifier(GenerativeClassifier):
    """One `DiscreteHMM` a class, with its parameters. All classes share one alphabet."""

    def __init__(
        self,
        n_states: Count = 5,
        *,
        max_iter: Count = 20,
        tol: NonNegative = 0.0,
        topology: Topology = "left-to-right",
        n_symbols: Count | None = None,
        pseudocount: NonNegative = 0.1,
        engine: Engine = "native",
        random_state: Seed = 0,
    ) -> None:
        self.n_states = n_states
        self.max_iter = max_iter
        self.tol = tol
        self.topology = topology
        self.n_symbols = n_symbols
        self.pseudocount = pseudocount
        self.engine = engine
        self.random_state = random_state

    def _fit(self, X: Sequences, targets: Array) -> None:
        arrays = symbol_arrays(X)
        settings: dict[str, Any] = self._settings() | {"n_symbols": alphabet_size(arrays, self.n_symbols)}
        self._fit_classes(arrays, targets, lambda _, members: DiscreteHMM(**settings).fit(members))

    def _scores(self, X: Sequences) -> Array:
        return _mean_scores(self.models_, symbol_arrays(X))


class GaussianHMMClassifier(GenerativeClassifier):
    """One `GaussianHMM` a class, with its parameters. `regularisation` refers to all classes' variance.

    A class of more than 50 million values (frames × dimensions) trains on a random share of its sequences.

    Args:
        degree: 2 works in the polynomial kernel's feature space: 820 dimensions for 39 features. Its
            constant monomial is left out, since it has no variance and tells no class from another.
    """

    def __init__(
        self,
        n_states: Count = 5,
        *,
        n_mix: Count = 2,
        degree: Literal[1, 2] = 1,
        max_iter: Count = 20,
        tol: NonNegative = 0.0,
        topology: Topology = "left-to-right",
        regularisation: NonNegative = 1e-2,
        engine: Engine = "native",
        random_state: Seed = 0,
    ) -> None:
        self.n_states = n_states
        self.n_mix = n_mix
        self.degree = degree
        self.max_iter = max_iter
        self.tol = tol
        self.topology = topology
        self.regularisation = regularisation
        self.engine = engine
        self.random_state = random_state

    def _fit(self, X: Sequences, targets: Array) -> None:
        arrays = frame_arrays(X)
        self.n_features_in_ = arrays[0].shape[1]
        scale, settings = units_of(map(self._expand, arrays)).scale, self._settings("degree")

        def fit(_: int, members: list[Array]) -> GaussianHMM:
            chosen = _within(members, MAX_TRAINING_VALUES // len(scale), self.random_state)
            return GaussianHMM(**settings).fit([self._expand(frames) for frames in chosen], scale=scale)

        self._fit_classes(arrays, targets, fit)

    def _scores(self, X: Sequences) -> Array:
        joined = batches(
            frame_arrays(X, self.n_features_in_), SCORING_VALUES // self.models_[0].n_features_in_
        )
        return np.concatenate([_mean_scores(self.models_, b.split(self._expand(b.values))) for b in joined])

    def _expand(self, frames: Array) -> Array:
        return frames if self.degree == 1 else np.ascontiguousarray(monomials(frames, self.degree)[:, 1:])


def _mean_scores(models: list[Any], arrays: list[Array]) -> Array:
    lengths = np.array([max(len(array), 1) for array in arrays])
    return np.column_stack([model.score_samples(arrays) / lengths for model in models])


def _within(arrays: list[Array], n_frames: int, seed: int | None) -> list[Array]:
    """Random sequences, in their order, until they pass `n_frames`; all of them if they never do."""
    order = np.random.default_rng(seed).permutation(len(arrays))
    count = np.searchsorted(np.cumsum([len(arrays[index]) for index in order]), n_frames) + 1
    return take(arrays, np.sort(order[:count]))
