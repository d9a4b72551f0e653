"""A method's pipeline hands the caller's groups to its steps, and takes scikit-learn's estimators as steps."""

import pickle

import numpy as np
import pytest
from sklearn import config_context
from sklearn.base import clone
from sklearn.calibration import CalibratedClassifierCV
from sklearn.decomposition import PCA
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.exceptions import NotFittedError
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.model_selection import GridSearchCV, GroupKFold, cross_val_score, cross_validate
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.preprocessing import FunctionTransformer, StandardScaler
from sklearn.svm import SVC, SVR
from sklearn.tree import DecisionTreeClassifier
from toy import ON_FRAMES, strokes

import seqkern
from seqkern import SeqkernError, Utterance, Waveform, make_method

X, y, SPEAKERS = strokes()
SMALL_AUTO = {"n_subspaces": 2, "n_convolutions": 50}
ON_VECTORS = [name for name in ON_FRAMES if name.endswith("-svm") and name != "string-svm"]


@pytest.fixture
def seen(monkeypatch):
    """The speakers that each fit of an SVM was told of."""
    speakers, fit = [], seqkern.SVM._fit

    def noting(self, records, targets):
        speakers.append([record.speaker for record in records])
        fit(self, records, targets)

    monkeypatch.setattr(seqkern.SVM, "_fit", noting)
    return speakers


def tones(n=12):
    rng, time = np.random.default_rng(0), np.arange(2400)
    sounds = [np.sin(time * (0.2 + 0.6 * (i % 2))) + rng.normal(0, 0.1, len(time)) for i in range(n)]
    return [Waveform(sound, 8000) for sound in sounds], np.resize(["low", "high"], n), np.arange(n) // 4


def test_groups_do_what_records_with_speakers_do():
    noisy, labels, speakers = strokes(noise=3)
    records = [Utterance(frames, speaker=speaker) for frames, speaker in zip(noisy, speakers, strict=True)]
    method = make_method("auto", **SMALL_AUTO)
    expected = clone(method).fit(records, labels)[-1].chosen_
    assert clone(method).fit(noisy, labels, groups=speakers)[-1].chosen_ == expected
    assert clone(method).fit(noisy, labels)[-1].chosen_ != expected


def test_groups_of_another_length_are_refused():
    with pytest.raises(SeqkernError, match="one group for each of the 36 sequences"):
        make_method("gmm").fit(X, y, groups=SPEAKERS[1:])


@pytest.mark.parametrize(
    "fit",
    [
        lambda m, cv: cross_val_score(m, X, y, cv=cv, params={"groups": SPEAKERS}, error_score="raise"),
        lambda m, cv: cross_validate(Pipeline([("inner", m)]), X, y, cv=cv, params={"groups": SPEAKERS}),
        lambda m, cv: GridSearchCV(m, {"classifier__C": [1]}, cv=cv, refit=False).fit(X, y, groups=SPEAKERS),
        lambda m, cv: CalibratedClassifierCV(m, cv=cv).fit(X, y, groups=SPEAKERS),
    ],
)
def test_routing_brings_the_groups_unasked(fit, seen):
    with config_context(enable_metadata_routing=True):
        fit(clone(make_method("mean-svm")), GroupKFold(2))
    assert seen == [SPEAKERS[train].tolist() for train, _ in GroupKFold(2).split(X, y, SPEAKERS)]


def test_routing_can_be_declined(seen):
    with config_context(enable_metadata_routing=True):
        method = make_method("mean-svm").set_fit_request(groups=False)
        cross_val_score(method, X, y, cv=GroupKFold(2), params={"groups": SPEAKERS})
    assert seen == [[None] * 18] * 2


def test_without_routing_the_groups_come_as_a_parameter_of_fit(seen):
    cv = GroupKFold(2)
    cross_val_score(make_method("mean-svm"), X, y, groups=SPEAKERS, cv=cv, params={"groups": SPEAKERS})
    assert seen == [SPEAKERS[train].tolist() for train, _ in cv.split(X, y, SPEAKERS)]


@pytest.mark.parametrize("routing", [False, True])
@pytest.mark.parametrize("cv", [None, 2, GroupKFold(2)])
def test_a_search_as_a_step_keeps_speakers_and_copies_apart(cv, routing, monkeypatch):
    (sounds, labels, speakers), folds, fit = tones(), [], GridSearchCV.fit
    monkeypatch.setattr(GridSearchCV, "fit", lambda self, *data: folds.extend(self.cv) or fit(self, *data))
    search = GridSearchCV(LogisticRegression(), {"C": [1, 10]}, cv=cv)
    with config_context(enable_metadata_routing=routing):
        make_method("auto", **SMALL_AUTO).set_params(classifier=search).fit(sounds, labels, groups=speakers)
    with_copies = speakers.repeat(2)
    assert len(folds) > 1
    assert all(set(with_copies[train]).isdisjoint(with_copies[test]) for train, test in folds)
    assert search.cv is cv


