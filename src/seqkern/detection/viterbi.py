"""Viterbi's search for where events start and end, which decides each frame a fixed time after it has come."""

from dataclasses import dataclass

import numpy as np
from numba import njit

from seqkern.core.records import Array
from seqkern.detection.network import CHUNK
from seqkern.io.container import storable

N_PARTS = 4
BACKGROUND, INSIDE, ONSET = 0, 1, 2
_MOST_STATES_A_PART = 4


@storable
@dataclass(frozen=True, eq=False)
class Graph:
    """Each state's output of the network, and the log-probabilities that it `stays`, `leaves` or is an event's entry.

    `after` has those of a pause after an event, and of another event at once.
    """

    outputs: Array
    stays: Array
    leaves: Array
    entries: Array
    after: Array


def event_graph(lengths: list[Array], gaps: Array) -> Graph:
    """States and their log-probabilities, from each class's `lengths` and the `gaps` after events, in frames.

    State 0 is the background. A class is a chain of `N_PARTS` parts, each of as many states as it has frames at
    least. Only a part's last state repeats.
    """
    outputs, stays, entries = [0], [1 - 1 / max(gaps[gaps > 1].mean() if (gaps > 1).any() else 0, 2)], [0.0]
    total = sum(map(len, lengths))
    for index, own in enumerate(lengths):
        least = int(np.clip(0.8 * np.quantile(own, 0.05) / N_PARTS, 1, _MOST_STATES_A_PART))
        stay = 1 - 1 / max(own.mean() / N_PARTS - least + 1, 1.2)
        for part in range(N_PARTS):
            outputs += [1 + index * N_PARTS + part] * least
            stays += [0.0] * (least - 1) + [stay]
        entries += [len(own) / total] + [0.0] * (N_PARTS * least - 1)
    touching = (np.sum(gaps <= 1) + 1) / (len(gaps) + 2)
    with np.errstate(divide="ignore"):
        logs = np.log(stays), np.log1p(-np.array(stays)), np.log(entries)
    return Graph(np.array(outputs), *logs, np.log([1 - touching, touching]))


class Decoder:
    """Fed whole chunks of scores, and at last any number, it says of each frame whether it is in an event."""

    def __init__(self, graph: Graph, lag: int) -> None:
        self._graph = graph.outputs, graph.stays, graph.leaves, graph.entries, graph.after
        self._best = np.full(len(graph.outputs), -np.inf)
        self._best[0] = 0
        self._lag, self._pointers = lag, np.zeros((lag + 2 * CHUNK, len(self._best)), np.int32)
        self._seen = self.decided = 0

    def __call__(self, scores: Array, last: bool) -> Array:
        codes = _search(
            scores, *self._graph, self._best, self._pointers, self._seen, self.decided, self._lag, last
        )
        self._seen, self.decided = self._seen + len(scores), self.decided + len(codes)
        return codes


@njit(cache=True, nogil=True)
def _search(
    scores: Array,
    outputs: Array,
    stays: Array,
    leaves: Array,
    entries: Array,
    after: Array,
    best: Array,
    pointers: Array,
    seen: int,
    decided: int,
    lag: int,
    last: bool,
) -> Array:
    """Advance `best` and the ring of `pointers`, and give the codes of the frames that are now decided."""
    n_states, first = len(best), decided
    codes, new = np.empty(seen + len(scores) - decided, np.int8), np.empty(n_states)
    for step in range(len(scores) + 1):
        if step < len(scores):
            back, ended, ending = pointers[seen % len(pointers)], -np.inf, 0
            for state in range(1, n_states):
                ends_an_event = state == n_states - 1 or entries[state + 1] > -np.inf
                if ends_an_event and best[state] + leaves[state] > ended:
                    ended, ending = best[state] + leaves[state], state
            opened, opening = (
                (ended + after[1], ending)
                if ended + after[1] > best[0] + leaves[0]
                else (best[0] + leaves[0], 0)
            )
            for state in range(n_states):
                if state == 0:
                    moved, source = ended + after[0], ending
                elif entries[state] > -np.inf:
                    moved, source = opened + entries[state], opening
                else:
                    moved, source = best[state - 1] + leaves[state - 1], state - 1
                stayed = best[state] + stays[state]
                new[state] = max(moved, stayed) + scores[step, outputs[state]]
                back[state] = source if moved > stayed else state
            best[:] = new - new.max()
            seen += 1
        is_end = last and step == len(scores)
        if is_end or (step < len(scores) and seen % CHUNK == 0):
            state, until = int(best.argmax()), seen if is_end else max(seen - lag, decided)
            for frame in range(seen - 1, decided - 1, -1):
                source = pointers[frame % len(pointers), state]
                if frame < until:
                    starts = entries[state] > -np.inf and source != state
                    codes[frame - first] = BACKGROUND if state == 0 else ONSET if starts else INSIDE
                state = source
            decided = until
    return codes[: decided - first]
