"""Hidden Markov models over symbols."""

from dataclasses import KW_ONLY, dataclass
from functools import partial
from typing import Any, Self

import numpy as np

from seqkern.core.arrays import symbol_arrays
from seqkern.core.errors import SeqkernError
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
    stochastic,
    training_batches,
)
from seqkern.hmm.pomegranate import load_pomegranate
from seqkern.hmm.recursions import LIKELIHOOD_FLOOR

MAX_SYMBOLS = 1_000_000
GROUP_FRAMES = 16384


@with_init
class DiscreteHMM(HiddenMarkovModel[Array]):
    """A hidden Markov model of sequences of integers, trained by Baum-Welch.

    Its paths may end in any state.

    Parameters
    ----------
    n_states : int, default=5
        The number of hidden states, up to 1,000.
    max_iter : int, default=100
        The most EM iterations.
    tol : float, default=0.001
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
        Seeds the first emissions of an ergodic model.

    Attributes
    ----------
    startprob_ : array of shape (n_states,)
        The probability of starting in each state.
    transmat_ : array of shape (n_states, n_states)
        The probability of each move, with a row for the state that is left.
    emissionprob_ : array of shape (n_states, n_symbols)
        Each state's probability of each symbol. A symbol beyond the alphabet scores as the state's
        rarest.
    lower_bounds_ : list of float
        The objective, in nats a frame, at the start of each iteration.
    n_iter_ : int
        The number of iterations that ran.
    converged_ : bool
        Whether the objective's change fell below `tol`.

    Examples
    --------
    >>> strings = [np.array([0, 0, 0, 1, 1]), np.array([0, 0, 1, 1, 1, 1])]
    >>> seqkern.DiscreteHMM(2).fit(strings).predict(strings)[0].tolist()
    [0, 0, 0, 1, 1]
    """

    n_states: StateCount = 5
    _: KW_ONLY
    max_iter: Count = 100
    tol: NonNegative = 1e-3
    topology: Topology = "left-to-right"
    n_symbols: Count | None = None
    pseudocount: NonNegative = 0.1
    engine: Engine = "native"
    random_state: Seed = 0

    def fit(self, X: Sequences, y: Any = None, *, start: tuple[Chain, Array] | None = None) -> Self:
        """Train the model by Baum-Welch.

        Parameters
        ----------
        X : list of integer arrays
            The sequences of symbols, from 0 up.
        y : ignored
            It is there because scikit-learn passes it.
        start : (Chain, array of shape (n_states, n_symbols)), optional
            The transitions and emission probabilities to start from.

        Returns
        -------
        self
        """
        check_parameters(self)
        arrays = [symbols for symbols in symbol_arrays(X) if symbols.size]
        if not arrays:
            raise SeqkernError("Every training sequence is empty.")
        groups = [Group(batch.values, batch.offsets) for batch in training_batches(arrays, GROUP_FRAMES)]
        n_symbols = alphabet_size([group.observations for group in groups], self.n_symbols)
        if start is None:
            chain, table = None, self._first_table(groups, n_symbols)
        else:
            chain, table = start[0], stochastic(start[1], (self.n_states, n_symbols))
        self.emissionprob_ = self._baum_welch(groups, chain, table, partial(SymbolEmitter, self.pseudocount))
        return self

    def _first_table(self, groups: list[Group], n_symbols: int) -> Array:
        cells = [equal_shares(offsets, self.n_states) * n_symbols + symbols for symbols, offsets in groups]
        counts = np.bincount(np.concatenate(cells), minlength=self.n_states * n_symbols).reshape(
            -1, n_symbols
        )
        if self.topology == "ergodic":
            counts = counts.mean(axis=0) * np.random.default_rng(self._seed).exponential(size=counts.shape)
        return _smoothed(counts, self.pseudocount)

    def _fitted_groups(self, X: Sequences) -> tuple["SymbolEmitter", list[Group]]:
        table = np.column_stack([self.emissionprob_, self.emissionprob_.min(axis=1)])
        unseen = table.shape[1] - 1
        joined = batches(symbol_arrays(X), GROUP_FRAMES)
        return SymbolEmitter(0.0, table), [Group(np.minimum(b.values, unseen), b.offsets) for b in joined]


def alphabet_size(arrays: list[Array], n_symbols: int | None) -> int:
    """`n_symbols` if it covers the symbols; if None, the least size that does."""
    needed = 1 + max(int(symbols.max(initial=0)) for symbols in arrays)
    size = n_symbols or needed
    if size < needed:
        raise SeqkernError(f"n_symbols={size}, but the training data holds the symbol {needed - 1}.")
    if size > MAX_SYMBOLS:
        raise SeqkernError(
            f"An alphabet of {size:,} is over the limit of {MAX_SYMBOLS:,}: number symbols from 0."
        )
    return size


class SymbolEmitter:
    def __init__(self, pseudocount: float, table: Array):
        self.pseudocount, self.table = pseudocount, np.maximum(table, LIKELIHOOD_FLOOR)

    def observe(self, observations: Array) -> "SymbolEvidence":
        return SymbolEvidence(self.table, observations)

    def m_step(self, sums: Array) -> Array:
        return _smoothed(sums, self.pseudocount)

    def to_pomegranate(self, observations: Array) -> tuple[list[Any], Array]:
        categorical = load_pomegranate().distributions.Categorical
        return [categorical(row[None], check_data=False) for row in self.table], observations[:, None]


@dataclass
class SymbolEvidence:
    table: Array
    columns: Array

    def log_likelihoods(self) -> Array:
        return np.log(self.table)

    def scaled(self) -> tuple[Array, Array]:
        return self.table, np.zeros(len(self.columns))

    def sums(self, occupancy: Array) -> Array:
        return occupancy


def _smoothed(counts: Array, pseudocount: float) -> Array:
    counts = counts + max(pseudocount, LIKELIHOOD_FLOOR)
    return counts / counts.sum(axis=1, keepdims=True)
