import numpy as np
import pytest
from scipy.stats import norm
from sklearn.base import clone
from threadpoolctl import threadpool_limits

from seqkern.classifiers.gmm import GMMClassifier, VariationalGMMClassifier
from seqkern.classifiers.hmm import DiscreteHMMClassifier, GaussianHMMClassifier
from seqkern.core.errors import SeqkernError
from seqkern.io.container import load, save

CLASSIFIERS = [
    GMMClassifier(2, max_iter=2),
    GMMClassifier(2, covariance_type="full", max_iter=2),
    VariationalGMMClassifier(2, max_iter=2),
    GaussianHMMClassifier(3, max_iter=2),
    GaussianHMMClassifier(3, n_mix=1, degree=2, max_iter=2),
    DiscreteHMMClassifier(3, max_iter=2),
]
every_classifier = pytest.mark.parametrize("classifier", CLASSIFIERS, ids=repr)
pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")


def sequences(labels, classifier=None, seed=0):
    rng = np.random.default_rng(seed)
    if isinstance(classifier, DiscreteHMMClassifier):
        return [3 * label + rng.integers(0, 3, rng.integers(10, 20)) for label in labels]
    return [(8 * label + rng.normal(size=(rng.integers(10, 20), 2))).astype(np.float32) for label in labels]


@every_classifier
@pytest.mark.parametrize(
    "labels", [[0] * 50 + [1], list(range(100))], ids=["fifty to one", "a hundred classes"]
)
def test_rare_and_many_classes_are_told_apart(classifier, labels):
    model = clone(classifier).fit(sequences(labels, classifier), labels)
    wanted = model.classes_[[0, 1, -1]]
    np.testing.assert_array_equal(model.predict(sequences(wanted, classifier, seed=1)), wanted)


@every_classifier
def test_order_batching_threads_and_saving_change_no_score(classifier, tmp_path):
    y = np.arange(12) % 3
    X, fits = sequences(y, classifier), []
    for threads in (1, 2):
        with threadpool_limits(threads):
            model = clone(classifier).fit(X, y)
            fits.append(model.class_scores(X))
    np.testing.assert_array_equal(*fits)
    singly = np.concatenate([model.class_scores([sequence]) for sequence in X])
    np.testing.assert_allclose(singly, model.class_scores(X[::-1])[::-1], rtol=1e-4, atol=1e-4)
    save(model, tmp_path / "model")
    np.testing.assert_array_equal(load(tmp_path / "model").class_scores(X), fits[0])


def test_one_gaussian_a_class_scores_by_formula_with_the_pooled_variance_added():
    y = np.arange(6) % 2
    X = [x.astype(np.float64) for x in sequences(y)]
    scores = GMMClassifier(1, regularisation=0.5).fit(X, y).class_scores(X)
    for label in (0, 1):
        own = np.concatenate(X[label::2])
        density = norm(own.mean(axis=0), np.sqrt(own.var(axis=0) + 0.5 * np.concatenate(X).var(axis=0)))
        np.testing.assert_allclose(scores[:, label], [density.logpdf(x).sum(axis=1).mean() for x in X])


def test_the_heaviest_component_alone_scores_as_its_gaussian():
    X = [np.concatenate(sequences([0, 0, 0, 1])), np.concatenate(sequences([2, 2, 2, 3]))]
    model = GMMClassifier(2, n_heaviest=1).fit(X, [0, 1])
    _, mean, variance = (part[model.models_[0].weights_.argmax()] for part in model.models_[0].mixture)
    assert abs(mean).max() < 1
    expected = norm.logpdf(X[1], mean, np.sqrt(variance)).sum(axis=1).mean()
    assert model.class_scores(X)[1, 0] == pytest.approx(expected, rel=1e-5)


def test_continuing_ends_as_a_fresh_fit():
    y = np.arange(12) % 2
    X = sequences(y)
    resumed = GMMClassifier(3, max_iter=1, max_frames=50).fit(X, y)
    for max_iter in (1, 2, 7):
        fresh = GMMClassifier(3, max_iter=max_iter, max_frames=50).fit(X, y)
        resumed.set_params(max_iter=max_iter).continue_fit(X, y)
        np.testing.assert_array_equal(resumed.class_scores(X), fresh.class_scores(X))
    with pytest.raises(SeqkernError, match="that fit was given"):
        resumed.continue_fit(X, y + 1)


def test_components_kept_are_reported_by_class():
    X = [np.concatenate(sequences([0, 3] * 8)), np.concatenate(sequences([0, 3, 6] * 8))]
    model = VariationalGMMClassifier(5, covariance_type="full", max_iter=100).fit(X, ["a", "b"])
    assert model.components_kept_ == [2, 3]


def test_only_the_polynomial_space_sees_correlation():
    rng, y = np.random.default_rng(0), np.arange(40) % 2
    X = [rng.normal(size=(20, 1)) * [1, 1 - 2 * label] + 0.1 * rng.normal(size=(20, 2)) for label in y]
    plain, polynomial = (
        GaussianHMMClassifier(3, n_mix=1, degree=degree, max_iter=2).fit(X[:20], y[:20]) for degree in (1, 2)
    )
    assert plain.score(X[20:], y[20:]) < 0.8
    assert polynomial.score(X[20:], y[20:]) == 1


def test_only_hmms_see_order():
    X = [np.repeat([0, 1, 2], 4), np.repeat([2, 1, 0], 4)]
    assert DiscreteHMMClassifier(3).fit(X, ["up", "down"]).predict([[2, 1, 9], [0, 0, 1]]).tolist() == [
        "down",
        "up",
    ]


def test_a_large_class_trains_on_a_share_of_its_sequences(monkeypatch):
    monkeypatch.setattr("seqkern.classifiers.hmm.MAX_TRAINING_VALUES", 4)
    X = [np.full((4, 1), float(value)) for value in (0, 1, 10, 11)]
    means = GaussianHMMClassifier(3, n_mix=1, max_iter=1).fit(X, [0, 0, 1, 1]).models_[1].means_
    assert np.allclose(means, 10) or np.allclose(means, 11)


def test_a_class_with_no_symbols_is_named():
    with pytest.raises(SeqkernError, match="Class 'quiet'"):
        DiscreteHMMClassifier(3).fit([[0, 1], []], ["loud", "quiet"])
