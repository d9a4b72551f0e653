"""A threshold clears nobody whom the model doesn't recognise, and doubt neither comes too soon nor moves a number."""

import numpy as np
import pandas as pd
import pytest
import scipy.signal
from toy import heartbeats, strokes

import seqkern
from seqkern.tasks.classification import threshold_for

SCREENING = {"positive": "c00", "sensitivity": 0.9}


@pytest.fixture(scope="module")
def screening():
    return seqkern.train(*strokes((40, 40), noise=1), method="mean-svm", **SCREENING)


def test_what_is_unfamiliar_gets_no_label(screening, caplog):
    X = strokes((2, 2), seed=1, noise=1)[0]
    X[1], X[3] = X[1] + 50, X[3] - 50
    assert screening.predict(X).tolist() == ["c00", None, "c01", None]
    assert seqkern.predict(screening, X)["label"].isna().tolist() == [False, True, False, True]
    assert "2 of 4 are unlike the training data, and so get no answer" in caplog.text


def test_rows_without_a_label_are_counted_and_clear_nobody(screening):
    X, y, _ = strokes((10, 10), seed=1, noise=1)
    X = [x + 50 * (row % 10 < 3) for row, x in enumerate(X)]
    line = seqkern.score(screening, X, y).summary.iloc[0]
    assert (line["n"], line["sensitivity"], line["specificity"]) == (20, 70, 70)


def test_a_sensitivity_is_the_least_that_is_wanted(screening):
    X, y, _ = strokes((100, 100), seed=1, noise=1)
    labels = screening.predict(X)
    assert (labels == y)[pd.notna(labels)].all()


@pytest.mark.parametrize(
    ("positives", "negatives", "threshold"),
    [
        ([0.98, 0.99, 0.995], [0.01, 0.2], 0.5),
        ([0.8, 0.9], [0.1, 0.6], 0.7),
        ([0.3, 0.9], [0.01, 0.1], 0.2),
        ([0.97, 0.98, 0.99], [0.01, 0.975], 0.5),
        (np.arange(1, 20) / 20, [0.3, 0.6], 0.1),
    ],
)
def test_thresholds_in_worked_examples(positives, negatives, threshold):
    assert threshold_for(0.9, np.array(positives), np.array(negatives)) == pytest.approx(threshold)


def test_doubt_keeps_a_number_and_widens_its_interval():
    X, _, speakers = strokes((30, 30), noise=1)
    model = seqkern.train(X, [x[:, 0].mean() for x in X], speakers, method="mean-svm", regress=True)
    given = [X[0], X[0] + [0, 50, 0]]
    made, (low, high) = model.assess(given), model.predict_interval(given)
    assert made.unfamiliar.tolist() == [False, True]
    np.testing.assert_allclose(model.predict(given), made.scores[:, 0])
    assert high[1] - low[1] > 3 * (high[0] - low[0])
    assert low[1] <= made.scores[1, 0] <= high[1]


@pytest.fixture(scope="module")
def stethoscope():
    X, y = [heartbeats(seed, seed % 2) for seed in range(60)], ["normal", "murmur"] * 30
    return seqkern.train(X, y, sample_rate=4000, positive="murmur", sensitivity=0.9, n_subspaces=6)


@pytest.mark.parametrize(("seconds", "snr"), [(5, 60), (2.4, 60), (1.5, 60), (5, 20), (5, 10), (2.4, 20)])
def test_a_shorter_or_noisier_take_is_familiar(stethoscope, seconds, snr):
    rng, takes = np.random.default_rng(0), [heartbeats(seed, True, seconds) for seed in range(100, 130)]
    takes = [x + rng.normal(0, x.std() * 10 ** (-snr / 20), len(x)) for x in takes]
    labels = stethoscope.predict(takes)
    assert pd.notna(labels).sum() >= 29
    assert (labels == "murmur").sum() >= 27


def test_noise_and_hum_clear_nobody(stethoscope):
    rng, time = np.random.default_rng(0), np.arange(20_000) / 4000
    hiss = rng.normal(0, 0.1, len(time))
    hums = [np.sin(2 * np.pi * hertz * np.outer(time, [1, 2, 3])).mean(axis=1) for hertz in (50, 60)]
    sounds = [hiss, scipy.signal.lfilter([0.1], [1, -0.98], hiss), *hums, hums[0] + 0.1 * hiss]
    assert stethoscope.predict(sounds).tolist() == [None] * 5


def test_swapping_a_feature_that_says_nothing_changes_nothing_under_a_threshold():
    rng, y = np.random.default_rng(0), np.tile(["ill", "well"], 100)
    X = [
        seqkern.Frames(
            np.c_[rng.normal(rng.normal(label == "ill"), 1, 20), np.ones(20)], columns=["x", "still"]
        )
        for label in y
    ]
    result = seqkern.evaluate(X, y, methods="mean-svm", positive="ill", sensitivity=0.98, explain=True)
    plain = seqkern.evaluate(X, y, methods="mean-svm")
    assert result.summary["uar"][0] < plain.summary["uar"][0] - 5, "or the threshold would not matter"
    assert result.feature_importance.set_index("features")["uar"]["still"] == result.summary["uar"][0]


def test_a_person_who_is_mostly_unfamiliar_is_not_cleared(screening, caplog):
    well = strokes((0, 8), seed=1, noise=1)[0]
    X = [x + 50 * is_strange for x, is_strange in zip(well, [0, 1, 1, 1, 0, 0, 0, 1], strict=True)]
    answers = seqkern.predict(screening, X, groups=np.repeat(["ann", "bo"], 4), per="speaker")
    assert answers["label"].tolist() == [None, "c01"]
    assert "4 of 8 sequences are unlike the training data" in caplog.text


def test_too_few_sequences_to_learn_doubt_get_no_threshold():
    with pytest.raises(seqkern.SeqkernError, match="too small to learn what is unlike it"):
        seqkern.train(*strokes((4, 4))[:2], method="mean-svm", **SCREENING)


def test_detecting_with_a_threshold_drops_no_sound(letters):
    corpus = seqkern.load_corpus(letters, where="label=B,C")
    model = seqkern.train(corpus, method="mean-svm", positive="B", sensitivity=0.9)
    beep = np.pad(0.3 * np.sin(np.arange(6000)), 8000)
    stream = beep + np.random.default_rng(0).normal(0, 1e-4, len(beep))
    assert seqkern.detect(model, stream, sample_rate=16000)["label"].tolist() == [None]


def test_a_window_without_an_answer_has_the_label_none(screening):
    first, second = (x[:20] for x in strokes((2, 0), seed=1, noise=1)[0])
    found = seqkern.detect(screening, np.vstack([first, second + 50]), window=20, hop=20)
    assert [label is None for label in found["label"]] == [False, True]


def test_evaluate_says_when_much_of_the_test_is_unfamiliar():
    known, (X, y, _) = strokes((20, 20), noise=1), strokes((5, 5), seed=1, noise=1)
    result = seqkern.evaluate(*known[:2], test=([x + 50 for x in X], y), methods="mean-svm")
    assert any("10 of 10 are unlike the training data" in note for note in result.notes)


def test_labels_and_options_may_be_numbers_of_any_type():
    X, y, _ = strokes((20, 10), noise=1)
    y = (y == "c01").astype(int)
    model = seqkern.train(X, y, method="mean-svm", positive=y[-1], sensitivity=np.float64(0.9))
    assert seqkern.score(model, X, y, positive=0).summary["positive"].tolist() == ["0"]
    assert model.score(X, y.astype(str)) == model.score(X, y) > 0.9
