from itertools import product

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import accuracy_score, recall_score

from seqkern.evaluation.statistics import compare, correctness, estimate, holm
from seqkern.papers.claims import judge
from seqkern.papers.config import Claim


def predictions(skill, n_speakers=10, each=40, seed=0):
    rng = np.random.default_rng(seed)
    labels = np.random.default_rng(0).choice(["a", "b", "c"], n_speakers * each, p=[0.6, 0.3, 0.1])
    right = rng.random(len(labels)) < np.repeat(np.broadcast_to(skill, n_speakers), each)
    speakers = np.repeat(np.arange(n_speakers), each).astype(str)
    return pd.DataFrame(
        {
            "name": range(len(labels)),
            "speaker": speakers,
            "label": labels,
            "predicted": np.where(right, labels, "x"),
        }
    )


def uar(rows):
    return 100 * recall_score(rows["label"], rows["predicted"], labels=["a", "b", "c"], average="macro")


def test_scores_match_scikit_learn():
    rows = predictions(0.7)
    assert estimate(correctness(rows), "uar").value == pytest.approx(uar(rows))
    assert estimate(correctness(rows), "accuracy").value == pytest.approx(
        100 * accuracy_score(rows["label"], rows["predicted"])
    )


def test_a_recording_counts_once_however_often_it_was_tested():
    rows = pd.DataFrame(
        {"name": [0, 0, 0, 1], "speaker": "", "label": "a", "predicted": ["a", "a", "a", "b"]}
    )
    assert estimate(correctness(rows), "accuracy").value == 50


def test_the_interval_follows_the_spread_between_speakers():
    rows = predictions(np.linspace(0.2, 1, 40), n_speakers=40)
    by_speaker = 100 * (rows["label"] == rows["predicted"]).groupby(rows["speaker"]).mean()
    score = estimate(correctness(rows), "accuracy")
    assert score.high - score.low == pytest.approx(2 * 1.96 * by_speaker.std(ddof=0) / 40**0.5, rel=0.08)


def test_the_paired_test_matches_swapping_predictions_by_hand():
    first, second = predictions(0.75, 6, seed=1), predictions(0.68, 6, seed=2)
    differences = []
    for swaps in product([False, True], repeat=6):
        swapped = np.repeat(swaps, 40)
        one = first.assign(predicted=np.where(swapped, second["predicted"], first["predicted"]))
        other = first.assign(predicted=np.where(swapped, first["predicted"], second["predicted"]))
        differences.append(uar(one) - uar(other))
    difference, p = compare(correctness(first), correctness(second), "uar")
    assert difference.value == pytest.approx(differences[0])
    assert p == np.mean(np.abs(differences) >= abs(differences[0]) - 1e-9)


@pytest.mark.parametrize(("n_speakers", "expected"), [(6, 2 / 64), (30, 1 / 20_001)])
def test_a_clean_sweep_gives_the_smallest_p(n_speakers, expected):
    better, worse = (correctness(predictions(skill, n_speakers)) for skill in (1.0, 0.3))
    assert compare(better, worse, "accuracy")[1] == pytest.approx(expected)
    assert compare(better, better, "accuracy")[1] == 1


def test_holm_on_a_worked_example():
    assert holm([0.01, 0.04, 0.03, 0.005]) == pytest.approx([0.03, 0.06, 0.06, 0.02])


@pytest.mark.parametrize(
    ("claim", "verdict"),
    [
        ({"subject": "t/good", "beats": ["t/bad"]}, "holds"),
        ({"subject": "t/bad", "beats": ["t/good"]}, "does not hold"),
        ({"subject": "t/good", "beats": ["t/similar"]}, "undecided"),
        ({"subject": "t/good", "beats": ["t/*"], "each": True}, "undecided"),
        ({"subject": "t/bad", "beats": ["t/*"], "each": True}, "does not hold"),
        ({"subject": "t/good", "equals": ["t/same"]}, "holds"),
        ({"subject": "t/good", "equals": ["t/similar"]}, "undecided"),
        ({"subject": "t/good", "equals": ["t/bad"]}, "does not hold"),
    ],
)
def test_verdicts(claim, verdict):
    made = {"good": (0.8, 1), "same": (0.8, 1), "similar": (0.8, 2), "bad": (0.3, 3)}
    rows = pd.concat(
        predictions(skill, seed=seed).assign(experiment=f"t/{name}") for name, (skill, seed) in made.items()
    )
    assert judge({"claim": Claim(text="", **claim)}, rows, {"t": "accuracy"})["verdict"].tolist() == [verdict]
