"""What must hold for each method, on synthetic letters."""

from dataclasses import replace
from unittest.mock import patch

import numpy as np
import pandas as pd
import pytest
from toy import METHODS, tiny_encoder, workflow_predictions

import seqkern
from seqkern import Utterance, Waveform
from seqkern.core.records import take
from seqkern.io.audio import waveforms
from seqkern.methods.adapters import scores_of


@pytest.fixture(scope="module")
def corpus(letters):
    corpus = seqkern.load_corpus(str(letters))
    tested = corpus.table["speaker"] == corpus.table["speaker"].iloc[-1]
    return replace(corpus, table=corpus.table.assign(split=np.where(tested, "test", "train")))


@pytest.fixture(scope="module", params=[*METHODS, "encoder"])
def fitted(request, corpus, tmp_path_factory):
    """A method as a config has it, its pipeline fitted on three voices, and the fourth voice's records."""
    params = {}
    if request.param == "encoder":
        params["encoder"] = str(tmp_path_factory.mktemp("encoder"))
        tiny_encoder("whisper", params["encoder"])
    training = (corpus.table["split"] == "train").to_numpy()
    pipeline = seqkern.make_method(request.param, **params)
    pipeline.fit(corpus.utterances(training), corpus.table["label"][training])
    method = {"method": request.param, "params": {"features": params} if params else {}}
    return method, pipeline, corpus.utterances(~training)


def test_library_workflow_and_saved_file_agree(fitted, corpus, tmp_path, monkeypatch):
    method, pipeline, test = fitted
    monkeypatch.chdir(tmp_path)
    seqkern.save_model(pipeline, "model")
    np.testing.assert_array_equal(scores_of(seqkern.load_model("model"), test), scores_of(pipeline, test))
    from_workflow = workflow_predictions(corpus, method)
    assert from_workflow["predicted"].tolist() == pipeline.predict(test).tolist()


def test_a_sequence_is_classified_alone(fitted):
    _, pipeline, test = fitted
    scores = scores_of(pipeline, test)
    close = {"rtol": 1e-3, "atol": 1e-3 * np.ptp(scores)}
    disguised = [replace(item, speaker="someone else", onset=0.01) for item in test]
    np.testing.assert_array_equal(scores_of(pipeline, disguised), scores)
    np.testing.assert_allclose(scores_of(pipeline, test[::-1])[::-1], scores, **close)
    np.testing.assert_allclose(scores_of(pipeline, take(test, [5])), scores[[5]], **close)


def test_the_workflow_learns_nothing_from_the_test_fold(fitted, corpus, tmp_path, monkeypatch):
    method, pipeline, test = fitted
    monkeypatch.chdir(tmp_path)
    rows = np.flatnonzero(corpus.table["split"] == "test")
    table = corpus.table.copy()
    table.loc[rows, "label"] = np.roll(table["label"][rows], 3)
    table.loc[rows, "speaker"] = table["speaker"].iloc[0]
    table.loc[rows, "vowel_onset"] = 0.01
    # Half of the test utterances become other sounds: their own first tenth of a second.
    table.loc[rows[9:], ["start", "end"]] = 0.0, 0.1
    changed = workflow_predictions(replace(corpus, table=table), method)
    assert changed["predicted"][:9].tolist() == pipeline.predict(test[:9]).tolist()
    assert not pd.Series(changed["label"].to_numpy() == corpus.table["label"][rows].to_numpy()).all()


def test_digital_silence_inside_a_clip_and_a_clip_of_one_frame_score_finitely(fitted):
    _, pipeline, test = fitted
    samples = waveforms.samples_of(test[0], 16000)
    clips = [np.insert(samples, len(samples) // 2, np.zeros(8000)), samples[2000:2100]]
    assert np.isfinite(scores_of(pipeline, [Utterance(audio=Waveform(clip, 16000)) for clip in clips])).all()


@pytest.mark.parametrize("name", ["dhmm", "cdhmm"])
def test_the_configs_engine_trains_the_same_hmms(name, corpus, tmp_path, monkeypatch):
    dense_hmm = pytest.importorskip("pomegranate.hmm").DenseHMM
    monkeypatch.chdir(tmp_path)
    method = {"method": name, "params": {"classifier": {"max_iter": 2}}}
    with patch.object(dense_hmm, "__init__", autospec=True, side_effect=dense_hmm.__init__) as built:
        native = workflow_predictions(corpus, method)
        assert not built.called
        other = workflow_predictions(corpus, method, engine="pomegranate")
        assert built.called
    assert other["predicted"].tolist() == native["predicted"].tolist()
