import json

import numpy as np
import pytest
from scipy.spatial.distance import cdist
from sklearn.datasets import make_blobs, make_circles
from sklearn.metrics import balanced_accuracy_score
from sklearn.svm import SVC
from threadpoolctl import threadpool_limits

from seqkern.classifiers.hyperparameters import (
    SHARPNESS,
    choose,
    class_sample,
    decode,
    fit_on_gram,
    pair_margins,
)
from seqkern.classifiers.score_svm import ScoreVectorSVM
from seqkern.classifiers.string_svm import StringSVM
from seqkern.classifiers.svm import SVM
from seqkern.core.errors import SeqkernError
from seqkern.core.folds import inner_folds
from seqkern.core.records import Utterance


def blobs(n=90, classes=3, spread=1.0):
    return make_blobs(n, n_features=6, centers=classes, cluster_std=spread, random_state=0)


@pytest.mark.parametrize(
    ("kernel", "peer"),
    [
        ("linear", SVC(kernel="linear")),
        ("gaussian", SVC(gamma=0.7)),
        ("polynomial", SVC(kernel="poly", gamma=0.5, coef0=0.5)),
        ("sigmoid", SVC(kernel="sigmoid", gamma=1)),
    ],
)
@pytest.mark.parametrize("classes", [2, 4])
def test_scores_are_the_soft_minimum_of_scikit_learns_margins(kernel, peer, classes):
    X, y = blobs(classes=classes, spread=6)
    scaled = (X - X[:70].mean(axis=0)) / X[:70].std(axis=0) / np.sqrt(6)
    peer.set_params(C=2, class_weight="balanced", decision_function_shape="ovo").fit(scaled[:70], y[:70])
    margins = peer.decision_function(scaled[70:]).reshape(20, -1) * (-1 if classes == 2 else 1)
    losses = np.zeros((20, classes))
    for margin, first, second in zip(margins.T, *np.triu_indices(classes, 1), strict=True):
        losses[:, first] += np.exp(-SHARPNESS * margin)
        losses[:, second] += np.exp(SHARPNESS * margin)
    ours = SVM([kernel], C=[2.0], gammas=[0.7]).fit(X[:70], y[:70])
    np.testing.assert_allclose(ours.class_scores(X[70:]), -np.log(losses) / SHARPNESS, atol=0.01)


@pytest.mark.parametrize("metric", ["uar", "accuracy"])
def test_the_choice_is_that_of_an_exhaustive_search(metric):
    X, y = blobs([70, 25, 10], None, spread=7)
    folds = inner_folds(y, X, 3, 0)
    grams = {gamma: np.exp(-gamma * cdist(X, X, "sqeuclidean")) for gamma in (0.02, 0.001)}
    worth = 1 / np.bincount(y)[y] if metric == "uar" else np.ones(len(y))

    def score(gamma, C):
        total = 0
        for train, test in folds:
            support, *machines = fit_on_gram(
                grams[gamma][np.ix_(train, train)], y[train], np.ones(len(train)), C
            )
            predicted = decode(pair_margins(grams[gamma][np.ix_(test, train[support])], *machines), 3).argmax(
                axis=1
            )
            total += worth[test][predicted == y[test]].sum()
        return round(total, 6)

    penalties = [0.01, 1, 100, 1e4]
    best = max(((gamma, C) for gamma in grams for C in penalties), key=lambda pair: score(*pair))
    candidates = [({"gamma": gamma}, [gram] * 3) for gamma, gram in grams.items()]
    assert tuple(choose(candidates, penalties, y, folds, None, metric).values()) == best


@pytest.mark.parametrize("max_exact", [8000, 60])
def test_rings_get_a_gaussian_kernel_exactly_or_through_landmarks(max_exact):
    X, y = make_circles(400, noise=0.05, factor=0.4, random_state=0)
    svm = SVM(max_exact=max_exact).fit(X[:300], y[:300])
    assert json.loads(json.dumps(svm.chosen_))["kernel"] == "gaussian"
    assert (svm.counts_ is None) == (max_exact == 60)
    assert svm.score(X[300:], y[300:]) == 1


def test_the_low_rank_fit_agrees_with_the_exact_one():
    X, y = blobs(600, 4, spread=5)
    exact, low_rank = (
        SVM(["gaussian"], C=[1.0], gammas=[0.25], max_exact=n).fit(X[:400], y[:400]) for n in (400, 100)
    )
    assert np.mean(exact.predict(X[400:]) == low_rank.predict(X[400:])) > 0.96


