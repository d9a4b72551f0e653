import numpy as np
import pytest
from scipy.special import softmax
from sklearn.metrics import recall_score
from toy import strokes

import seqkern
from seqkern import Utterance
from seqkern.core.folds import inner_folds
from seqkern.core.records import take
from seqkern.methods.catalogue import find_method
from seqkern.methods.steps import build_pipeline, declared_chain
from seqkern.models.calibration import Calibration, fit_temperature


def test_a_search_picks_what_refitting_every_candidate_picks():
    X, y, speakers = strokes(noise=6)
    records = [Utterance(x, speaker=s) for x, s in zip(X, speakers, strict=True)]
    grid = {"background": {"n_components": [1, 4]}, "embedding": {"relevance": [1, 1000]}}
    method = find_method("supervector-svm").searching(grid)
    search = build_pipeline([each.step for each in declared_chain(method)]).fit(records, y)[-1]
    merits = {}
    for components in (1, 4):
        for relevance in (1, 1000):
            predicted = np.empty_like(y)
            for train, test in inner_folds(y, records, 3, 0):
                method = seqkern.make_method("supervector-svm", n_components=components, relevance=relevance)
                predicted[test] = method.fit(take(records, train), y[train]).predict(take(records, test))
            merits[components, relevance] = round(recall_score(y, predicted, average="macro"), 9)
    assert len(set(merits.values())) > 1
    assert tuple(search.chosen_.values()) == max(merits, key=merits.get)


def test_inner_folds_keep_speakers_apart():
    X, y, speakers = strokes()
    speakers[5] = ""  # One that is missing must not undo the others.
    folds = inner_folds(y, [Utterance(x, speaker=s or None) for x, s in zip(X, speakers, strict=True)], 3, 0)
    assert sorted(np.concatenate([test for _, test in folds])) == list(range(len(y)))
    assert all(set(speakers[train]).isdisjoint(speakers[test]) for train, test in folds)


@pytest.mark.parametrize("temperature", [0.01, 1, 300])
def test_the_temperature_that_made_the_labels_is_recovered(temperature):
    rng = np.random.default_rng(0)
    logits = 2 * rng.normal(size=(4000, 4))
    targets = rng.multinomial(1, softmax(logits, axis=1)).argmax(axis=1)
    assert fit_temperature(logits * temperature, targets, balanced=True) == pytest.approx(
        [temperature, 1], rel=0.1
    )


def test_few_examples_with_no_errors_do_not_give_certainty():
    scores = np.eye(2)[[0, 1] * 4]
    # Platt's targets for 8 examples: a doubt of 1/10, shared between the two classes.
    calibration = Calibration.learn(scores, scores.argmax(axis=1), balanced=True)
    assert calibration.probabilities(scores)[0, 0] == pytest.approx(0.95, abs=1e-3)


def test_scores_with_a_heavy_tail_are_calibrated_at_both_ends():
    rng = np.random.default_rng(0)
    logits = 2 * rng.normal(size=(6000, 5))
    truth = softmax(logits, axis=1)
    scores = -((logits.max(axis=1, keepdims=True) - logits) ** 2)
    learned = Calibration.learn(scores, rng.multinomial(1, truth).argmax(axis=1), balanced=True)
    np.testing.assert_allclose(learned.probabilities(scores), truth, atol=0.03)
