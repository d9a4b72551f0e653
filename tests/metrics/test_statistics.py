from itertools import product

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import accuracy_score, recall_score

import seqkern
from seqkern.metrics.significance import (
    against_the_rest,
    correctness,
    difference,
    estimate,
    holm,
    swapping_p,
)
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
    assert score.high - score.low == pytest.approx(2 * 2.023 * by_speaker.std() / 40**0.5, rel=0.01)


def test_the_paired_test_matches_swapping_predictions_by_hand():
    first, second = predictions(0.75, 6, seed=1), predictions(0.68, 6, seed=2)
    differences = []
    for swaps in product([False, True], repeat=6):
        swapped = np.repeat(swaps, 40)
        one = first.assign(predicted=np.where(swapped, second["predicted"], first["predicted"]))
        other = first.assign(predicted=np.where(swapped, first["predicted"], second["predicted"]))
        differences.append(uar(one) - uar(other))
    pair = correctness(first), correctness(second), "uar"
    assert difference(*pair).value == pytest.approx(differences[0])
    assert swapping_p(*pair) == np.mean(np.abs(differences) >= abs(differences[0]) - 1e-9)


@pytest.mark.parametrize(("n_speakers", "expected"), [(6, 2 / 64), (30, 1 / 20_001)])
def test_a_clean_sweep_gives_the_smallest_p(n_speakers, expected):
    better, worse = (correctness(predictions(skill, n_speakers)) for skill in (1.0, 0.3))
    assert swapping_p(better, worse, "accuracy") == pytest.approx(expected)
    assert swapping_p(better, better, "accuracy") == 1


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
    rows = {f"t/{name}": correctness(predictions(skill, seed=seed)) for name, (skill, seed) in made.items()}
    assert judge({"claim": Claim(text="", **claim)}, rows, {"t": "accuracy"})["verdict"].tolist() == [verdict]


def test_each_class_against_the_rest_matches_scikit_learn():
    rows = predictions(0.6).assign(predicted=lambda r: r["predicted"].replace("x", "b"))
    each = [recall_score(rows["label"] == c, rows["predicted"] == c, average="macro") for c in "abc"]
    assert estimate(correctness(against_the_rest(rows)), "uar").value == pytest.approx(100 * np.mean(each))


def test_a_series_with_more_points_counts_no_more():
    good, bad = (correctness(predictions(skill)) for skill in (0.9, 0.5))
    rows = {f"s/good/{x}": good for x in range(10)} | {f"s/bad/{x}": bad for x in range(2)}
    [found] = judge({"c": Claim(text="", subject="s/*/0", equals=["s/*"])}, rows, {"s": "uar"}).itertuples()
    assert (found.difference, found.verdict) == (pytest.approx(0), "holds")


def test_a_real_difference_within_the_margin_is_no_difference():
    first = correctness(predictions(0.9, each=1000))
    second = first.assign(correct=first["correct"] * (np.arange(len(first)) % 100 > 0))
    assert difference(first, second, "accuracy").interval().low > 0
    claim = Claim(text="", subject="t/a", equals=["t/b"])
    assert judge({"c": claim}, {"t/a": first, "t/b": second}, {"t": "accuracy"})["verdict"][0] == "holds"


def test_equivalence_is_corrected_like_any_other_claim():
    rows = {"t/a": correctness(predictions(0.8, each=15)), "t/b": correctness(predictions(0.8, each=15))}
    claim = Claim(text="", subject="t/a", equals=["t/b"])
    assert judge({"c": claim}, rows, {"t": "accuracy"})["verdict"][0] == "holds"
    assert set(judge(dict.fromkeys("abcdefgh", claim), rows, {"t": "accuracy"})["verdict"]) == {"undecided"}


@pytest.mark.parametrize("protocol", ["speaker-folds", "leave-one-speaker-out"])
@pytest.mark.parametrize("metric", ["uar", "accuracy"])
def test_chance_scores_chance_where_each_speaker_has_one_label(protocol, metric):
    X = list(np.random.default_rng(0).normal(size=(60, 20, 2)))
    speakers = np.repeat(np.arange(12), 5)
    result = seqkern.evaluate(X, speakers % 2, speakers, methods="chance", protocol=protocol, metric=metric)
    assert result.summary[["accuracy", "uar"]].to_numpy().tolist() == [[50, 50]]
