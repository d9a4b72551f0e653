"""One hidden Markov model a class."""

from dataclasses import KW_ONLY
from typing import Any, Literal

import numpy as np

from seqkern.classifiers.generative import GenerativeClassifier
from seqkern.core.arrays import frame_arrays, symbol_arrays
from seqkern.core.parameters import Count, NonNegative, Seed, with_init
from seqkern.core.records import Array, Sequences, take
from seqkern.hmm.base import Engine, Topology, batches
from seqkern.hmm.discrete import DiscreteHMM, alphabet_size
from seqkern.hmm.gaussian import GaussianHMM
from seqkern.kernels.polynomial import monomials
from seqkern.mixtures.scaling import scaling_of

# Frames × features of one class in training, and of one batch in scoring.
MAX_TRAINING_VALUES = 50_000_000
SCORING_VALUES = 4_000_000


@with_init
class DiscreteHMMClassifier(GenerativeClassifier):
    """One `DiscreteHMM` for each class, all with one alphabet.

    It takes integer arrays, such as `Codebook` gives. A class's score is the mean log-likelihood of a frame,
    and the classes have equal priors.

    Parameters
    ----------
    n_states : int, default=5
        The number of hidden states, up to 1,000.
    max_iter : int, default=20
        The most EM iterations.
    tol : float, default=0.0
        Stop when the mean log-likelihood of a frame changes by less than this. With 0, every iteration
        runs.
    topology : {"left-to-right", "ergodic"}, default="left-to-right"
        A "left-to-right" model starts in its first state, and stays or moves on by one. An "ergodic" one
        may move anywhere.
    n_symbols : int, optional
        The size of the alphabet. The default is one more than the largest training symbol.
    pseudocount : float, default=0.1
        Added to every state's count of every symbol, so that an unseen one is not impossible.
    engine : {"native", "pomegranate"}, default="native"
        Whose forward-backward pass trains the model. "pomegranate" needs that extra. Scoring is always
        native.
    random_state : int, RandomState or None, default=0
        Seeds every random choice, so that a fit can be repeated.

    Attributes
    ----------
    classes_ : array of shape (n_classes,)
        The labels, in the order of the scores.
    models_ : list
        The fitted model of each class.

    References
    ----------
    Chandra Sekhar and Chandrakala, "Temporal Pattern Classification using Kernel Methods for Speech
    Recognition and Speech Emotion Recognition".

    Examples
    --------
    >>> symbols = seqkern.Codebook(4).fit_transform(X, y)
    >>> seqkern.DiscreteHMMClassifier(3).fit(symbols, y).predict(symbols[:2]).tolist()
    ['up', 'down']
    """

    n_states: Count = 5
    _: KW_ONLY
    max_iter: Count = 20
    tol: NonNegative = 0.0
    topology: Topology = "left-to-right"
    n_symbols: Count | None = None
    pseudocount: NonNegative = 0.1
    engine: Engine = "native"
    random_state: Seed = 0

    def _fit(self, X: Sequences, targets: Array) -> None:
        arrays = symbol_arrays(X)
        settings: dict[str, Any] = self._settings() | {"n_symbols": alphabet_size(arrays, self.n_symbols)}
        self._fit_classes(arrays, targets, lambda _, members: DiscreteHMM(**settings).fit(members))

    def _scores(self, X: Sequences) -> Array:
        return _mean_scores(self.models_, symbol_arrays(X))


@with_init
class GaussianHMMClassifier(GenerativeClassifier):
    """One `GaussianHMM` for each class.

    It takes arrays of shape (n_frames, n_features). A class's score is the mean log-likelihood of a frame,
    and the classes have equal priors. A class of more than 50 million values trains on a random share of its
    sequences.

    Parameters
    ----------
    n_states : int, default=5
        The number of hidden states, up to 1,000.
    n_mix : int, default=2
        The number of diagonal Gaussians in each state.
    degree : {1, 2}, default=1
        2 works in the polynomial kernel's feature space, which has 820 dimensions for 39 features. Its
        constant monomial is left out, since it has no variance and tells no class from another.
    max_iter : int, default=20
        The most EM iterations.
    tol : float, default=0.0
        Stop when the mean log-likelihood of a frame changes by less than this. With 0, every iteration
        runs.
    topology : {"left-to-right", "ergodic"}, default="left-to-right"
        A "left-to-right" model starts in its first state, and stays or moves on by one. An "ergodic" one
        may move anywhere.
    regularisation : float, default=0.01
        The share of each feature's variance, over all classes, that is added to every Gaussian's.
    engine : {"native", "pomegranate"}, default="native"
        Whose forward-backward pass trains the model. "pomegranate" needs that extra. Scoring is always
        native.
    random_state : int, RandomState or None, default=0
        Seeds every random choice, so that a fit can be repeated.

    Attributes
    ----------
    classes_ : array of shape (n_classes,)
        The labels, in the order of the scores.
    models_ : list
        The fitted model of each class.

    References
    ----------
    Chandra Sekhar and Chandrakala, "Temporal Pattern Classification using Kernel Methods for Speech
    Recognition and Speech Emotion Recognition".

    Examples
    --------
    >>> seqkern.GaussianHMMClassifier(3).fit(X, y).predict(X[:2]).tolist()
    ['up', 'down']
    """

    n_states: Count = 5
    _: KW_ONLY
    n_mix: Count = 2
    degree: Literal[1, 2] = 1
    max_iter: Count = 20
    tol: NonNegative = 0.0
    topology: Topology = "left-to-right"
    regularisation: NonNegative = 1e-2
    engine: Engine = "native"
    random_state: Seed = 0

    def _fit(self, X: Sequences, targets: Array) -> None:
        arrays = frame_arrays(X)
        self.n_features_in_ = arrays[0].shape[1]
        scale, settings = scaling_of(map(self._expand, arrays)).scale, self._settings("degree")

        def fit(_: int, members: list[Array]) -> GaussianHMM:
            chosen = _within(members, MAX_TRAINING_VALUES // len(scale), self._seed)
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
