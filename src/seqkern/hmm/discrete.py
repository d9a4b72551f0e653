"""Hidden Markov models over symbols."""

from dataclasses import dataclass
from functools import partial
from typing import Any, Self

import numpy as np

from seqkern.errors import SeqkernError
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
from seqkern.parameters import Count, NonNegative, Seed, check_parameters
from seqkern.sequences import Array, Sequences, symbol_arrays

MAX_SYMBOLS = 1_000_000
GROUP_FRAMES = 16384


class DiscreteHMM(HiddenMarkovModel[Array]):
    """A hidden Markov model of sequences of integers, trained by Baum-Welch.

    Args:
        n_states: The number of hidden states.
        max_iter: The most iterations.
        tol: Stop when the mean log-likelihood of a symbol changes by less. 0 runs every iteration.
        topology: `left-to-right` starts in the first state, and stays or moves on by one. `ergodic` is free.
        n_symbols: The size of the alphabet; one more than the largest training symbol if None.
        pseudocount: Added to every state's count of every symbol.
        engine: Whose forward-backward pass trains the model. Scoring is always native.
        random_state: Seeds the first emissions of an ergodic model.

    Attributes:
        emissionprob_: `(n_states, n_symbols)`. A symbol beyond it scores as the state's rarest.
    """

    def __init__(
        self,
        n_states: StateCount = 5,
        *,
        max_iter: Count = 100,
        tol: NonNegative = 1e-3,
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

    def fit(self, X: Sequences, y: Any = None, *, start: tuple[Chain, Array] | None = None) -> Self:
        """Train on `X`, from the chain and emission probabilities in `start` if it is given."""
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
            counts = counts.mean(axis=0) * np.random.default_rng(self.random_state).exponential(
                size=counts.shape
            )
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

    def maximise(self, sums: Array) -> Array:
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
