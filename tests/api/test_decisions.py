"""One decision a person, thresholds, refusing what is strange, and that none of it learns from the test side."""

import io

import numpy as np
import pandas as pd
import pytest
from recorders import babble
from toy import ROOT, strokes, write_strokes

import seqkern
from seqkern import SeqkernError

QUICK = {"n_subspaces": 2, "n_convolutions": 20}


def patients(n, seed=0, each=6, effect=1.0, **columns):
    """One recording says little about its speaker's label, and six say much more."""
    rng, speakers = np.random.default_rng(seed), np.repeat(np.arange(n), each)
    ill = speakers % 3 == 0
    means = effect * ill + 0.3 * rng.normal(size=n)[speakers] + rng.normal(size=len(ill))
    X = [mean + rng.normal(size=(20, 2)) for mean in means]
    return seqkern.make_corpus(
        X, np.where(ill, "ill", "well"), speakers, **{k: f(speakers) for k, f in columns.items()}
    )


def test_pooled_probabilities_are_calibrated_for_people():
    model, new = seqkern.train(patients(120), method="mean-svm", metric="accuracy"), patients(400, seed=1)
    clips, pooled = seqkern.predict(model, new), seqkern.predict(model, new, per="speaker")
    assert list(pooled) == ["speaker", "label", "n_sequences", "ill", "well"]
    right = (pooled["label"] == new.labels[::6]).mean()
    assert right > (clips["label"] == new.labels).mean() + 0.05
    assert pooled[["ill", "well"]].max(axis=1).mean() == pytest.approx(right, abs=0.08)
    alone = seqkern.predict(model, new.subset([0]), per="speaker")
    assert alone["ill"][0] == pytest.approx(clips["ill"][0], abs=1e-4)


def test_evaluate_scores_people():
    result = seqkern.evaluate(
        patients(60, site=lambda s: s % 2), methods="mean-svm", per="speaker", by="site"
    )
    assert (result.summary["n"][0], result.summary["positive"][0]) == (60, "ill")
    assert result.breakdown["n"].tolist() == [30, 30]
    np.testing.assert_allclose(result.predictions[["ill", "well"]].sum(axis=1), 1, atol=1e-5)
    assert result.summary["auc"][0] > 85
    assert "Detecting ill" in result.html()


@pytest.mark.parametrize("method", ["auto", "mean-svm"])
@pytest.mark.parametrize("per", [None, "speaker"])
def test_a_threshold_gives_the_wanted_sensitivity(method, per):
    asked = {"positive": "ill", "sensitivity": 0.95, "settings": QUICK if method == "auto" else {}}
    known, new = patients(150, each=4, effect=2.0), patients(300, seed=1, each=4, effect=2.0)
    summary = seqkern.evaluate(known, methods=method, per=per, n_folds=3, **asked).summary
    model = seqkern.train(known, method=method, **asked)
    scored = seqkern.score(model, new, per=per).summary
    for line in (summary, scored):
        assert line["sensitivity"][0] >= 89
        assert line["specificity"][0] > 30


@pytest.mark.parametrize("method", ["auto", "mean-svm"])
@pytest.mark.parametrize(
    "asked",
    [
        {},
        {"per": "speaker"},
        {"per": "speaker", "positive": "ill", "sensitivity": 0.8},
        {"regress": "age"},
        {"regress": "age", "per": "speaker"},
    ],
)
def test_no_answer_depends_on_the_test_sides_labels_or_other_people(method, asked):
    def answers(corpus):
        result = seqkern.evaluate(corpus, methods=method, settings=QUICK if method == "auto" else {}, **asked)
        return (
            result.predictions.query("speaker == '23'")
            .drop(columns=["label", "margin"], errors="ignore")
            .reset_index(drop=True)
        )

    corpus = patients(24, split=lambda s: np.where(s < 15, "train", "test"), age=lambda s: s % 7)
    changed = corpus.subset((corpus.table["speaker"] != "16").to_numpy())
    tested = changed.table["split"] == "test"
    changed.table.loc[tested, "label"] = changed.table["label"].map({"ill": "well", "well": "ill"})
    changed.table.loc[tested, "age"] = "99"
    pd.testing.assert_frame_equal(answers(corpus), answers(changed), atol=1e-5)


@pytest.mark.parametrize(
    ("asked", "message"),
    [
        ({"per": "ward"}, "these have several"),
        ({"per": "nobody"}, "no values in a column nobody"),
        ({"per": "speaker", "protocol": "random"}, "on both sides"),
        ({"per": "speaker", "by": "take"}, "several values"),
        ({"positive": "il"}, "Did you mean 'ill'"),
        ({"sensitivity": 0.9}, "positive="),
        ({"positive": "ill", "sensitivity": 90}, "between 0 and 1"),
    ],
)
def test_a_question_that_makes_no_sense_is_refused(asked, message):
    corpus = patients(9, ward=lambda s: s % 2, take=lambda s: np.arange(len(s)) % 2)
    with pytest.raises(SeqkernError, match=message):
        seqkern.evaluate(corpus, methods="chance", **asked)


