"""Regression, through Python and the command."""

import io
import json

import numpy as np
import pandas as pd
import pytest
from sklearn.base import is_regressor
from sklearn.linear_model import Ridge
from sklearn.model_selection import cross_val_score
from sklearn.pipeline import make_pipeline
from toy import ON_FRAMES

import seqkern
from seqkern import SeqkernError, Utterance
from seqkern.methods.catalogue import find_method

QUICK = {"n_subspaces": 2, "n_convolutions": 20}


def people(n_speakers, seed=0, each=4):
    """Series whose mean follows a speaker's age and whose spread follows a height, with a quirk for each speaker."""
    rng, speakers = np.random.default_rng(seed), np.repeat(np.arange(n_speakers), each)
    age, height, quirk = rng.normal(size=(3, n_speakers))[:, speakers]
    X = [
        a + 0.4 * q + np.exp(0.4 * h) * rng.normal(size=(rng.integers(20, 40), 2))
        for a, h, q in zip(age, height, quirk, strict=True)
    ]
    return (
        X,
        pd.DataFrame({"age": 40 + 10 * age, "height": 1.7 + height / 10}),
        np.char.add("p", speakers.astype(str)),
    )


@pytest.fixture
def manifest(tmp_path):
    X, table, speakers = people(12)
    for number, frames in enumerate(X):
        np.save(tmp_path / f"{number}.npy", frames)
    table.round(2).assign(path=[f"{n}.npy" for n in range(len(X))], speaker=speakers).to_csv(
        tmp_path / "list.csv", index=False
    )
    return tmp_path / "list.csv"


def test_the_regressor_is_ridge_and_its_held_out_scores_are_refits():
    rng = np.random.default_rng(0)
    vectors, speakers = rng.normal(size=(30, 50)), np.arange(30) % 5
    y = vectors[:, 0] + rng.normal(size=30)
    ridge = seqkern.KernelSumRidge(3.0, max_stretch=1)
    study = ridge.fit_and_study(
        [Utterance(v, speaker=str(s)) for v, s in zip(vectors, speakers, strict=True)], y, vectors[:4] + 1
    )
    rows, new = ridge.vectors(vectors), ridge.vectors(vectors[:4] + 1)

    def refit(kept, tested):
        return Ridge(1 / 3).fit(rows[kept], y[kept]).predict(tested)

    for answers in (ridge.predict(vectors[:4] + 1), study["curve"][-1][:, 0]):
        np.testing.assert_allclose(answers, refit(speakers >= 0, new), atol=1e-4)
    np.testing.assert_allclose(
        study["inner"]["scores"][speakers == 2, 0], refit(speakers != 2, rows[speakers == 2]), atol=1e-4
    )
    assert min(np.abs(study["curve"][-2][:, 0] - refit(speakers != s, new)).max() for s in range(5)) < 0.02


def test_past_the_exact_limit_a_fifth_is_held_out():
    vectors = np.random.default_rng(0).normal(size=(200, 5))
    inner = seqkern.KernelSumRidge(max_exact=50).fit_and_study(vectors, vectors[:, 0])["inner"]
    assert len(inner["rows"]) == 40
    np.testing.assert_allclose(inner["scores"][:, 0], vectors[inner["rows"], 0], atol=0.1)


@pytest.mark.parametrize("name", [name for name in ON_FRAMES if name != "chance"])
def test_a_method_regresses_if_it_ends_in_a_vector(name):
    X, table, speakers = people(20)
    if "SVM" not in find_method(name).steps[-1].use or name == "string-svm":
        with pytest.raises(SeqkernError, match="can't predict numbers"):
            seqkern.evaluate(X, table["age"], methods=name, regress=True)
    else:
        result = seqkern.evaluate(X, table["age"], speakers, methods=name, regress=True, n_folds=2)
        assert result.summary["ccc"][0] > (0.4 if "outer" not in name and "score" not in name else -0.3)


def test_several_targets_beat_the_mean_and_their_intervals_cover_new_speakers():
    model = seqkern.train(*people(150), regress=True, method="mean-svm")
    summary = seqkern.score(model, *people(400, seed=1)).summary
    assert summary["target"].tolist() == ["age", "height"]
    assert (summary["ccc"] > 0.8).all()
    assert summary["coverage"].between(87, 93).all()
    assert seqkern.score(model, *people(400, seed=1), per="speaker").summary["coverage"].between(85, 95).all()


def test_the_mean_scores_a_ccc_of_zero():
    summary = seqkern.evaluate(*people(10), regress=True, methods="chance").summary
    assert summary["ccc"].tolist() == [0, 0]
    assert summary["rmse"].tolist() == pytest.approx(people(10)[1].std(ddof=0), rel=1e-3)


