import io
import json
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from toy import strokes, write_strokes

import seqkern
from seqkern.io.files import lock_folder

HOSTILE = ["<script>alert(1)</script>", "=1+1", "$(x)$ {a} 5%_", "../up"]
OWN_METHOD = """
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer

def nearest_mean(k=1):
    return make_pipeline(FunctionTransformer(lambda X: [x.mean(axis=0) for x in X]), KNeighborsClassifier(k))
"""


def read(text_or_path):
    source = io.StringIO(text_or_path) if isinstance(text_or_path, str) else text_or_path
    return pd.read_csv(source, keep_default_na=False)


@pytest.fixture
def data(tmp_path):
    return write_strokes(tmp_path / "my data", noise=3)


@pytest.fixture
def model(command, data):
    command("train", data, "-m", "gmm", "--set", "n_components=2", "--out", "model")
    return "model"


def test_evaluate_with_variants_a_grid_and_an_estimator_of_ones_own(command, data):
    Path("mine.py").write_text(OWN_METHOD)
    out = Path("out {a} $(x)")
    arguments = ["evaluate", data, "--out", out, "--by", "speaker", "-m", "mine:nearest_mean", "-m", "gmm"]
    arguments += ["-m", "small=gmm", "--grid", "small:n_components=1,2", "--set", "regularisation=1e-2"]
    printed = command(*arguments)
    assert "Speakers: 4" in printed.err
    summary, predictions = read(out / "summary.csv"), read(out / "predictions.csv")
    assert summary["uar"].is_monotonic_decreasing
    assert set(summary["method"]) == {"mine:nearest_mean", "gmm", "small"}
    assert len(read(out / "breakdown.csv")) == 3 * 4

    in_memory = seqkern.evaluate(
        *strokes(noise=3), methods={"gmm": seqkern.make_method("gmm", regularisation=0.01)}
    )
    assert (
        in_memory.predictions["predicted"].tolist()
        == predictions.query("method == 'gmm'")["predicted"].tolist()
    )
    folds = seqkern.load_corpus(str(out / "folds.csv")).table
    assert folds.groupby("fold")["speaker"].nunique().tolist() == [1, 1, 1, 1]

    cache = out / ".seqkern/results/cache/nodes"
    before = {path: path.stat().st_mtime_ns for path in cache.rglob("*.zip")}
    Path("mine.py").write_text(OWN_METHOD.replace("k=1", "k=3"))
    command(*arguments)
    after = {path: path.stat().st_mtime_ns for path in cache.rglob("*.zip")}
    assert len(after.items() - before.items()) == 4, "only the edited method's four folds are computed again"


def test_evaluate_across_corpora_reports_what_they_share(command, data, tmp_path):
    other = write_strokes(tmp_path / "other", counts=(3, 3, 3, 3), noise=3)
    printed = command("evaluate", data, "--test", other, "-m", "chance", "--out", "out")
    for expected in ("unknown labels: c03", "On both sides: s0, s1, s2", "6 sequences are duplicates"):
        assert expected in printed.err
    assert read(Path("out/summary.csv"))["n"].tolist() == [9]
    assert read(Path("out/folds.csv"))["split"].value_counts().to_dict() == {"train": 33, "test": 9}


def test_a_jobs_error_arrives_without_a_traceback(command, data):
    error = command("evaluate", data, "-m", "varying-shift-svm", "--out", "out", fails=True).error
    assert "waveform" in error
    assert "Traceback" not in error
    assert not Path("out/summary.csv").exists()


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["-m", "gmn"], "Did you mean 'gmm'"),
        (["-m", "gmm", "--set", "n_components=-1"], "n_components=-1"),
        (["-m", "gmm", "--set", "colour=red"], "no parameter 'colour'"),
        (["-m", "gmm", "--grid", "n_components"], "with = between"),
        (["-m", "gmm", "--by", "age"], "no column 'age'"),
        (["-m", "gmm", "--protocol", "given"], "needs a `fold` column"),
        (["--config", "absent.yaml"], "absent.yaml"),
    ],
)
def test_bad_options_are_named_before_any_work(command, data, arguments, message):
    assert message in command("evaluate", data, "--out", "out", *arguments, fails=True).error
    assert not Path("out").exists()


def test_no_command_overwrites_a_file_that_it_did_not_make(command, data):
    mine = Path("out/summary.csv")
    mine.parent.mkdir()
    mine.write_text("mine")
    for arguments in (
        ["evaluate", data, "--out", "out"],
        ["train", data, "--out", mine],
        ["inspect", data, "--out", mine],
    ):
        assert str(mine) in command(*arguments, fails=True).error
        assert mine.read_text() == "mine"