def test_pools_stay_whole_where_there_are_no_speakers():
    corpus = patients(12, animal=lambda s: s)
    corpus.table["speaker"] = ""
    assert seqkern.evaluate(corpus, methods="chance", per="animal").summary["n"][0] == 12


@pytest.fixture(scope="module")
def vowels():
    X = [
        babble(seed, 0.4 + seed % 5 / 20)
        * (1 + (seed % 2) * np.sin(np.arange(round(16000 * (0.4 + seed % 5 / 20))) / 90))
        for seed in range(90)
    ]
    return seqkern.train(X[:60], np.arange(60) % 2, sample_rate=16000, **QUICK), X[60:]


def test_strange_sounds_get_even_odds_and_a_note_or_no_label(vowels, caplog):
    (model, usual), rng = vowels, np.random.default_rng(0)
    strange = [rng.normal(0, 1e-3, 8000), np.sin(np.arange(8000) / 3), np.concatenate(usual[1::2] * 12)]
    assert model.predict_proba(strange).max() < 0.6
    assert "3 of 3 are unlike the training data" in caplog.text
    assert seqkern.predict(model, [*strange, np.zeros(8000)], reject=0.05)["label"].isna().all()
    assert seqkern.predict(model, usual, reject=0.05)["label"].notna().mean() > 0.8
    assert model.predict_proba(usual).max(axis=1).mean() > 0.9


@pytest.mark.parametrize("method", ["auto", "gmm"])
def test_reject_withholds_about_its_share_and_most_of_an_unknown_class(method):
    X, y, speakers = strokes((200, 200, 200), noise=1)
    known, trained = y != "c02", (y != "c02") & (speakers < "s2")
    model = seqkern.train(
        [x for x, kept in zip(X, trained, strict=True) if kept],
        y[trained],
        method=method,
        **QUICK if method == "auto" else {"n_components": 2},
    )
    summary = seqkern.score(
        model, [x for x, seen in zip(X, trained, strict=True) if not seen], y[~trained], reject=0.2
    ).summary
    assert 68 < summary["answered"][0] < 90
    assert summary["unknown_answered"][0] < 20
    assert summary["n"][0] == round(summary["answered"][0] / 100 * (known & ~trained).sum())


def test_an_old_model_says_that_it_cannot_reject():
    with pytest.raises(SeqkernError, match="Train it again"):
        seqkern.predict(ROOT / "tests/fixtures/format-1/gmm.seqkern", strokes()[0], reject=0.05)


def test_a_model_tells_its_story_and_gives_its_vectors(command, tmp_path):
    data = write_strokes(tmp_path / "data", noise=3)
    held_out = command("train", data, "--set", "n_subspaces=2", "--out", "m.seqkern").out
    described = command("inspect", "m.seqkern").out
    for part in (
        held_out,
        command("--version").out.strip(),
        "strokes.csv: 36 sequences of 4 speakers",
        "n_subspaces=2",
    ):
        assert part in described
    assert "one speaker out" in held_out
    assert "earlier release" in command("inspect", ROOT / "tests/fixtures/format-1/gmm.seqkern").out
    for name in ("v.npy", "v.parquet"):
        command("embed", "m.seqkern", data, "--out", name)
    vectors, svm = np.load("v.npy"), seqkern.load_model("m.seqkern").pipeline_[-1]
    np.testing.assert_array_equal(pd.read_parquet("v.parquet").drop(columns="path"), vectors)
    labels = pd.read_csv(io.StringIO(command("predict", "m.seqkern", data).out))["label"]
    assert svm.classes_[(vectors @ svm.coef_ + svm.intercept_).argmax(axis=1)].tolist() == labels.tolist()
    assert "exists" in command("embed", "m.seqkern", data, "--out", "v.npy", fails=True).error
    with pytest.raises(SeqkernError, match="no vector"):
        seqkern.embed(seqkern.train(data, method="vq"), data)


def test_score_takes_a_positive_class(command, tmp_path):
    data = write_strokes(tmp_path, counts=(20, 20), noise=6)
    command("train", data, "-m", "vq", "--out", "m")
    [line] = pd.read_csv(io.StringIO(command("score", "m", data, "--positive", "c00").out)).to_dict("records")
    assert line["positive"] == "c00"
    assert line["sensitivity"] + line["specificity"] == pytest.approx(2 * line["uar"])