def test_tuning_keeps_speakers_apart():
    # Each speaker all but repeats one point a class, so only folds that split speakers reward memorising.
    rng = np.random.default_rng(0)
    y = np.tile([0, 1], 12)
    points = rng.normal(size=(24, 3)) + 1.5 * y[:, None]
    X, y = np.repeat(points, 6, axis=0) + rng.normal(0, 1e-4, (144, 3)), np.repeat(y, 6)
    svm = SVM(["gaussian"], gammas=[1000.0, 0.25], C=[1.0])
    assert svm.fit(X, y).chosen_["gamma"] == 1000
    assert svm.fit([Utterance(x, speaker=str(i // 12)) for i, x in enumerate(X)], y).chosen_["gamma"] == 0.25


@pytest.mark.parametrize("standardize", [True, False])
def test_units_offsets_and_constant_features_change_nothing(standardize):
    X, y = blobs(spread=4)
    expected = SVM(standardize=standardize).fit(X, y).class_scores(X)
    for other in (X * 1e-6, X + 1e6, np.column_stack([X, np.full(len(X), 0.1)])):
        np.testing.assert_allclose(
            SVM(standardize=standardize).fit(other, y).class_scores(other), expected, atol=0.01
        )


@pytest.mark.parametrize("sizes", [[1, 1], [1, 20, 20], [200, 4], [2] * 100])
def test_awkward_class_sizes(sizes):
    X, y = blobs(sizes, None, spread=0.05)
    records = [Utterance(x, speaker=f"only speaker of {label}") for x, label in zip(X, y, strict=True)]
    for data in (X, records):
        assert SVM().fit(data, y).predict(X + 0.01).tolist() == y.tolist()


def test_identical_vectors_give_finite_scores():
    assert np.isfinite(SVM().fit(np.ones((8, 3)), [0, 1] * 4).class_scores(np.zeros((1, 3)))).all()


def test_balancing_recalls_the_rare_class():
    rng = np.random.default_rng(0)
    y = (np.arange(2040) % 51 == 0).astype(int)
    X = rng.normal(size=(2040, 2)) + 1.2 * y[:, None]
    balanced, plain = (
        SVM(["linear"], C=[1.0], class_weight=w).fit(X[:1020], y[:1020]) for w in ("balanced", None)
    )
    assert balanced_accuracy_score(y[1020:], balanced.predict(X[1020:])) > 0.7
    assert not plain.predict(X[1020:]).any()


def test_threads_and_batches_change_nothing():
    X, y = blobs(300, spread=4)
    with threadpool_limits(1):
        expected = SVM().fit(X, y).class_scores(X)
    with threadpool_limits(2):
        svm = SVM().fit(X, y)
        np.testing.assert_array_equal(svm.class_scores(X), expected)
    np.testing.assert_allclose(svm.class_scores(X[[7, 3]]), expected[[7, 3]], atol=1e-3)


def test_a_sample_keeps_rare_classes():
    targets = np.repeat([0, 1, 2], [100, 2, 50])
    assert np.bincount(targets[class_sample(targets, 22, 0)]).tolist() == [10, 2, 10]


@pytest.mark.parametrize("max_exact", [8000, 8])
def test_strings_are_told_apart_by_order_despite_unseen_symbols(max_exact):
    rng = np.random.default_rng(0)
    rising = [np.sort(rng.integers(5, size=12)) for _ in range(10)]
    svm = StringSVM(max_exact=max_exact).fit(rising + [s[::-1] for s in rising], ["up"] * 10 + ["down"] * 10)
    assert svm.predict([np.array([0, 9, 2, 3, 4]), np.array([4, 3, 9, 1, 0])]).tolist() == ["up", "down"]
    assert np.isfinite(svm.class_scores([np.array([1]), np.array([], dtype=int)])).all()


def score_matrix():
    X, y = blobs(60, spread=2)
    return -65 - cdist(X, X[:45]), y


def test_own_scores_are_replaced_by_the_best_other():
    scores, y = score_matrix()
    train = scores[:45].copy()
    np.fill_diagonal(train, -np.inf)
    np.fill_diagonal(train, train.max(axis=1))
    svm = ScoreVectorSVM(scales=[0.05], kernels=["linear"], C=[10.0]).fit(
        scores[:45] + 40 * np.eye(45), y[:45]
    )
    plain = SVM(["linear"], C=[10.0]).fit(np.exp(0.05 * train), y[:45])
    np.testing.assert_allclose(
        svm.class_scores(scores[45:]), plain.class_scores(np.exp(0.05 * scores[45:])), atol=0.01
    )
    assert svm.score(scores[45:], y[45:]) == 1


@pytest.mark.parametrize("own_score", ["replace", "keep"])
def test_inner_folds_ignore_the_models_of_held_out_utterances(own_score):
    scores, y = score_matrix()
    train, test = fold = inner_folds(y[:45], scores[:45], 3, 0)[0]
    spoiled = scores[:45].copy()
    spoiled[:, test] = 0
    grams = [
        next(ScoreVectorSVM(own_score)._candidates(matrix, [{"kernel": "linear"}], [fold]))[1][0]
        for matrix in (scores[:45], spoiled)
    ]
    np.testing.assert_array_equal(grams[0][:, train], grams[1][:, train])


def test_training_scores_must_be_square():
    scores, y = score_matrix()
    with pytest.raises(SeqkernError, match="one column for each training utterance"):
        ScoreVectorSVM().fit(scores, y)
