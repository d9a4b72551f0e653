"""Every command from end to end, with no speakers, with some and with all."""

import io
import shutil
from pathlib import Path

import pandas as pd
import pytest
from toy import write_strokes

# Text that pandas would take for a missing value or a number.
CLASSES = ["None", "NA", "007"]


def read(source):
    return pd.read_csv(source, keep_default_na=False, dtype=dict.fromkeys(["label", "predicted"], str))


@pytest.fixture(params=["none", "some", "all"])
def data(request, tmp_path):
    manifest = write_strokes(tmp_path / "source", CLASSES, noise=2)
    sheet = read(manifest)
    if request.param == "none":
        for path, label in zip(sheet["path"], sheet["label"], strict=True):
            (tmp_path / "classes" / label).mkdir(parents=True, exist_ok=True)
            shutil.copy(manifest.parent / path, tmp_path / "classes" / label)
        return tmp_path / "classes"
    if request.param == "some":
        sheet.loc[::5, "speaker"] = ""
    sheet.to_csv(manifest, index=False)
    return manifest


def test_evaluate(command, data):
    command("evaluate", data, "-m", "vq", "-m", "chance", "--by", "speaker", "--out", "out")
    summary, predictions = read("out/summary.csv"), read("out/predictions.csv")
    assert set(predictions["label"]) == set(CLASSES)
    right = (predictions["label"] == predictions["predicted"]).groupby(predictions["method"]).mean()
    assert summary["accuracy"].tolist() == pytest.approx((100 * right[summary["method"]]).tolist(), abs=0.01)
    assert summary["difference"][1] == pytest.approx(summary["uar"][1] - summary["uar"][0], abs=0.011)
    assert "nan" not in Path("out/breakdown.csv").read_text()


def test_inspect_train_predict_and_score(command, data):
    assert set(read(io.StringIO(command("inspect", data).out))["label"]) == set(CLASSES)
    command("train", data, "-m", "vq", "--out", "model")
    predicted = read(io.StringIO(command("predict", "model", data).out))
    assert list(predicted)[2:] == sorted(CLASSES)
    assert set(predicted["label"]) == set(CLASSES)
    scores = read(io.StringIO(command("score", "model", data, "--by", "speaker").out))
    assert scores["n"][0] == scores["n"][1:].sum() == 36


@pytest.mark.parametrize(
    ("column", "options", "unit", "units"),
    [
        ("subject_id", [], "subject", "subjects"),
        ("Site", ["--speaker-column", "Site"], "site", "sites"),
        ("person", [], "person", "people"),
    ],
)
def test_the_output_calls_groups_what_the_data_does(command, column, options, unit, units):
    sheet = write_strokes(Path("data"))
    pd.read_csv(sheet).rename(columns={"speaker": column}).to_csv(sheet, index=False)
    printed = [
        command("evaluate", sheet, *options, "-m", "vq", "--out", "out"),
        command("train", sheet, *options, "-m", "vq", "--out", "model"),
        command("score", "model", sheet, *options),
        command("inspect", "model"),
    ]
    text = " ".join(each.out + each.err for each in printed)
    for words in (
        f"{units.capitalize()}: 4",
        f"4 folds by {unit}",
        f"new {units} like",
        f"inner folds by {unit}",
        f"of 4 {units}",
    ):
        assert words in " ".join(text.split())
    assert "speaker" not in text.lower()
    assert f"intervals are over {units}" in Path("out/report.html").read_text()
