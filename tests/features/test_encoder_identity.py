"""The encoder's cached features are kept under all that shapes them, and under nothing else."""

import shutil
import sys
from pathlib import Path

import numpy as np
import pytest
from toy import ROOT, tiny_encoder

from seqkern import EncoderStatistics, Waveform
from seqkern.core import keys
from seqkern.features import encoder

SHAPING = [
    *(f"features/{name}.py" for name in ("base_front_end", "degradation", "encoder", "levels", "pretrained")),
    "io/audio/waveforms.py",
]
CLIPS = [Waveform(np.sin(np.arange(4000) * pitch), 22050) for pitch in (0.1, 0.2, 0.3)]


@pytest.fixture(autouse=True)
def package(tmp_path, monkeypatch):
    """A copy of the source, from which keys are made."""
    copy = shutil.copytree(
        ROOT / "src/seqkern", tmp_path / "copy", ignore=shutil.ignore_patterns("__pycache__")
    )
    monkeypatch.setattr(keys, "PACKAGE", copy)
    monkeypatch.setenv("SEQKERN_CACHE", str(tmp_path / "cache"))
    yield copy
    keys.forget_sources()


@pytest.fixture
def weights(tmp_path):
    (folder := tmp_path / "weights").mkdir()
    (folder / "config.json").write_text('{"model_type": "wav2vec2"}')
    (folder / "model.safetensors").write_text("weights")
    return folder


def identity(folder, kind=EncoderStatistics, **settings):
    keys.forget_sources()
    return kind(str(folder), **settings)._identity()


def edit(file):
    with file.open("a") as source:
        source.write("# edited\n")


def test_only_an_edit_to_what_shapes_the_features_changes_it(package, weights):
    before = identity(weights)
    for file in set(package.rglob("*.py")) - {package / name for name in SHAPING}:
        edit(file)
    seen = [identity(weights)]
    assert seen == [before]
    for name in SHAPING:
        edit(package / name)
        seen.append(identity(weights))
    assert len(set(seen)) == len(seen)


def test_no_other_module_has_a_hand_in_the_features(tmp_path, monkeypatch):
    """If this fails, code has moved out of the identity's sight: name its module in `_SHAPING_MODULES`."""
    tiny_encoder("whisper", tmp_path / "real")
    step, ran = EncoderStatistics(str(tmp_path / "real")).fit(CLIPS), set()
    [record] = step._records(CLIPS[:1])
    step._analysed(0, record, store=None, identity=None, n_copies=0)
    encoder._network.cache_clear()
    sys.setprofile(lambda frame, *_: ran.add(frame.f_globals.get("__name__", "")))
    try:
        step._analysed(0, record, store=None, identity=None, n_copies=1)
    finally:
        sys.setprofile(None)
    plumbing = {"seqkern.core.errors", "seqkern.core.records", "seqkern.core.threads"}
    assert {name for name in ran if name.startswith("seqkern.")} - plumbing == set(encoder._SHAPING_MODULES)


@pytest.mark.parametrize("library", ["numpy", "scipy", "soxr", "numba", "torch", "transformers", "pandas"])
def test_only_the_libraries_that_compute_count(library, weights, monkeypatch):
    before, version = identity(weights), keys._version
    monkeypatch.setattr(keys, "_version", lambda name: "99" if name == library else version(name))
    assert (identity(weights) == before) == (library == "pandas")


def test_the_settings_that_shape_the_features_count(weights):
    settings = [{}, {"layers": [1]}, {"layers": [2]}, {"sample_rate": 8000}, {"precision": "bfloat16"}]
    assert len({identity(weights, **{"precision": "float32"} | each) for each in settings}) == len(settings)
    assert identity(weights, n_copies=0) == identity(weights)
    narrow = EncoderStatistics(str(weights), sample_rate=16000).fit([Waveform(CLIPS[0].samples, 8000)])
    assert narrow._identity() != identity(weights, sample_rate=16000)


@pytest.mark.parametrize("name", ["config.json", "model.safetensors", "preprocessor_config.json"])
def test_the_weights_count_by_their_content(name, weights, tmp_path):
    moved, changed = (shutil.copytree(weights, tmp_path / folder) for folder in ("moved", "changed"))
    edit(changed / name)
    assert identity(weights) == identity(moved) != identity(changed)


class Subclass(EncoderStatistics):
    pass


def test_a_subclass_is_watched_with_all_that_it_imports(package, weights):
    before = identity(weights, Subclass)
    edit(package / "core/arrays.py")
    assert identity(weights) != before != identity(weights, Subclass)


def test_the_config_is_not_read_again_for_each_clip(tmp_path, monkeypatch):
    tiny_encoder("whisper", tmp_path / "real")
    step, read, read_bytes = EncoderStatistics(str(tmp_path / "real")).fit(CLIPS), [], Path.read_bytes
    monkeypatch.setattr(Path, "read_bytes", lambda path: read.append(path.name) or read_bytes(path))
    assert len(step.transform(CLIPS)) == len(CLIPS)
    assert "config.json" not in read
