"""Each form of data has a plain way in, and a shape that leaves real doubt is refused."""

import numpy as np
import pandas as pd
import pytest
import soundfile
import soxr
from toy import strokes

import seqkern
from seqkern import Frames, SeqkernError, Utterance, Waveform

Y = np.tile(["low", "high"], 10)


def tones(rate, seed=0, seconds=0.3):
    rng, time = np.random.default_rng(seed), np.arange(int(seconds * rate)) / rate
    pitches = np.where(Y == "low", 400, 800) * rng.uniform(0.95, 1.05, len(Y))
    return [0.3 * np.sin(2 * np.pi * pitch * time) + 0.02 * rng.normal(size=len(time)) for pitch in pitches]


def series(length=120, seed=0):
    rng = np.random.default_rng(seed)
    return [np.linspace(0, 1 if label == "low" else 3, length) + 0.1 * rng.normal(size=length) for label in Y]


def train(X, **options):
    return seqkern.train(X, Y, method="vq", n_clusters=2, **options)


def test_a_sample_rate_does_not_give_the_class_away():
    rng, y = np.random.default_rng(0), np.tile(["narrow", "wide"], 40)
    # The narrow clips are cut from the same noise, so only the band above 4 kHz could tell them apart.
    noises = [rng.normal(size=4000) for _ in y]
    X = [
        Waveform(soxr.resample(x, 16000, 8000), 8000) if c == "narrow" else Waveform(x, 16000)
        for x, c in zip(noises, y, strict=True)
    ]
    assert seqkern.evaluate(X, y, methods="mean-svm").summary["uar"][0] < 70
    for settings in ({}, {"sample_rate": 16000}):
        assert seqkern.make_method("mean-svm", **settings).fit(X[:40], y[:40]).score(X[40:], y[40:]) < 0.75


@pytest.mark.parametrize(
    "form", [list, np.array, lambda X: [Frames(x) for x in X], lambda X: [pd.Series(x) for x in X]]
)
def test_a_short_series_is_a_series(form):
    options = {"method": "auto", "n_subspaces": 2, "n_components": 4}
    expected = seqkern.train([x[:, None] for x in series()], Y, **options).predict_proba(series(seed=1))
    np.testing.assert_array_equal(
        seqkern.train(form(series()), Y, **options).predict_proba(form(series(seed=1))), expected
    )
    assert (
        seqkern.make_method("auto", n_subspaces=2).fit(form(series()), Y).score(form(series(seed=1)), Y) == 1
    )


@pytest.mark.parametrize(
    ("X", "message"),
    [
        (series(1500), "could be audio or a series"),
        (series(9000), "could be audio or a series"),
        ([np.c_[x, x] for x in tones(16000)], "could be stereo audio or frames"),
        (np.stack([[x, x, x] for x in series()]), r"Frames\(x.T\)"),
        ([np.stack([x, x]) for x in series()], r"Frames\(x.T\)"),
        ([np.stack([x[index:]] * 12) for index, x in enumerate(series())], r"Frames\(x.T\)"),
    ],
)
def test_a_doubtful_shape_is_refused_with_the_ways_in(X, message):
    for fit in (train, lambda X: seqkern.evaluate(X, Y), lambda X: seqkern.make_method("auto").fit(X, Y)):
        with pytest.raises(SeqkernError, match=message) as refusal:
            fit(X)
        assert "seqkern.Frames(x)" in str(refusal.value)
        assert "seqkern.Waveform(x, rate)" in str(refusal.value)


@pytest.mark.parametrize(
    ("form", "options"),
    [
        (lambda x: x, {}),
        (lambda x: np.c_[x, x], {"sample_rate": 16000}),
        (lambda x: np.stack([x, x]), {"sample_rate": 16000}),
        (lambda x: (np.c_[x, x], 16000), {}),
        (lambda x: (16000, x), {}),
        (lambda x: Utterance(audio=Waveform(np.stack([x, x]), 16000)), {}),
    ],
)
def test_audio_in_any_form_gives_one_model(form, options):
    mono, X = [Waveform(x, 16000) for x in tones(16000)], [form(x) for x in tones(16000)]
    np.testing.assert_array_equal(train(X, **options).predict_proba(X), train(mono).predict_proba(mono))