def test_regressors_work_with_scikit_learn_both_ways():
    X, table, speakers = people(15)
    method = seqkern.make_method("auto", regress=True, **QUICK)
    assert is_regressor(method)
    assert cross_val_score(method, X, table["height"], cv=3).mean() > 0.4
    mine = make_pipeline(seqkern.SplitAverage(1), Ridge())
    assert seqkern.evaluate(X, table, speakers, methods=[mine], regress=True).summary["ccc"][0] > 0.7
    with pytest.raises(SeqkernError, match="use regress="):
        seqkern.evaluate(X, table["age"] > 40, methods=[mine])


def test_the_commands(command, manifest):
    targets = ["--regress", "age", "--regress", "Height"]
    printed = command(
        "evaluate", manifest, *targets, "--set", "n_subspaces=2", "--by", "speaker", "--out", "out"
    )
    assert "list.csv, Height, 5 folds by speaker" in printed.out
    assert (manifest.parent / "out/figures/scatter-2.svg").exists()
    assert (
        "Held out age, one speaker out: CCC 0."
        in command("train", manifest, *targets, "-m", "mean-svm", "--out", "m").out
    )
    rows = pd.read_csv(io.StringIO(command("predict", "m", manifest).out))
    assert list(rows) == ["path", "age", "age_low", "age_high", "Height", "Height_low", "Height_high"]
    assert rows["age"].between(rows["age_low"], rows["age_high"]).all()
    pd.testing.assert_frame_equal(rows, seqkern.predict("m", manifest), check_dtype=False)
    pooled = json.loads(command("predict", "m", manifest, "--per", "speaker", "--json").out)
    assert pooled[0]["age"] == pytest.approx(rows["age"][:4].mean())
    assert "ccc" in command("score", "m", manifest).out
    assert "Predicts the numbers: age, Height" in command("inspect", "m").out


def test_numbers_taken_for_classes_point_to_regress(command, manifest):
    assert "--regress" in command("inspect", manifest, "--label-column", "age").err


@pytest.mark.parametrize(
    ("cell", "message"),
    [("", "its age is empty"), ("old", "its age is old"), ("inf", "not a number"), ('"1,234"', "thousands")],
)
def test_a_cell_that_is_no_number_is_named(command, manifest, cell, message):
    manifest.write_text(manifest.read_text() + f"{cell},1.5,0.npy,p0\n")
    assert message in command("train", manifest, "--regress", "age", "--out", "m", fails=True).error


def test_decimal_commas_give_the_same_numbers(manifest):
    pd.read_csv(manifest).to_csv(other := manifest.with_name("other.csv"), sep=";", decimal=",", index=False)
    first, second = (
        seqkern.evaluate(path, regress="age", methods="mean-svm").predictions for path in (manifest, other)
    )
    pd.testing.assert_frame_equal(first, second)


def test_a_ts_file_of_numbers(command, tmp_path):
    X, table, _ = people(30, each=1)
    lines = [",".join(map(str, x[:, 0])) + f":{age}" for x, age in zip(X, table["age"], strict=True)]
    (tmp_path / "ages.ts").write_text("\n".join(["@targetLabel true", "@data", *lines]))
    assert "--regress target" in command("evaluate", "ages.ts", "--out", "out", fails=True).error
    assert seqkern.evaluate("ages.ts", regress="target", methods="mean-svm").summary["ccc"][0] > 0.7


def test_a_long_tables_target_is_no_feature():
    rng = np.random.default_rng(0)
    table = pd.DataFrame(
        {
            "id": np.repeat(np.arange(40), 9),
            "x": rng.normal(size=360),
            "age": np.repeat(rng.normal(size=40), 9),
        }
    )
    result = seqkern.evaluate(table, regress="age", methods="mean-svm")
    assert result.corpus.columns == ["x"]
    assert result.summary["ccc"][0] < 0.4


@pytest.mark.parametrize("regress", [True, False])
def test_held_out_scores_of_arbitrary_values_are_no_better_than_chance(regress):
    """In many dimensions and with a high C, centring once let each held-out speaker's value be worked out."""
    rng, speakers = np.random.default_rng(0), np.repeat(np.arange(12), 4)
    vectors = rng.normal(size=(12, 3000))[speakers] + 0.3 * rng.normal(size=(48, 3000))
    y = rng.normal(size=12)[speakers]
    estimator = (seqkern.KernelSumRidge if regress else seqkern.KernelSumSVM)(1000.0)
    records = [Utterance(v, speaker=str(s)) for v, s in zip(vectors, speakers, strict=True)]
    scores = estimator.fit_and_study(records, y if regress else y > np.median(y))["inner"]["scores"]
    assert np.corrcoef(scores[:, -1], y)[0, 1] < 0.3
