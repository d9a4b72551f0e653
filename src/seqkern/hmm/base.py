"""Baum-Welch, scoring and decoding, whatever the states emit."""

from collections.abc import Callable, Iterator
from functools import partial
from typing import Annotated, Any, Generic, Literal, NamedTuple, Protocol, TypeVar

import numpy as np
from pydantic import Field
from sklearn.utils.validation import check_is_fitted

from seqkern.core.arrays import Batch
from seqkern.core.base import SequenceEstimator
from seqkern.core.errors import SeqkernError
from seqkern.core.records import Array, Sequences
from seqkern.core.threads import thread_map
from seqkern.hmm.pomegranate import add_by_pomegranate
from seqkern.hmm.recursions import LANES, Expectations, add_scaled, exact_posteriors, log_likelihood, viterbi
from seqkern.mixtures.em import record_iterations, run_em

Topology = Literal["left-to-right", "ergodic"]
Engine = Literal["native", "pomegranate"]
StateCount = Annotated[int, Field(ge=1, le=1000)]
Emissions = TypeVar("Emissions")
Result = TypeVar("Result")

GROUPS_A_TASK = 2


class Chain(NamedTuple):
    """Probabilities of the first state `(n_states,)`, and of each next one `(n_states, n_states)`."""

    start: Array
    transitions: Array

    def logarithms(self) -> tuple[Array, Array]:
        with np.errstate(divide="ignore"):
            return np.log(self.start), np.log(self.transitions)


class Evidence(Protocol):
    """What the emissions make of a run of frames.

    Arrays have a row a state, and a column for each distinct observation: `columns` gives each frame's.
    """

    columns: Array

    def log_likelihoods(self) -> Array: ...

    def scaled(self) -> tuple[Array, Array]:
        """Likelihoods as `add_scaled` takes them, and the logarithm of each frame's divisor."""

    def sums(self, occupancy: Array) -> Array:
        """The statistics that the emissions are re-estimated from."""


class Emitter(Protocol):
    """Emission parameters, made ready for use."""

    def observe(self, observations: Array) -> Evidence: ...

    def m_step(self, sums: Array) -> Any:
        """The emissions that fit `Evidence.sums` best."""

    def to_pomegranate(self, observations: Array) -> tuple[list[Any], Array]:
        """A distribution a state, and the observations with a row a frame."""


class Group(NamedTuple):
    """Whole sequences end to end, in the form that their emitter observes."""

    observations: Array
    offsets: Array


