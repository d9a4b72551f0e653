"""Front ends of the user's own, librosa's, and what later steps learn from any of them."""

import io
import subprocess
import sys
from pathlib import Path

import librosa
import numpy as np
import pandas as pd
import pytest

import seqkern
from seqkern import LibrosaFeatures, SeqkernError, Waveform
from seqkern.core.records import anonymous
from seqkern.features.onset import anchor_seconds

OWN_FRONT_END = """
from pathlib import Path
import numpy as np
import seqkern

@seqkern.register
class Bands(seqkern.BaseFrontEnd):
    shift = window = 0.02

    def __init__(self, n_bands=8):
        self.n_bands = n_bands

    def analyse(self, samples, sample_rate):
        with Path("calls").open("a") as calls:
            calls.write(f"{sample_rate}\\n")
        frames = samples[: len(samples) // 256 * 256].reshape(-1, 256)
        power = np.abs(np.fft.rfft(frames)[:, 1:]) ** 2
        return np.log(power.reshape(len(frames), self.n_bands, -1).sum(axis=2) + 1e-9)
"""
OWN_METHOD = (
    "methods: {bands: {steps: [{name: features, use: 'mine:Bands'}, {name: classifier, use: VQClassifier}]}}"
)
SOUND = np.random.default_rng(0).normal(size=44100).astype(np.float32)


def test_a_users_front_end_gets_the_audio_is_cached_and_is_saved(command, letters, monkeypatch):
    monkeypatch.setattr("seqkern.core.registry._registered", {})
    Path("mine.py").write_text(OWN_FRONT_END)
    Path("methods.yaml").write_text(OWN_METHOD)
    for seed in (0, 1):
        command("evaluate", letters, "--config", "methods.yaml", "--seed", seed, "--out", "out")
    assert Path("calls").read_text().split() == ["16000"] * (72 + 2 * 64), (
        "each run's doubt adds made-up sounds"
    )
    assert pd.read_csv("out/summary.csv")["uar"][0] > 2 * 100 / 9
    command("train", letters, "--config", "methods.yaml", "--set", "n_bands=4", "--out", "model")
    expected = command("predict", "model", letters).out
    monkeypatch.setattr("seqkern.core.registry._registered", {})
    assert "--plugin MODULE" in command("predict", "model", letters, fails=True).error
    assert command("predict", "model", letters, "--plugin", "mine").out == expected
    assert seqkern.load_model("model").pipeline_[0].n_bands == 4


def test_an_installed_package_adds_its_names_by_an_entry_point(tmp_path, letters):
    (tmp_path / "bands.py").write_text(OWN_FRONT_END.replace("@seqkern.register", ""))
    (tmp_path / "bands-1.dist-info").mkdir()
    (tmp_path / "bands-1.dist-info/METADATA").write_text("Name: bands\nVersion: 1\n")
    (tmp_path / "bands-1.dist-info/entry_points.txt").write_text(
        "[seqkern.estimators]\nBands = bands:Bands\n"
    )
    train = f"import seqkern; seqkern.train({str(letters)!r}, method='vq', features='Bands', out='model')"
    load = "import seqkern, sys; print(seqkern.load_model('model').pipeline_[0], 'librosa' in sys.modules)"
    printed = [subprocess.check_output([sys.executable, "-c", code], cwd=tmp_path) for code in (train, load)]
    assert printed[1].split() == [b"Bands()", b"False"]


@pytest.mark.parametrize("name", ["mfcc", "rms", "spectral_contrast", "zero_crossing_rate", "chroma_stft"])
def test_librosas_features_are_librosas(name):
    framing = {"frame_length": 800} if name in ("rms", "zero_crossing_rate") else {"n_fft": 800, "sr": 16000}
    expected = getattr(librosa.feature, name)(y=SOUND, hop_length=320, **framing)
    [frames] = LibrosaFeatures(name, window=0.05, shift=0.02).fit_transform([Waveform(SOUND, 16000)])
    np.testing.assert_allclose(frames, expected.T, rtol=1e-5)


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"names": "mfc"}, "Did you mean 'mfcc'"),
        ({"names": "tempo"}, "no frame feature 'tempo'"),
        ({"names": "spectral_contrast", "sample_rate": 8000}, "spectral_contrast at 8,000 Hz"),
        ({"options": {"rms": {}}}, "options for rms"),
    ],
)
def test_librosas_refusals_are_ours(settings, message):
    with pytest.raises(SeqkernError, match=message):
        LibrosaFeatures(**settings).fit_transform([SOUND])


def test_librosas_features_serve_a_method_of_the_command(command, letters):
    settings = ["--set", "features=LibrosaFeatures", "--set", "names=[mfcc, rms]"]
    command("train", letters, "-m", "vq", *settings, "--out", "model")
    assert seqkern.load_model("model").pipeline_[-1].origin_.shape == (21,)
    assert pd.read_csv(io.StringIO(command("score", "model", letters).out))["uar"][0] > 90


@pytest.mark.parametrize("shift", [0.005, 0.02])
def test_the_onset_detector_follows_the_front_ends_shift(letters, shift):
    records = seqkern.load_corpus(letters).utterances()
    steps = seqkern.make_method("anchor-svm", features__shift=shift, n_epochs=30)[:3].fit(records)
    anchors = np.array([record.anchor for record in steps.transform(anonymous(records))])
    errors = anchor_seconds(anchors, 0.025, shift) - [record.onset for record in records]
    assert np.abs(errors).mean() < 0.012


@pytest.mark.parametrize("name", ["varying-shift-svm", "multiple-varying-shift-svm"])
def test_a_second_analysis_has_the_front_ends_settings(letters, name, tmp_path):
    corpus = seqkern.load_corpus(letters)
    settings = {"n_cepstra": 4, "deltas": 1}
    result = seqkern.evaluate(corpus, methods=name, settings=settings, out=tmp_path)
    assert result.runs[name].outcomes[0].dimension == 40 * 2 * 5
    assert seqkern.train(corpus, method=name, **settings).pipeline_[-1].mean_.shape == (40 * 2 * 5,)
