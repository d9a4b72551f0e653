"""What must hold for each method, on synthetic letters."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from toy import METHODS, workflow_predictions

import seqkern
from seqkern.methods.foreign import class_scores
from seqkern.sequences import take


@pytest.fixture(scope="module")
def corpus(letters):
    corpus = seqkern.load_corpus(str(letters))
    tested = corpus.table["speaker"] == corpus.table["speaker"].iloc[-1]
    return replace(corpus, table=corpus.table.assign(split=np.where(tested, "test", "train")))


@pytest.fixture(scope="module", params=METHODS)
def fitted(request, corpus):
    """A method's name, its pipeline fitted on three voices, and the fourth voice's records."""
    training = (corpus.table["split"] == "train").to_numpy()
    pipeline = seqkern.make_method(request.param).fit(
        corpus.utterances(training), corpus.table["label"][training]
    )
    return request.param, pipeline, corpus.utterances(~training)


def test_library_workflow_and_saved_file_agree(fitted, corpus, tmp_path, monkeypatch):
    name, pipeline, test = fitted
    monkeypatch.chdir(tmp_path)
    seqkern.save_model(pipeline, "model")
    np.testing.assert_array_equal(
        class_scores(seqkern.load_model("model"), test), class_scores(pipeline, test)
    )
    from_workflow = workflow_predictions(corpus, [name], {"kind": "given"})
    assert from_workflow["predicted"].tolist() == pipeline.predict(test).tolist()


def test_a_sequence_is_classified_alone(fitted):
    _, pipeline, test = fitted
    scores = class_scores(pipeline, test)
    close = {"rtol": 1e-3, "atol": 1e-3 * np.ptp(scores)}
    disguised = [replace(item, speaker="someone else", onset=0.01) for item in test]
    np.testing.assert_array_equal(class_scores(pipeline, disguised), scores)
    np.testing.assert_allclose(class_scores(pipeline, test[::-1])[::-1], scores, **close)
    np.testing.assert_allclose(class_scores(pipeline, take(test, [5])), scores[[5]], **close)


def test_the_workflow_learns_nothing_from_the_test_fold(fitted, corpus, tmp_path, monkeypatch):
    name, pipeline, test = fitted
    monkeypatch.chdir(tmp_path)
    rows = np.flatnonzero(corpus.table["split"] == "test")
    table = corpus.table.copy()
    table.loc[rows, "label"] = np.roll(table["label"][rows], 3)
    table.loc[rows, "speaker"] = table["speaker"].iloc[0]
    table.loc[rows, "vowel_onset"] = 0.01
    # Half of the test utterances become other sounds: their own first tenth of a second.
    table.loc[rows[9:], ["start", "end"]] = 0.0, 0.1
    changed = workflow_predictions(replace(corpus, table=table), [name], {"kind": "given"})
    assert changed["predicted"][:9].tolist() == pipeline.predict(test[:9]).tolist()
    assert not pd.Series(changed["label"].to_numpy() == corpus.table["label"][rows].to_numpy()).all()
