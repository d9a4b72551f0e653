from functools import cache
from itertools import product

import librosa
import numpy as np
import pandas as pd
import pytest
from scipy.optimize import linear_sum_assignment

from seqkern.core.records import Event
from seqkern.detection.network import CHUNK
from seqkern.detection.viterbi import BACKGROUND, INSIDE, ONSET, Decoder, event_graph
from seqkern.metrics.events import edit_distance, event_counts, event_row, matched


@cache
def levenshtein(a, b):
    if not a or not b:
        return len(a + b)
    return min(
        levenshtein(a[1:], b) + 1, levenshtein(a, b[1:]) + 1, levenshtein(a[1:], b[1:]) + (a[0] != b[0])
    )


def test_edit_distance_is_the_recursions():
    words = ["".join(letters) for length in range(4) for letters in product("abc", repeat=length)]
    assert all(edit_distance(a, b) == levenshtein(a, b) for a, b in product(words, [*words, "abcabca"]))


@pytest.mark.parametrize("seed", range(20))
def test_matching_finds_the_most_pairs(seed):
    rng = np.random.default_rng(seed)
    true, found = (
        [Event(t, t + 1, rng.choice(["a", "b"])) for t in np.sort(rng.random(12))] for _ in range(2)
    )
    fits = np.array([[a.label == b.label and abs(a.start - b.start) <= 0.1 for b in found] for a in true])
    assert matched(true, found, 0.1).sum() == fits[linear_sum_assignment(fits, maximize=True)].sum()


def test_a_worked_example():
    true = [Event(1, 2, "a"), Event(3, 4, "b"), Event(5, 6, "c")]
    found = [Event(1.05, 2, "a"), Event(2, 3, "a"), Event(3.5, 4, "b"), Event(5, 6, "d")]
    counts = [event_counts(true, found, 0.1), event_counts([], [], 0.1)]
    row = event_row(pd.DataFrame(counts).assign(speaker="", seconds=900))
    assert [row[name] for name in ("label_error", "precision", "recall", "f1", "false_alarms")] == [
        66.67,
        25,
        33.33,
        28.57,
        2,
    ]
    assert row["false_alarms_ci_low"] < 0.06 < 11 < row["false_alarms_ci_high"], "Poisson's interval for one"


@pytest.mark.parametrize("seed", range(5))
def test_the_search_is_viterbis_given_time_enough(seed):
    graph = event_graph([np.array([10, 14]), np.array([4, 5, 6])], np.array([0, 9, 5]))
    scores = 2 * np.random.default_rng(seed).normal(size=(5 * CHUNK + 3, 9))
    stays, leaves, entries, (to_pause, to_event) = (
        np.exp(vars(graph)[name]) for name in ("stays", "leaves", "entries", "after")
    )
    moves = np.diag(stays) + np.diag(leaves[:-1] * (entries[1:] == 0), 1)
    moves[0, 1:] = leaves[0] * entries[1:]
    for last in np.flatnonzero(np.append(entries[2:], 1)) + 1:
        moves[last] += leaves[last] * np.append(to_pause, to_event * entries[1:])
    likelihoods = np.exp(scores - scores.max())[:, graph.outputs].T
    path = librosa.sequence.viterbi(likelihoods, moves, p_init=moves[0])
    starts = (entries[path] > 0) & (np.diff(path, prepend=0) != 0)
    decoder = Decoder(graph, lag=200)
    codes = np.concatenate([decoder(scores[: 2 * CHUNK], False), decoder(scores[2 * CHUNK :], True)])
    assert codes.tolist() == np.where(path == 0, BACKGROUND, np.where(starts, ONSET, INSIDE)).tolist()
