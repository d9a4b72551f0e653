import sys

import numpy as np
import pytest
from toy import ROOT, tiny_encoder

from seqkern import load_model, make_method, save_model
from seqkern.core.errors import SeqkernError
from seqkern.features import encoder
from seqkern.features.encoder import EncoderStatistics


@pytest.fixture(autouse=True)
def own_cache(tmp_path, monkeypatch):
    monkeypatch.setenv("SEQKERN_CACHE", str(tmp_path / "cache"))


def tones(pitches):
    return [np.sin(2 * np.pi * pitch * np.arange(4000) / 16000) for pitch in pitches]


KINDS = [
    "whisper",
    "wav2vec2",
    "hubert",
    "wavlm",
    "data2vec-audio",
    "sew",
    "wav2vec2-conformer",
    "wav2vec2-bert",
]


@pytest.mark.parametrize("kind", KINDS)
def test_frames_are_the_whole_models_hidden_states(kind, tmp_path):
    model = tiny_encoder(kind, tmp_path)
    import torch
    import transformers

    from seqkern.features.pretrained import PretrainedEncoder

    samples = np.random.default_rng(0).normal(size=480_000 if kind == "whisper" else 8000).astype(np.float32)
    samples = (samples - samples.mean()) / samples.std()
    network, inputs = model.base_model, torch.from_numpy(samples)[None]
    options = {"sampling_rate": 16000, "return_tensors": "pt"}
    if kind == "whisper":
        network = network.encoder
        inputs = transformers.WhisperFeatureExtractor()(0.1 * samples, **options).input_features
    elif kind == "wav2vec2-bert":
        inputs = transformers.SeamlessM4TFeatureExtractor()(samples, **options).input_features
        transformers.SeamlessM4TFeatureExtractor().save_pretrained(tmp_path)
    expected = torch.cat(network(inputs, output_hidden_states=True).hidden_states[1:3]).detach().numpy()
    # Some end in a layer norm, which then follows the last layer that is kept.
    n_same = 1 if kind == "wav2vec2-conformer" else 2
    ours = PretrainedEncoder(tmp_path, [1, 2])
    np.testing.assert_allclose(list(ours.frames(samples).values())[:n_same], expected[:n_same], atol=1e-4)
    assert not any(name.startswith(("layers.2.", "encoder.layers.2.")) for name in ours.network.state_dict())
    assert np.isfinite(ours.frames(samples[:3])[2]).all()
    rounded = PretrainedEncoder(tmp_path, [1], bfloat16=True).frames(samples)[1]
    assert 0 < np.std(rounded - expected[0]) < 0.1 * expected[0].std()


def test_an_encoder_of_spectra_needs_its_extractor(tmp_path):
    tiny_encoder("wav2vec2-bert", tmp_path)
    with pytest.raises(SeqkernError, match=r"needs its preprocessor_config\.json"):
        EncoderStatistics(str(tmp_path)).transform(tones([200]))


def test_other_settings_of_an_extractor_are_refused(tmp_path):
    tiny_encoder("wav2vec2-bert", tmp_path)
    import transformers

    transformers.SeamlessM4TFeatureExtractor().save_pretrained(tmp_path)
    step = EncoderStatistics(str(tmp_path)).fit(tones([200]))
    transformers.SeamlessM4TFeatureExtractor(padding_value=1.0).save_pretrained(tmp_path)
    with pytest.raises(SeqkernError, match="not the one that this model was trained with"):
        step.transform(tones([200]))


def test_long_audio_goes_in_pieces(tmp_path):
    tiny_encoder("whisper", tmp_path)
    from seqkern.features.pretrained import PretrainedEncoder

    frames = PretrainedEncoder(tmp_path, [1]).frames(np.sin(np.arange(31 * 16000, dtype=np.float32)))
    assert len(frames[1]) == pytest.approx(31 * 50, abs=2)


def test_each_precision_has_its_own_cache_and_a_clip_is_independent_of_the_others(tmp_path, monkeypatch):
    tiny_encoder("whisper", tmp_path / "weights")
    step, found = EncoderStatistics(str(tmp_path / "weights")), {}
    for has_it in (False, True):
        monkeypatch.setattr(encoder, "_processor_has_bfloat16", lambda has_it=has_it: has_it)
        found[has_it] = step.transform(tones([200]))[0]["layer2"]
    assert not np.array_equal(found[False], found[True])
    [exact] = step.set_params(precision="float32").transform(tones([200]))
    np.testing.assert_array_equal(exact["layer2"], found[False])
    together = step.set_params(precision="bfloat16").transform(tones([900, 200, 50]))
    np.testing.assert_array_equal(together[1]["layer2"], found[True])


@pytest.mark.parametrize("version", [1, 2])
def test_older_models_keep_their_precision(version):
    assert (
        load_model(ROOT / f"tests/fixtures/format-{version}/encoder-statistics.seqkern").precision
        == "float32"
    )