class HiddenMarkovModel(SequenceEstimator, Generic[Emissions]):
    """A hidden Markov model whose paths may end in any state, whatever its states emit."""

    n_states: int
    max_iter: int
    tol: float
    topology: Topology
    engine: Engine

    def score_samples(self, X: Sequences) -> Array:
        """Give each sequence's log-likelihood, summed over all paths.

        Parameters
        ----------
        X : list of arrays
            Sequences of the kind that `fit` takes.

        Returns
        -------
        array of shape (n_sequences,)
            In nats.
        """
        return np.array(self._by_sequence(X, log_likelihood, 0.0))

    def score(self, X: Sequences, y: Any = None) -> float:
        """Give the log-likelihood of all the sequences together.

        Parameters
        ----------
        X : list of arrays
            Sequences of the kind that `fit` takes.
        y : ignored
            It is there because scikit-learn passes it.

        Returns
        -------
        float
            In nats.
        """
        return float(self.score_samples(X).sum())

    def decode(self, X: Sequences) -> tuple[Array, list[Array]]:
        """Find each sequence's likeliest path by the Viterbi algorithm.

        Parameters
        ----------
        X : list of arrays
            Sequences of the kind that `fit` takes.

        Returns
        -------
        tuple of an array and a list of arrays
            The paths' log-probabilities, and their states.
        """
        scores, paths = zip(*self._by_sequence(X, viterbi, (0.0, np.empty(0, np.int64))), strict=True)
        return np.array(scores), list(paths)

    def predict(self, X: Sequences) -> list[Array]:
        """Give each sequence's likeliest path.

        Parameters
        ----------
        X : list of arrays
            Sequences of the kind that `fit` takes.

        Returns
        -------
        list of arrays of shape (n_frames,)
            The state at each frame.
        """
        return self.decode(X)[1]

    def predict_proba(self, X: Sequences) -> list[Array]:
        """Give the posterior probability of each state at each frame.

        Parameters
        ----------
        X : list of arrays
            Sequences of the kind that `fit` takes.

        Returns
        -------
        list of arrays of shape (n_frames, n_states)
        """
        nothing = (np.empty((self.n_states, 0)), np.empty(0), 0.0)
        return [occupancy.T for occupancy, _, _ in self._by_sequence(X, exact_posteriors, nothing)]

    def _fitted_groups(self, X: Sequences) -> tuple[Emitter, list[Group]]:
        """The fitted emissions, and `X` as they observe it."""
        raise NotImplementedError

    def _by_sequence(self, X: Sequences, recursion: Callable[..., Result], if_empty: Result) -> list[Result]:
        check_is_fitted(self)
        emitter, groups = self._fitted_groups(X)
        logarithms = Chain(self.startprob_, self.transmat_).logarithms()

        def run(group: Group) -> list[Result]:
            evidence = emitter.observe(group.observations)
            log_likelihoods = evidence.log_likelihoods()
            n_states = len(log_likelihoods)
            if (self.startprob_.shape, self.transmat_.shape) != ((n_states,), (n_states, n_states)):
                raise ValueError("The start, the transitions and the emissions must have the same states.")
            return [
                recursion(_take(log_likelihoods, columns), *logarithms) if columns.size else if_empty
                for columns in Batch(evidence.columns, group.offsets)
            ]

        return [result for results in thread_map(run, groups) for result in results]

    def _first_chain(self, groups: list[Group], chain: Chain | None) -> Chain:
        """`chain` checked, or else one whose states last equally long in a sequence of the mean length."""
        n = self.n_states
        if chain is not None:
            return Chain(stochastic(chain.start, (n,)), stochastic(chain.transitions, (n, n)))
        if self.topology == "ergodic":
            return Chain(np.full(n, 1 / n), (np.eye(n) + 1 / n) / 2)
        leave = min(n / np.concatenate([np.diff(group.offsets) for group in groups]).mean(), 0.5)
        transitions = (1 - leave) * np.eye(n) + leave * np.eye(n, k=1)
        transitions[-1, -1] = 1
        return Chain(np.eye(n)[0], transitions)

    def _baum_welch(
        self,
        groups: list[Group],
        chain: Chain | None,
        emissions: Emissions,
        prepare: Callable[[Emissions], Emitter],
    ) -> Emissions:
        """Train from these parameters; keep the chain and return the emissions."""
        n_frames = sum(group.offsets[-1] for group in groups)
        tasks = [groups[first : first + GROUPS_A_TASK] for first in range(0, len(groups), GROUPS_A_TASK)]

        def step(model: tuple[Chain, Emissions]) -> tuple[tuple[Chain, Emissions], float]:
            chain, emitter = model[0], prepare(model[1])
            expect = partial(self._expect, chain, emitter)
            starts, moves, sums, score = _add_up(thread_map(lambda task: _add_up(map(expect, task)), tasks))
            # A state that is never left keeps its row.
            departures = moves.sum(axis=1, keepdims=True)
            transitions = np.divide(moves, departures, out=chain.transitions.copy(), where=departures > 0)
            return (Chain(starts / starts.sum(), transitions), emitter.m_step(sums)), float(score / n_frames)

        model, scores = run_em(step, (self._first_chain(groups, chain), emissions), self.max_iter, self.tol)
        self.startprob_, self.transmat_ = model[0]
        record_iterations(self, scores)
        return model[1]

    def _expect(self, chain: Chain, emitter: Emitter, group: Group) -> tuple[Array, ...]:
        """A group's expected first states, transitions and emission statistics, and its log-likelihood."""
        evidence, offsets = emitter.observe(group.observations), group.offsets
        likelihoods, log_divisors = evidence.scaled()
        sums = Expectations(
            np.zeros_like(chain.start), np.zeros_like(chain.transitions), np.zeros_like(likelihoods)
        )
        if self.engine == "native":
            scores = add_scaled(sums, likelihoods, evidence.columns, offsets, *chain)
            scores += np.add.reduceat(log_divisors, offsets[:-1], dtype=np.float64)
        else:
            states, rows = emitter.to_pomegranate(group.observations)
            scores = add_by_pomegranate(sums, states, Batch(rows, offsets), evidence.columns, *chain)
        for n in np.flatnonzero(np.isnan(scores)):
            columns = evidence.columns[offsets[n] : offsets[n + 1]]
            log_likelihoods = _take(evidence.log_likelihoods(), columns)
            posteriors, moves, scores[n] = exact_posteriors(log_likelihoods, *chain.logarithms())
            sums.add(columns, posteriors, moves)
        return sums.starts, sums.moves, evidence.sums(sums.occupancy), scores.sum()


def batches(arrays: list[Array], n_frames: int, multiple: int = 1) -> Iterator[Batch]:
    """Consecutive sequences, joined until they reach `n_frames` and their number is a `multiple`."""
    first, filled = 0, 0
    for end, array in enumerate(arrays, 1):
        filled += len(array)
        if (filled >= n_frames and end % multiple == 0) or end == len(arrays):
            yield Batch.of(arrays[first:end])
            first, filled = end, 0


def training_batches(arrays: list[Array], n_frames: int) -> Iterator[Batch]:
    """Batches that fill the scaled recursion's lanes with sequences of similar length."""
    return batches(sorted(arrays, key=len, reverse=True), n_frames, LANES)


def equal_shares(offsets: Array, n_states: int) -> Array:
    """Each frame's state if every sequence is cut into equal parts; a short one takes the first states."""
    lengths = np.diff(offsets)
    times = np.arange(offsets[-1]) - np.repeat(offsets[:-1], lengths)
    return times * n_states // np.repeat(np.maximum(lengths, n_states), lengths)


def stochastic(probabilities: Array, shape: tuple[int, ...]) -> Array:
    """Starting probabilities in float64, if they have this shape and their rows sum to one."""
    probabilities = np.ascontiguousarray(probabilities, dtype=np.float64)
    if probabilities.shape != shape or probabilities.min() < 0 or not np.allclose(probabilities.sum(-1), 1):
        raise SeqkernError(f"The start needs probabilities of shape {shape}, in rows that sum to one.")
    return probabilities


def _take(log_likelihoods: Array, columns: Array) -> Array:
    return log_likelihoods.take(columns, axis=1).astype(np.float64, copy=False)


def _add_up(parts: Iterator[tuple[Array, ...]]) -> tuple[Array, ...]:
    totals = next(parts)
    for part in parts:
        totals = tuple(total + term for total, term in zip(totals, part, strict=True))
    return totals
