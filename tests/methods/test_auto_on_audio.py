"""`auto` under noise, with margins, above 8 kHz, and where only the level differs. All sounds are synthetic."""

import numpy as np
import pytest
from toy import workflow_predictions

import seqkern
from seqkern import Waveform
from seqkern.core.folds import held_out_groups
from seqkern.io.audio.waveforms import samples_of

SMALL = {"n_subspaces": 8, "n_convolutions": 300}


@pytest.fixture(scope="module")
def trained():
    """A model of the demo's letters, and the sounds and labels of five voices that it has not heard."""
    corpus = seqkern.load_corpus("demo-letters")
    tested = corpus.table["speaker"].isin(corpus.table["speaker"].unique()[::3]).to_numpy()
    model = seqkern.train(corpus.subset(~tested), all_rows=True, **SMALL)
    return (
        model,
        [samples_of(record, 16000) for record in corpus.subset(tested).sequences()],
        corpus.labels[tested],
    )


def accuracy_and_confidence(trained, snr_db, margin=0.0):
    model, sounds, labels = trained
    rng, padded = np.random.default_rng(0), [np.pad(x, round(16000 * margin)) for x in sounds]
    pairs = zip(sounds, padded, strict=True)
    noisy = [wide + x.std() * 10 ** (-snr_db / 20) * rng.normal(size=len(wide)) for x, wide in pairs]
    shares = model.predict_proba(noisy, sample_rate=16000)
    return np.mean(model.classes_[shares.argmax(axis=1)] == labels), shares.max(axis=1).mean()


@pytest.mark.parametrize(("snr_db", "margin"), [(30, 0), (25, 0), (25, 0.05), (25, 0.1), (25, 1)])
def test_faint_noise_and_margins_cost_little(trained, snr_db, margin):
    accuracy, confidence = accuracy_and_confidence(trained, snr_db, margin)
    assert accuracy >= accuracy_and_confidence(trained, 200)[0] - 0.08
    assert confidence <= accuracy + 0.1


@pytest.mark.parametrize("name", ["auto", "mean-svm", "vq"])
def test_a_feature_that_hardly_varied_in_training_cannot_take_over(name):
    rng, y = np.random.default_rng(0), np.tile([0, 1], 20)
    X = [np.c_[rng.normal(2 * label, 1, (30, 60)), 1e-6 * rng.normal(size=30)] for label in np.tile(y, 2)]
    method = seqkern.make_method(name).fit(X[:40], y)
    assert method.score([x + np.eye(61)[60] for x in X[40:]], y) >= 0.95


