import shutil

import numpy as np
import pandas as pd
import pytest
from toy import strokes

import seqkern
from seqkern import SeqkernError


def test_explaining_finds_the_column_that_matters():
    rng, y = np.random.default_rng(0), np.arange(48) % 2
    X = [
        pd.DataFrame(rng.normal(size=(20, 3)) + np.array([0, 2 * label, 0]), columns=["a", "b", "c"])
        for label in y
    ]
    result = seqkern.evaluate(X, y, np.arange(48) // 4, methods="vq", explain=True)
    scores = result.feature_importance.set_index("features")["uar"]
    assert scores["b"] < 70 < 95 < scores[["a", "c"]].min()
    assert result.learning_curves["uar"].iloc[-1] == result.summary["uar"][0]
    assert result.learning_curves["size"].is_monotonic_increasing


def test_a_wrong_label_heads_the_list_and_chance_has_no_vote():
    X, y, speakers = strokes()
    y[5] = "c02"
    result = seqkern.evaluate(X, y, speakers, methods=["vq", "mean-svm", "chance"])
    row = result.html().partition("Labels to check")[2].partition("<tbody>")[2].partition("</tr>")[0]
    assert ">05<" in row
    assert ">2 of 2<" in row


def test_a_users_files_among_the_figures_are_kept(tmp_path):
    result = seqkern.evaluate(*strokes(), methods="vq", out=tmp_path)
    shutil.copy(tmp_path / "figures/ranking.svg", tmp_path / "figures/mine.svg")
    seqkern.evaluate(*strokes(), methods="chance", out=tmp_path)
    assert sorted(path.name for path in tmp_path.glob("figures/*")) == [
        "mine.svg",
        "ranking.pdf",
        "ranking.svg",
    ]
    (tmp_path / "tables/ranking.md").write_text("edited")
    with pytest.raises(SeqkernError, match="edited"):
        result.save(tmp_path)


@pytest.mark.skipif(not shutil.which("chromium"), reason="needs Chromium on PATH")
@pytest.mark.parametrize("asked", [["--map", "B=<b>", "--where", "label=<b>,D"], ["--regress", "take"]])
def test_a_report_fits_a_phone_and_plays_recordings_without_holding_them(command, letters, tmp_path, asked):
    from playwright.sync_api import sync_playwright

    shutil.copytree(letters.parent, tmp_path / "my #1 letters")
    table = pd.read_csv(letters).assign(take=np.random.default_rng(0).normal(size=72).round(2))
    table.assign(label=np.resize(["B", "D"], 72)).to_csv(tmp_path / "my #1 letters/list.csv", index=False)
    command("evaluate", "my #1 letters/list.csv", *asked, "-m", "mean-svm", "--seed", "7", "--out", "out")
    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=shutil.which("chromium")).new_page(
            viewport={"width": 380, "height": 800}
        )
        page.goto((tmp_path / "out/report.html").as_uri())
        assert page.evaluate("document.documentElement.scrollWidth") <= 380
        assert page.locator("b").count() == 0
        assert "seqkern evaluate 'my #1 letters/list.csv'" in page.inner_text("body")
        load = """a => new Promise((done, fail) => {
            a.onloadedmetadata = () => done(a.duration); a.onerror = fail; a.preload = 'auto'; a.load()
        })"""
        assert page.locator("audio").first.evaluate(load) > 0.1
    assert "data:audio" not in (tmp_path / "out/report.html").read_text()


def test_a_result_shows_itself_in_a_notebook():
    assert seqkern.evaluate(*strokes(), methods="vq")._repr_html_().startswith('<iframe srcdoc="&lt;!doctype')