@pytest.mark.parametrize("name", [*ON_VECTORS, "auto"])
def test_a_classifier_of_scikit_learn_as_the_last_step(name):
    method = make_method(name, **SMALL_AUTO if name == "auto" else {})
    method.set_params(classifier=LogisticRegression(max_iter=1000), classifier__C=10).fit(X, y)
    assert (method[-1].C, len(method[-1].coef_)) == (10, 3)
    assert method.score(X, y) > (0.5 if name == "supervector-svm" else 0.9)
    for scores in (method.predict_proba(X), method.decision_function(X)):
        assert method.classes_[scores.argmax(axis=1)].tolist() == method.predict(X).tolist()


@pytest.mark.parametrize("routing", [False, True])
def test_it_answers_as_it_would_on_the_vectors(routing):
    vectors = np.array([record.data for record in make_method("mean-svm")[:-1].fit_transform(X)])
    weights = np.linspace(0.1, 2, len(X))
    alone = LogisticRegression().fit(vectors, y, sample_weight=weights)
    with config_context(enable_metadata_routing=routing):
        method = make_method("mean-svm", classifier=LogisticRegression())
        if routing:
            method[-1].set_fit_request(sample_weight=True).set_score_request(sample_weight=True)
        method.fit(X, y, **{"sample_weight" if routing else "classifier__sample_weight": weights})
        np.testing.assert_array_equal(method.predict_proba(X), alone.predict_proba(vectors))
        assert method.score(X, y[::-1], sample_weight=weights) == alone.score(vectors, y[::-1], weights)


def test_it_has_only_the_methods_of_its_last_step():
    method = make_method("mean-svm").set_params(classifier=DecisionTreeClassifier())
    assert (hasattr(method, "predict_proba"), hasattr(method, "decision_function")) == (True, False)
    with pytest.raises(NotFittedError):
        method.predict(X)


def test_a_degraded_copy_has_its_originals_weight():
    sounds, labels, _ = tones()
    method = make_method("auto", **SMALL_AUTO, classifier=DecisionTreeClassifier(), classifier__max_depth=1)
    method.fit(sounds, labels, classifier__sample_weight=labels == "low")
    assert method[-1].max_depth == 1
    assert set(pickle.loads(pickle.dumps(method)).predict(sounds)) == {"low"}


def test_a_grid_over_steps():
    grid = [
        {"classifier": [LogisticRegression(), SVC()], "classifier__C": [1, 10]},
        {"classifier": [make_pipeline(StandardScaler(), PCA(3), seqkern.SVM())], "classifier__svm__C": [1]},
        {"embedding": [make_pipeline(seqkern.SplitAverage(2), PCA(3))]},
        {"embedding": [FunctionTransformer(lambda X: [frames.mean(axis=0) for frames in X])]},
    ]
    search = GridSearchCV(make_method("mean-svm"), grid, cv=2, scoring="f1_macro", error_score="raise")
    assert search.fit(X, y).cv_results_["mean_test_score"].min() > 0.9


@pytest.mark.parametrize("step", [StandardScaler(), PCA(2), LinearDiscriminantAnalysis(), "passthrough"])
def test_a_transformer_of_scikit_learn_takes_each_frame_as_a_row(step, tmp_path):
    method = make_method("vq").set_params(scale=step, memory=str(tmp_path)).fit(X, y)
    assert method.score(X, y) == 1
    expected = X[0] if step == "passthrough" else method["scale"].transform(X[0])
    np.testing.assert_allclose(method[:-1].transform(X[:1])[0].data, expected)


@pytest.mark.parametrize("regressor", [Ridge(), SVR()])
@pytest.mark.parametrize("columns", [0, [0, 1]])
def test_a_regressor_of_scikit_learn(regressor, columns):
    values = np.array([frames.mean(axis=0) for frames in X])[:, columns]
    method = make_method("auto", regress=True, **SMALL_AUTO).set_params(classifier=clone(regressor))
    assert method.fit(X, values).predict(X).shape == values.shape
    assert method.score(X, values) > 0.8


@pytest.mark.parametrize(
    ("name", "step", "message"),
    [
        ("gmm", {"classifier": LogisticRegression()}, "LogisticRegression takes one vector .* given frames"),
        ("gmm", {"classifier": LinearDiscriminantAnalysis()}, "takes one vector .* given frames"),
        ("dhmm", {"classifier": SVC()}, "SVC takes one vector .* given symbols"),
        ("mean-svm", {"embedding": PCA()}, "PCA transforms each frame"),
    ],
)
def test_a_step_that_cannot_take_its_input_is_named(name, step, message):
    with pytest.raises(SeqkernError, match=message):
        make_method(name).set_params(**step).fit(X, y)


def test_evaluate_takes_such_a_pipeline_and_a_search_over_it():
    method = make_method("auto", **SMALL_AUTO).set_params(classifier=LogisticRegression())
    methods = {"plain": method, "searched": GridSearchCV(method, {"classifier__C": [10]}, cv=2)}
    assert seqkern.evaluate(X, y, SPEAKERS, methods=methods, n_folds=2).summary["uar"].min() > 90


def test_a_setting_holds_for_a_step_that_is_named_after_it():
    method = seqkern.make_method("mean-svm", classifier__C=3, classifier=LogisticRegression())
    assert method[-1].C == 3