def calls(hertz, rate, levels=(1, 1), seed=0):
    """Short sweeps from each frequency in turn, in faint noise and rumble."""
    rng, time, X = np.random.default_rng(seed), np.arange(rate // 10) / rate, []
    for index in range(24):
        pitch = hertz[index % 2] * rng.uniform(0.95, 1.05)
        call = np.sin(2 * np.pi * pitch * time * (1 - 0.5 * time)) * np.exp(
            -(((time - rng.uniform(0.04, 0.06)) / 0.01) ** 2)
        )
        sound = 0.3 * call + 0.003 * rng.normal(size=len(time)) + 0.01 * np.sin(400 * time)
        X.append(Waveform(levels[index % 2] * rng.uniform(0.8, 1.2) * sound, rate))
    return X, np.tile(["first", "second"], 12)


@pytest.mark.parametrize(
    ("hertz", "rate", "expected"),
    [((25e3, 45e3), 250_000, 128_000), ((10e3, 13e3), 44_100, 32_000), ((1e3, 3e3), 48_000, 16_000)],
)
def test_the_band_comes_from_the_training_data(hertz, rate, expected):
    model = seqkern.train(*calls(hertz, rate), **SMALL)
    assert model.pipeline_[0].sample_rate_ == expected
    assert model.score(*calls(hertz, rate, seed=1)) == 1
    assert bool(model.notes) == (expected > 16_000)
    assert seqkern.train(*calls(hertz, rate), method="mean-svm").sample_rate_ == expected


def test_test_recordings_have_no_say_in_the_band():
    (X, y), (low, _), (high, _) = (
        calls((1e3, 3e3), 96_000),
        calls((1e3, 3e3), 96_000, seed=1),
        calls((25e3, 35e3), 96_000),
    )
    results = [
        seqkern.evaluate(X, y, test=(low[:4] + others, y), methods="auto", settings=SMALL)
        for others in (low[4:], high[4:])
    ]
    np.testing.assert_allclose(*(result.scores["auto"].scores[:4] for result in results), atol=1e-3)


def test_level_is_let_in_only_where_nothing_else_separates_the_classes():
    model = seqkern.train(*calls((1e3, 1e3), 8000, levels=(1, 0.2)), **SMALL)
    assert model.score(*calls((1e3, 1e3), 8000, levels=(1, 0.2), seed=1)) == 1
    pipeline = seqkern.make_method("auto", **SMALL).fit(*calls((1e3, 1e3), 8000, levels=(1, 0.2)))
    assert pipeline.score(*calls((1e3, 1e3), 8000, levels=(1, 0.2), seed=1)) == 1
    assert "Only the recordings' level tells first from second" in model.notes[0]

    model = seqkern.train(*calls((1e3, 2e3), 8000, levels=(1, 0.2)), **SMALL)
    usual, swapped = (calls((1e3, 2e3), 8000, levels, seed=1)[0] for levels in [(1, 0.2), (0.01, 3)])
    assert not model.notes
    np.testing.assert_allclose(model.predict_proba(swapped), model.predict_proba(usual), atol=5e-3)


@pytest.mark.parametrize("through", ["evaluate", "workflow"])
def test_a_copy_stays_on_its_originals_side(through, letters, monkeypatch, tmp_path):
    monkeypatch.chdir(tmp_path)
    sides, fit, scores = [], seqkern.KernelSumSVM._solve, seqkern.KernelSumSVM._scores
    for name, method in [("_solve", fit), ("_scores", scores)]:

        def watched(self, X, *more, method=method):
            sides.append([(record.audio.path, record.copy) for record in X])
            return method(self, X, *more)

        monkeypatch.setattr(seqkern.KernelSumSVM, name, watched)
    corpus = seqkern.load_corpus(letters)
    corpus.table["speaker"], corpus.table["fold"] = "", np.tile(["1", "2"], 36)
    if through == "workflow":
        workflow_predictions(corpus, {"method": "auto", "params": {"embedding": SMALL}}, feature_jobs=2)
    else:
        seqkern.evaluate(corpus, settings=SMALL, methods="auto")
    assert len(sides) >= 4
    for trained_on, tested in zip(sides[::2], sides[1::2], strict=False):
        assert sorted(copy for _, copy in trained_on) == [0] * (len(trained_on) // 2) + [1] * (
            len(trained_on) // 2
        )
        assert not {path for path, _ in trained_on} & {path for path, _ in tested}
        assert not any(copy for _, copy in tested)


def test_train_holds_a_copy_out_with_its_original(letters, monkeypatch):
    problems = []

    def watched(targets, X):
        groups = held_out_groups(targets, X)
        problems.append([(record.audio.path, group) for record, group in zip(X, groups, strict=True)])
        return groups

    monkeypatch.setattr("seqkern.classifiers.kernel_sum.held_out_groups", watched)
    monkeypatch.setattr("seqkern.models.novelty.Novelty.learn", lambda *_: None)
    corpus = seqkern.load_corpus(letters)
    corpus.table["speaker"] = ""
    model = seqkern.train(corpus, all_rows=True, **SMALL)
    assert {(len(pairs), len(set(pairs))) for pairs in problems} == {(2 * len(corpus), len(corpus))}
    assert model.about_["scores"][0]["n"] == len(corpus)


def test_copies_are_tied_to_their_originals_in_a_pipeline(monkeypatch):
    groups, held_out = [], held_out_groups
    monkeypatch.setattr(
        "seqkern.classifiers.kernel_sum.held_out_groups",
        lambda *a: groups.append(held_out(*a)) or groups[0],
    )
    seqkern.make_method("auto", **SMALL).fit(*calls((1e3, 2e3), 8000))
    assert groups[0].tolist() == np.repeat(groups[0][::2], 2).tolist()
    assert len(set(groups[0])) == 24


def test_hiss_and_a_tone_get_even_probabilities_and_a_note(trained, caplog):
    model, sounds, _ = trained
    assert model.predict_proba(sounds, sample_rate=16000).max(axis=1).mean() > 0.6
    assert not caplog.text
    strange = [np.random.default_rng(0).normal(0, 0.002, 32000), np.sin(np.arange(16000) * 0.9)]
    assert model.predict_proba(strange, sample_rate=16000).max() < 2 / 9
    assert "2 of 2 are unlike the training data" in caplog.text


def test_the_file_that_lowers_the_rate_is_named():
    X, y = calls((1e3, 3e3), 16_000)
    X[7] = calls((1e3, 3e3), 8000)[0][7]
    assert "The band of all is limited by 07." in seqkern.make_corpus(X, y).describe()