def test_a_model_of_mono_arrays_takes_stereo_ones():
    stereo = [np.c_[x, x] for x in tones(16000, seed=1)]
    assert train(np.array(tones(16000))).predict(stereo).tolist() == Y.tolist()


def test_a_model_from_files_needs_the_rate_of_plain_arrays(tmp_path):
    paths = [tmp_path / f"{index}.wav" for index in range(len(Y))]
    for path, samples in zip(paths, tones(8000), strict=True):
        soundfile.write(path, samples, 8000)
    model, wide = train(paths), tones(16000, seed=1)
    for fitted in (model, seqkern.make_method("vq").fit(paths, Y)):
        with pytest.raises(SeqkernError, match="don't say their sample rate"):
            fitted.predict(wide)
        assert fitted.predict([Waveform(x, 16000) for x in wide]).tolist() == Y.tolist()
    assert model.predict(wide, sample_rate=16000).tolist() == Y.tolist()
    assert model.predict(paths[1]).tolist() == ["high"]
    assert seqkern.score(model, wide, Y, sample_rate=16000).summary["accuracy"][0] == 100


def test_a_model_from_plain_arrays_takes_them_at_the_same_rate():
    assert train(tones(44100), sample_rate=44100).predict(tones(44100, seed=1)).tolist() == Y.tolist()


@pytest.mark.parametrize("name", ["vq", "auto"])
def test_silence_is_refused_as_the_command_refuses_it(name):
    X = [Waveform(x, 8000) for x in tones(8000)]
    silent = [*X[:-1], Waveform(np.zeros(4000), 8000)]
    model, pipeline = seqkern.train(X, Y, method=name), seqkern.make_method(name).fit(X, Y)
    for use in (model.predict, pipeline.predict, lambda X: seqkern.predict(model, X), train):
        with pytest.raises(SeqkernError, match="19: silent"):
            use(silent)


def test_a_model_names_the_kind_that_it_takes():
    with pytest.raises(SeqkernError, match="trained on ready-made frames"):
        train(series()).predict([Waveform(tones(8000)[0], 8000)])
    with pytest.raises(SeqkernError, match="trained on audio"):
        train(tones(8000), sample_rate=8000).predict(strokes()[0])


def test_named_columns_are_matched_by_name():
    X, y, _ = strokes()
    tables = [pd.DataFrame(frames, columns=list("xyz")) for frames in X]
    shuffled = [table[list("zxy")] if index % 2 else table for index, table in enumerate(tables)]
    expected = seqkern.train(X, y, method="vq").predict_proba(X)
    model = seqkern.train(shuffled, y, method="vq")
    np.testing.assert_allclose(model.predict_proba(shuffled), expected, atol=1e-3)
    with pytest.raises(SeqkernError, match="columns x, y, w, and needs x, y, z"):
        model.predict([tables[0].rename(columns={"z": "w"})])


@pytest.mark.parametrize("missing", [np.nan, None, pd.NA, ""])
def test_a_missing_label_is_refused_and_a_missing_speaker_is_unknown(missing):
    X, y, speakers = strokes()
    for fit in (seqkern.train, seqkern.evaluate, seqkern.GMMClassifier().fit):
        with pytest.raises(
            SeqkernError, match="no label for 1 of the sequences, the first being sequence 35"
        ):
            fit(X, [*y[:-1], missing])
    assert set(seqkern.make_corpus(X, y, [*speakers[:-1], missing]).table["speaker"]) == {"", *speakers}


def test_symbols_and_vectors_reach_the_estimators_that_take_them():
    strings = [
        np.array([0, 1, 2] * (2 + index))[:: 1 if label == "low" else -1] for index, label in enumerate(Y)
    ]
    assert (
        seqkern.evaluate(strings, Y, methods={"strings": seqkern.StringSVM(2, 0.1)}).summary["uar"][0] >= 90
    )
    assert seqkern.evaluate(np.array(series()), Y, methods=[seqkern.SVM()]).summary["uar"][0] == 100
