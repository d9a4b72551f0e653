"""Every method, end to end, on data that breaks other tools."""

from collections import defaultdict

import numpy as np
import pytest
from toy import NEED_AUDIO, ON_FRAMES, strokes

import seqkern
from seqkern import SeqkernError, Utterance
from seqkern.methods.adapters import scores_of

pytestmark = pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
every_learner = pytest.mark.parametrize("name", [name for name in ON_FRAMES if name != "chance"])


# A supervector holds how a sequence moves the background's means. Where classes lie so far apart that each gets
# components of its own, nothing moves, so here it has just one.
SETTINGS = defaultdict(dict, {"supervector-svm": {"n_components": 1}})


def accuracy(name, X, y, test, truth):
    pipeline = seqkern.make_method(name, **SETTINGS[name]).fit(X, y)
    assert np.isfinite(scores_of(pipeline, test)).all()
    return np.mean(pipeline.predict(test) == truth)


@every_learner
@pytest.mark.parametrize(
    "change",
    [
        pytest.param(lambda x: x * 1e-6, id="tiny units"),
        pytest.param(lambda x: (x * 30 + 1e6).astype(np.float32), id="huge mean"),
        pytest.param(
            lambda x: np.c_[np.repeat(x, 2, axis=0), np.ones(2 * len(x))], id="repeats and a constant"
        ),
    ],
)
def test_units_and_redundancy_do_not_matter(name, change):
    (X, y, _), (test, truth, _) = strokes(), strokes(seed=1)
    assert accuracy(name, [change(x) for x in X], y, [change(x) for x in test], truth) >= 0.9


@every_learner
def test_sequences_of_one_frame_and_of_100_000(name):
    X, y, _ = strokes()
    pipeline = seqkern.make_method(name).fit([X[0][:1], X[1][:2], *X[2:]], y)
    long = np.repeat(X[20], 100_000 // len(X[20]) + 1, axis=0)
    assert np.isfinite(scores_of(pipeline, [X[5][:1], X[5][:2], long])).all()
    assert pipeline.predict([X[20]]) == y[20]


@every_learner
def test_a_class_of_one_example_and_one_of_one_speaker_beside_fifty(name):
    X, y, speakers = strokes(counts=(50, 4, 1))
    speakers[y == "c01"] = "s0"
    model = seqkern.train(X, y, speakers, method=name, **SETTINGS[name])
    probabilities = model.predict_proba(X)
    np.testing.assert_allclose(probabilities.sum(axis=1), 1)
    assert model.predict(X).tolist() == model.classes_[probabilities.argmax(axis=1)].tolist() == y.tolist()


@every_learner
def test_two_classes(name):
    (X, y, _), (test, truth, _) = strokes(counts=(8, 8)), strokes(counts=(8, 8), seed=1)
    pipeline = seqkern.make_method(name, **SETTINGS[name]).fit([Utterance(x) for x in X], y)
    assert ((pipeline.decision_function(test) > 0) == (truth == "c01")).all()


@pytest.mark.parametrize("name", ["auto", "gmm", "vbgmm", "cdhmm", "dhmm", "segment-svm", "vq"])
def test_a_hundred_classes(name):
    (X, y, _), (test, truth, _) = strokes([5] * 100, noise=0.03), strokes([1] * 100, seed=1, noise=0.03)
    assert accuracy(name, X, y, test, truth) >= 0.8


@pytest.mark.parametrize("name", sorted(NEED_AUDIO))
def test_a_method_that_needs_audio_says_so(name):
    X, y, _ = strokes()
    with pytest.raises(SeqkernError, match=r"waveform|audio"):
        seqkern.make_method(name).fit(X, y)


def test_one_class_is_named():
    X, y, _ = strokes(counts=(5,))
    with pytest.raises(SeqkernError, match="c00"):
        seqkern.make_method("gmm").fit(X, y)
