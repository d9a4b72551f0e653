"""Whatever a result depends on is in its key."""

import shutil
import sys
from pathlib import Path

import numpy as np
import pytest
from toy import ROOT, strokes, tiny_encoder

import seqkern
from seqkern import Waveform
from seqkern.core import keys
from seqkern.core.protocols import Protocol
from seqkern.engine.nodes import last_node
from seqkern.features import encoder
from seqkern.methods.catalogue import find_method
from seqkern.methods.steps import declared_chain

READS_A_FILE = """
from pathlib import Path
from sklearn.dummy import DummyClassifier

def answer(file="answer"):
    return DummyClassifier(strategy="constant", constant=Path(file).read_text())
"""


@pytest.fixture(autouse=True)
def afresh(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("sys.path", list(sys.path))
    yield
    keys.forget_sources()


def encoder_key():
    keys.forget_sources()
    return last_node(declared_chain(find_method("encoder"), for_keys=True), Protocol(kind="random")).key


@pytest.fixture
def hub(tmp_path, monkeypatch):
    """Stands in for the download: the hub's name leads to whichever snapshot is last in this list."""
    snapshots = [tmp_path / "first", tmp_path / "second"]
    for folder in snapshots:
        folder.mkdir()
        (folder / "config.json").touch()
        (folder / "model.safetensors").touch()
    monkeypatch.setattr(encoder, "_download", lambda name: snapshots[-1])
    return snapshots


def test_new_weights_under_one_hub_name(hub):
    before = encoder_key()
    assert encoder_key() == before
    hub.pop()
    assert encoder_key() != before


def test_an_edit_to_code_that_is_imported_late(hub, tmp_path, monkeypatch):
    package = shutil.copytree(
        ROOT / "src/seqkern", tmp_path / "copy", ignore=shutil.ignore_patterns("__pycache__")
    )
    monkeypatch.setattr(keys, "PACKAGE", package)
    before = encoder_key()
    with (package / "features/pretrained.py").open("a") as source:
        source.write("# edited\n")
    assert encoder_key() != before


@pytest.mark.parametrize("library", ["torch", "transformers", "soxr"])
def test_a_new_version_of_a_library(hub, monkeypatch, library):
    before, version = encoder_key(), keys._version
    monkeypatch.setattr(keys, "_version", lambda name: "99" if name == library else version(name))
    assert encoder_key() != before


@pytest.mark.parametrize(("file", "settings"), [("answer", {}), ("other", {"file": "other"})])
def test_a_file_that_a_setting_names_without_a_slash(file, settings):
    Path("answering.py").write_text(READS_A_FILE)
    for answer in ("c00", "c01"):
        Path(file).write_text(answer)
        result = seqkern.evaluate(*strokes(), methods="answering:answer", settings=settings, out="out")
        assert set(result.predictions["predicted"]) == {answer}


def test_a_new_recording_leaves_the_others_features_alone(monkeypatch):
    rng, y = np.random.default_rng(0), np.tile(["a", "b"], 6)
    X = [Waveform(rng.normal(size=2000), 8000) for _ in y]
    analysed, analyse = [], seqkern.MFCC.analyse
    monkeypatch.setattr(
        seqkern.MFCC, "analyse", lambda *arguments: analysed.append(len(arguments[1])) or analyse(*arguments)
    )
    seqkern.evaluate(X[:-1], y[:-1], methods="vq", out="out")
    again = seqkern.evaluate(X, y, methods="vq", out="out")
    assert analysed.count(2000) == 12
    np.testing.assert_array_equal(
        again.scores["vq"].scores, seqkern.evaluate(X, y, methods="vq").scores["vq"].scores
    )


def test_new_weights_in_one_folder_give_new_features():
    sound, features = [np.sin(np.arange(4000.0))], []
    for seed in (0, 1):
        tiny_encoder("whisper", "weights", seed)
        features += seqkern.EncoderStatistics("weights").transform(sound)
    assert not np.allclose(features[0]["layer1"], features[1]["layer1"])