def test_clips_are_encoded_once_unless_their_cache_is_damaged(tmp_path, monkeypatch):
    tiny_encoder("whisper", tmp_path / "weights")
    step = EncoderStatistics(str(tmp_path / "weights"))
    [first] = step.transform(tones([200]))
    assert list(first) == ["layer1", "layer2"]
    [cached] = (tmp_path / "cache").rglob("*.zip")
    cached.write_bytes(cached.read_bytes()[:150])
    np.testing.assert_array_equal(step.transform(tones([200]))[0]["layer2"], first["layer2"])
    monkeypatch.delattr(encoder, "_network")
    np.testing.assert_array_equal(step.transform(tones([200]))[0]["layer2"], first["layer2"])


@pytest.mark.parametrize(("n_recordings", "spacing"), [(20, 1), (400, 3), (2000, 4)])
def test_fewer_recordings_of_a_large_corpus_get_a_degraded_copy(n_recordings, spacing, tmp_path):
    tiny_encoder("whisper", tmp_path)
    step, sounds = EncoderStatistics(str(tmp_path)), tones(range(100, 100 + n_recordings))
    records, _ = step.fit(sounds).transform_with_copies(sounds[:60])
    n_copies = sum(record.copy for record in records)
    assert n_copies == pytest.approx((len(records) - n_copies) / spacing, rel=0.4)


def test_a_saved_model_predicts_and_refuses_other_weights(tmp_path):
    folder = tmp_path / "whisper"
    tiny_encoder("whisper", folder)
    method = make_method("encoder", encoder=str(folder))
    save_model(method.fit(tones([200, 210, 220, 3000, 3010, 3020]), list("lllhhh")), tmp_path / "model")
    assert load_model(tmp_path / "model").predict(tones([3015, 205])).tolist() == ["h", "l"]
    tiny_encoder("whisper", folder, seed=1)
    with pytest.raises(SeqkernError, match="not the one that this model was trained with"):
        load_model(tmp_path / "model").predict(tones([205]))


@pytest.mark.parametrize(
    ("config", "weights", "message"),
    [
        ('{"model_type": "whisper", "encoder_layers": 9}', "pytorch_model.bin", "pickles are not read"),
        ('{"model_type": "bert"}', "model.safetensors", "is a bert model"),
        ('{"model_type": "whisper", "encoder_layers": 3}', "model.safetensors", "no layer 4"),
        ('{"model_type": "nonesuch"}', "model.safetensors", "can't read its config.json"),
        ('{"model_type": "whisper"}', "model.safetensors", r'pip install "\.\[encoder\]"'),
    ],
)
def test_refusals_name_their_cause(config, weights, message, tmp_path, monkeypatch):
    if message.startswith("pip"):
        monkeypatch.delitem(sys.modules, "seqkern.features.pretrained", raising=False)
        monkeypatch.setitem(sys.modules, "torch", None)
    elif weights.endswith("safetensors"):
        pytest.importorskip("transformers")
    (tmp_path / "config.json").write_text(config)
    (tmp_path / weights).touch()
    with pytest.raises(SeqkernError, match=message):
        EncoderStatistics(str(tmp_path), layers=[4]).transform(tones([200]))


def test_an_encoder_that_was_saved_alone_has_its_own_weights(tmp_path):
    tiny_encoder("whisper", tmp_path / "whole").model.encoder.save_pretrained(tmp_path / "alone")
    whole, alone = (
        EncoderStatistics(str(tmp_path / name)).transform(tones([200]))[0] for name in ("whole", "alone")
    )
    np.testing.assert_array_equal(alone["layer2"], whole["layer2"])


@pytest.mark.parametrize("kind", ["whisper", "wav2vec2"])
@pytest.mark.parametrize("fault", ["renamed", "reshaped"])
def test_weights_that_do_not_fit_are_refused(kind, fault, tmp_path):
    tiny_encoder(kind, tmp_path)
    from safetensors.numpy import load_file, save_file

    weights = load_file(tmp_path / "model.safetensors")
    name = next(name for name in weights if "encoder.layers.1" in name and name.endswith("q_proj.weight"))
    weights[f"other.{name}" if fault == "renamed" else name] = weights.pop(name)[
        : 8 if fault == "renamed" else 4
    ]
    save_file(weights, tmp_path / "model.safetensors", {"format": "pt"})
    with pytest.raises(SeqkernError, match="don't fit its config"):
        EncoderStatistics(str(tmp_path)).transform(tones([200]))


def test_a_processor_that_llvm_cannot_describe_multiplies_in_float32(monkeypatch):
    def fail():
        raise RuntimeError("failed to get host cpu features.")

    monkeypatch.setattr("llvmlite.binding.get_host_cpu_features", fail)
    assert encoder._processor_has_bfloat16.__wrapped__() is False