def test_results_replace_earlier_ones_unless_they_were_edited(tmp_path):
    result = seqkern.evaluate(*strokes(), methods=["chance"], out=tmp_path)
    result.save(tmp_path)
    (tmp_path / "predictions.csv").write_text("my notes")
    with pytest.raises(seqkern.SeqkernError, match="edited since"):
        result.save(tmp_path)


def test_a_second_run_into_one_folder_is_refused(command, data):
    with lock_folder(Path("out/.seqkern")):
        assert "Another run" in command("evaluate", data, "-m", "chance", "--out", "out", fails=True).error


def test_predict_gives_the_librarys_probabilities_as_csv_and_json(command, data, model, monkeypatch):
    monkeypatch.setattr("seqkern.tasks.clips._BATCH_SEQUENCES", 10)
    rows = read(command("predict", model, "my data/000.npy", data).out)
    X = strokes(noise=3)[0]
    assert list(rows) == ["path", "label", "c00", "c01", "c02"]
    assert rows["path"][0] == "my data/000.npy"
    np.testing.assert_allclose(
        rows.iloc[:, 2:], seqkern.load_model(model).predict_proba([X[0], *X]), atol=1e-5
    )
    assert rows["label"].tolist() == rows.iloc[:, 2:].idxmax(axis=1).tolist()
    as_json = json.loads(command("predict", model, data, "--json").out)
    assert [item["probabilities"]["c01"] for item in as_json] == pytest.approx(rows["c01"][1:].tolist())


def test_predict_names_the_wrong_kind_of_input(command, model, letters):
    np.save("wide.npy", np.random.default_rng(0).normal(size=(9, 5)))
    assert "wide" in command("predict", model, "wide.npy", fails=True).error
    assert "trained on ready-made frames" in command("predict", model, letters, fails=True).error
    assert "not a seqkern model" in command("predict", "wide.npy", "wide.npy", fails=True).error


def test_score_reports_overlap_and_breaks_down(command, data, model):
    printed = command("score", model, data, "--by", "speaker", "--map", "c02=new")
    assert "24 of 24 sequences are duplicates" in printed.err
    assert "Shared with training: s0, s1, s2, s3" in printed.err
    assert "unknown labels: new" in printed.err
    X, y, _ = strokes(noise=3)
    scores = read(printed.out)
    assert scores["accuracy"][0] == pytest.approx(
        100 * seqkern.load_model(model).score(X[:24], y[:24]), abs=0.01
    )
    assert scores["value"].tolist() == ["all", "s0", "s1", "s2", "s3"]


def test_train_leaves_the_test_split_out(command, data):
    sheet = read(data)
    sheet.assign(split=np.where(sheet["speaker"] == "s0", "test", "train")).to_csv(data, index=False)
    command("train", data, "-m", "vq", "--out", "model")
    printed = command("score", "model", data)
    assert read(printed.out)["n"].tolist() == [9]
    assert "duplicates" not in printed.err


def test_methods_from_a_file(command, data):
    Path("methods.yaml").write_text(
        "methods:\n  mine: {method: gmm, grid: {classifier: {n_components: [1, 2]}}}"
    )
    command("train", data, "--config", "methods.yaml", "--out", "model")
    assert seqkern.load_model("model").pipeline_[-1].chosen_.keys() == {"classifier.n_components"}


def test_inspect_writes_a_manifest_that_reads_back(command, data):
    Path("listed.csv").write_text(command("inspect", data, "--where", "speaker=s1").out)
    assert set(seqkern.load_corpus("listed.csv").table["speaker"]) == {"s1"}


def test_methods_lists_and_describes(command):
    assert "string-svm" in command("methods").out
    assert "classifier.decay" in command("methods", "string-svm").out


def test_hostile_labels_stay_text(command, tmp_path):
    data = write_strokes(tmp_path / "data", HOSTILE, counts=[6] * 4, noise=9)
    command("evaluate", data, "-m", "vq", "--by", "label", "--out", "out")
    page = Path("out/report.html").read_text()
    assert "<script" not in page
    assert "&lt;script&gt;" in page
    assert set(read(Path("out/predictions.csv"))["label"]) == {*HOSTILE, "'=1+1"} - {"=1+1"}
    assert set(seqkern.load_corpus("out/folds.csv").table["label"]) == set(HOSTILE)
    command("train", data, "-m", "vq", "--out", "model")
    assert "'=1+1" in read(command("predict", "model", data).out)
    assert {path.name for path in tmp_path.iterdir()} == {"data", "out", "model"}


def test_help_and_planning_import_no_numpy():
    code = "import sys, seqkern.cli.app, seqkern.papers.snakefile; assert 'numpy' not in sys.modules"
    subprocess.run([sys.executable, "-c", code], check=True)
