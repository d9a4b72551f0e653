"""The whole DAG on the demo corpora, once; then what Snakemake reruns after each kind of change."""

import os
import re
import shutil
import subprocess
import sys
from importlib.util import find_spec
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import soundfile
import yaml
from toy import ROOT
from transcripts import follow, run_command, shape

from seqkern.datasets.demo import write_letters
from seqkern.io.files import lock_folder

TWO_FOLDS = {"kind": "speaker-folds", "n_folds": 2}
SMALL = {
    "corpora": "demo",
    "repeats": 1,
    "protocols": dict.fromkeys(["speaker-folds", "speaker-out", "sentence-folds"], TWO_FOLDS),
}
LEARNING = {"extract_features", "learn_codebooks", "quantise_frames", "embed_sequences", "train_classifiers"}


def snakemake(folder, *arguments, fails=False, config=SMALL, details=True):
    """Gives Snakemake's output. A `src` folder in `folder` stands in for the installed package."""
    (folder / "test.yaml").write_text(yaml.safe_dump(config))
    finished = subprocess.run(
        [
            sys.executable,
            "-m",
            "snakemake",
            *arguments,
            *["--printshellcmds"] * details,
            "-s",
            ROOT / "Snakefile",
            "--configfile",
            "test.yaml",
        ],
        cwd=folder,
        env=os.environ | {"PYTHONPATH": os.pathsep.join([str(folder / "src"), str(ROOT / "src")])},
        capture_output=True,
        text=True,
    )
    assert bool(finished.returncode) == fails, finished.stderr[-5000:]
    return finished.stdout + finished.stderr


def jobs(output):
    """Each job as `rule` or `rule name`, without its key."""
    found = re.findall(
        r"^(?:local)?rule ([\w-]+):\n(?:    (?!wildcards).*\n)*(?:    wildcards: job=(\S+))?", output, re.M
    )
    return {f"{rule} {re.sub(r'[.][0-9a-f]{16}$', '', name)}".strip() for rule, name in found}


def learning(output):
    return {job for job in jobs(output) if job.split()[0] in LEARNING}


@pytest.fixture(scope="module")
def finished(tmp_path_factory):
    folder = tmp_path_factory.mktemp("a project")
    (folder / "printed").write_text(snakemake(folder, "reproduce-all", details=False))
    return folder


@pytest.fixture
def project(finished, tmp_path):
    """A copy of the finished run, without Snakemake's own records."""
    shutil.copytree(finished / "results", tmp_path / "results", copy_function=os.link)
    return tmp_path


def edit_source(project, module):
    shutil.copytree(ROOT / "src", project / "src", ignore=shutil.ignore_patterns("__pycache__"))
    (project / "workflow").symlink_to(ROOT / "workflow")
    with (project / "src/seqkern" / module).open("a") as source:
        source.write("# edited\n")


def test_all_47_figures_stand_beside_the_published_ones(finished):
    tables = [pd.read_csv(finished / f"results/demo/tables/table{number}.csv") for number in range(1, 9)]
    assert [len(table) for table in tables] == [6, 6, 4, 6, 3, 12, 4, 6]
    for table in tables:
        assert table.notna().all(axis=None)
        assert table["accuracy"].between(table["ci_low"], table["ci_high"]).all()
        assert table["corpus"].str.startswith("Synthetic").all()
    assert tables[5]["dimension"].tolist() == [size * n for size in (78, 819) for n in range(1, 7)]
    assert tables[6]["dimension"].tolist() == [1638, 3276, 4914, 6552]
    assert tables[1]["accuracy"][[0, 2, 4]].tolist() == tables[0]["accuracy"][[0, 1, 5]].tolist()


def test_a_tables_figure_is_the_mean_of_its_kept_predictions(finished):
    predictions = pd.read_csv(finished / "results/demo/predictions/table4.csv")
    rows = predictions.query("experiment == 'table4/compaction' and column == 'main'")
    printed = pd.read_csv(finished / "results/demo/tables/table4.csv")["accuracy"][0]
    assert printed == pytest.approx(100 * (rows["label"] == rows["predicted"]).mean(), abs=0.01)


def test_every_claim_gets_a_verdict(finished):
    claims = yaml.safe_load((ROOT / "config.yaml").read_text())["claims"]
    verdicts = pd.read_csv(finished / "results/demo/tables/claims.csv")
    assert set(verdicts["id"]) == {name for paper in claims.values() for name in paper}


def test_a_verdict_depends_on_the_reading_just_where_one_changes_it(finished):
    verdicts = pd.read_csv(finished / "results/demo/tables/claims.csv")
    fair = verdicts[(verdicts["column"] == "main") | verdicts["reading"].notna()]
    main = verdicts[verdicts["column"] == "main"].set_index("id")["verdict"]
    assert (main == "depends on the reading").to_dict() == (
        fair.groupby("id")["outcome"].nunique() > 1
    ).to_dict()
    assert set(fair["column"]) == {"main", "new-speakers", "normalised", "harder-clusters"}
    assert {"holds", "does not hold"}.isdisjoint(verdicts["outcome"]), "these are not the papers' corpora"


def test_only_a_reading_that_says_so_leaks(finished):
    lines = pd.read_csv(finished / "results/demo/tables/sensitivity.csv").query("reading == 'own-symbols'")
    assert lines["leaks"].all()
    assert (lines["score"] > 97).all()
    assert (lines["main"] < 95).all()
    assert "a deliberate leak" in (finished / "results/demo/tables/sensitivity.md").read_text()


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="needs LaTeX on PATH")
def test_every_table_compiles_within_the_margins(finished, tmp_path):
    tables = "".join(path.read_text() for path in sorted(finished.glob("results/demo/tables/*.tex")))
    start = r"\documentclass{article}\usepackage{array,booktabs,longtable}\begin{document}"
    (tmp_path / "all.tex").write_text(start + tables + r"\end{document}")
    log = subprocess.check_output(["pdflatex", "-interaction=nonstopmode", "all"], cwd=tmp_path, text=True)
    assert all(float(points) < 3 for points in re.findall(r"Overfull .hbox .([\d.]+)pt", log))


def test_a_users_corpus_without_speakers_takes_random_folds(tmp_path):
    rng = np.random.default_rng(0)
    for number in range(24):
        folder = tmp_path / "my calls.v2" / ("low", "high")[number % 2]
        folder.mkdir(parents=True, exist_ok=True)
        tone = np.sin(np.arange(4000) * (0.2 + 0.5 * (number % 2))) + rng.normal(0, 0.2, 4000)
        soundfile.write(folder / f"{number}.wav", tone / 3, 8000)
    snakemake(tmp_path, "table7", config={"emotions": "my calls.v2", "repeats": 2})
    table = pd.read_csv(tmp_path / "results/papers/tables/table7.csv")
    assert set(table["beside_protocol"]) == {"5 random folds"}
    assert table["corpus"].str.contains("my calls").all()
    assert table["accuracy"][0] > 90


@pytest.mark.skipif(not shutil.which("chromium"), reason="needs Chromium on PATH")
@pytest.mark.parametrize("width", [1400, 380])
def test_the_report_opens_offline_in_a_browser(finished, tmp_path, width):
    from playwright.sync_api import sync_playwright

    alone = Path(shutil.copy(finished / "results/demo/report.html", tmp_path)).as_uri()
    requests = []
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        page = browser.new_page(viewport={"width": width, "height": 900}, offline=True)
        page.on("request", lambda request: requests.append(request.url))
        page.goto(alone)
        widths = page.evaluate("[...document.images].map(image => image.naturalWidth)")
        assert page.evaluate("document.documentElement.scrollWidth") <= width
        assert page.inner_text("h2") == "Findings"
        assert "synthetic" in page.inner_text(".caution")
    assert len(widths) == len(list(finished.glob("results/demo/figures/*.png")))
    assert min(widths) > 0
    assert [url for url in requests if not url.startswith("data:")] == [alone]


def test_the_guide_to_the_papers(project, monkeypatch):
    monkeypatch.chdir(project)
    Path("small.yaml").write_text(yaml.safe_dump(SMALL))

    def on_the_small_demo(command):
        return run_command(command + " --configfile small.yaml" * command.startswith("seqkern reproduce"))

    (run, table), _ = follow((ROOT / "docs/guides/papers.md").read_text(encoding="utf-8"), on_the_small_demo)
    assert "Nothing to be done" in run.printed, "the guide's command should ask for the run that was made"
    # The small demo has other protocols, and so other headings in its headline table.
    ending = shape("".join(run.shown.splitlines()[-1:]))
    assert set(ending) <= set(shape(run.printed))
    assert shape(table.shown) == shape(table.printed)


def test_a_second_run_does_nothing(project):
    printed = snakemake(project, details=False)
    assert "Nothing to be done" in printed
    assert "The headline table" in printed


def test_a_run_prints_its_stages_the_headline_and_where_the_report_is(finished):
    printed = (finished / "printed").read_text()
    assert len(printed.splitlines()) < 40
    best = pd.read_csv(finished / "results/demo/tables/headline.csv")["uar"].max()
    for text in ["train classifiers", f"{best:.1f} (", "speech is synthetic", "results/demo/report.html"]:
        assert text in printed
    assert "89.49" not in printed, "the paper's figure is for real speech"


def states(folder):
    return {path: path.stat().st_mtime_ns for path in folder.rglob("*")}


def test_a_dry_run_writes_no_results(project, tmp_path_factory):
    empty, before = tmp_path_factory.mktemp("empty"), states(project / "results")
    assert "write_report" in jobs(snakemake(empty, "-n"))
    assert not (empty / "results").exists()
    assert learning(snakemake(project, "-n", config=SMALL | {"seed": 1}))
    assert states(project / "results") == before


@pytest.mark.parametrize(
    ("stage", "rule"),
    [("features", "extract_features"), ("quantise", "quantise_frames"), ("train", "train_classifiers")],
)
def test_deleting_a_stages_files_reruns_its_rule(project, stage, rule):
    shutil.rmtree(project / "results/cache" / stage)
    rules = {job.split()[0] for job in learning(snakemake(project, "-n"))}
    assert rule in rules
    assert ("extract_features" in rules) == (stage == "features")
    assert ("learn_codebooks" in rules) == (stage == "features")


def test_one_deleted_file_is_made_again_by_its_own_rule(project):
    lost = next(project.glob("results/cache/embed/*embeddings-score_vectors*/*.zip"))
    lost.unlink()
    assert learning(snakemake(project, "table5")) == {
        "embed_sequences demo-emotions.embeddings-score_vectors",
        "train_classifiers demo-emotions.classifiers-score_svm",
    }
    assert lost.exists()


def test_several_jobs_a_stage_give_the_same_predictions(finished, tmp_path):
    ran = snakemake(tmp_path, "table7", config=SMALL | {"fold_jobs": 2, "feature_jobs": 2})
    assert ran.count("rule train_classifiers:") == 2
    predictions = "results/demo/predictions/table7.csv"
    assert (tmp_path / predictions).read_bytes() == (finished / predictions).read_bytes()
    assert [len(list(job.glob("*fold-0.zip"))) > 0 for job in tmp_path.glob("results/cache/train/*")].count(
        True
    ) == 1


def test_the_figure_of_the_workflow_is_snakemakes(finished):
    edges = set(pd.read_csv(finished / "results/demo/figures/dag.csv").itertuples(index=False, name=None))
    assert {("learn_codebooks", "quantise_frames"), ("train_classifiers", "evaluate_study")} <= edges


def test_another_run_name_shares_every_cached_stage(project):
    planned = snakemake(project, "-n", config=SMALL | {"run": "second"})
    assert "write_report" in jobs(planned)
    assert not learning(planned)


def test_changing_the_decay_reruns_only_what_uses_it(project):
    config = SMALL | {"paper_settings": {"string_kernel": {"classifier": {"decay": 0.9}}}}
    table = project / "results/demo/tables/table2.csv"
    before = pd.read_csv(table)["accuracy"]
    assert jobs(snakemake(project, "tables", config=config)) == {
        "train_classifiers demo-letters.classifiers-string_svm",
        "evaluate_study table2",
        "write_table table2",
        "tables",
    }
    changed = pd.read_csv(table)["accuracy"] != before
    assert changed[1::2].any()
    assert not changed[::2].any()
    assert "headline" not in snakemake(project, "table2", details=False)
    assert pd.read_csv(table)["accuracy"].equals(before), "going back is not served the newer result"


def test_editing_the_hmm_source_reruns_hmms_and_not_features(project):
    edit_source(project, "hmm/recursions.py")
    assert learning(snakemake(project, "-n")) == {
        f"train_classifiers {corpus}.classifiers-hmm" for corpus in ("demo-letters", "demo-letters-leaking")
    }


def test_a_change_of_style_retrains_nothing(project):
    edit_source(project, "report/style.py")
    assert jobs(snakemake(project, "figures", "-n")) == {"draw_results", "draw_illustrations", "figures"}


@pytest.mark.parametrize(
    ("target", "last"),
    [("features", "extract_features"), ("codebooks", "learn_codebooks"), ("table6", "write_table")],
)
def test_a_stage_or_table_can_be_asked_for_alone(tmp_path, target, last):
    rules = {job.split()[0] for job in jobs(snakemake(tmp_path, target, "-n"))}
    assert last in rules
    assert rules.isdisjoint({"quantise_frames", "write_report"})


def test_a_table_does_not_wait_for_the_sweeps(tmp_path):
    assert not [job for job in jobs(snakemake(tmp_path, "table6", "-n")) if "supervectors" in job]


def test_the_leaderboard_joins_the_report(project):
    board = {"corpus": "demo-letters", "protocol": "speaker-folds", "methods": ["chance", "vq"]}
    boards = yaml.safe_load((ROOT / "config.yaml").read_text())["leaderboard"]
    config = SMALL | {"leaderboard": dict.fromkeys(boards, board | {"title": "My board"})}
    snakemake(project, "results/demo/tables/leaderboard.md", config=config)
    rows = pd.read_csv(project / "results/demo/tables/leaderboard.csv")
    assert rows.groupby("method")["score"].mean().idxmax() == "vq"
    assert jobs(snakemake(project, config=config)) == {"write_report", "reproduce-all"}
    assert "My board" in (project / "results/demo/report.html").read_text()


@pytest.mark.skipif(not find_spec("pocketsphinx"), reason="needs PocketSphinx")
def test_isolet_replaces_an4_and_a_replaced_recording_is_read_again(tmp_path):
    write_letters(tmp_path / "my isolet", count=90)
    config = {"isolet": "my isolet", "fold_jobs": 1, "feature_jobs": 2}
    snakemake(tmp_path, "results/papers/scores/further.csv", config=config)
    scores = pd.read_csv(tmp_path / "results/papers/scores/further.csv")
    assert set(zip(scores["corpus"], scores["protocol"], scores["n"], strict=True)) == {
        ("ISOLET E-set (synthetic)", "given split", 18)
    }
    recording = next((tmp_path / "my isolet").rglob("*.wav"))
    times = recording.stat()
    samples, rate = soundfile.read(recording)
    soundfile.write(recording, samples[::-1], rate)
    os.utime(recording, ns=(times.st_atime_ns, times.st_mtime_ns))
    planned = jobs(snakemake(tmp_path, "results/papers/scores/further.csv", "-n", config=config))
    assert {"extract_features isolet-eset.features-front_end", "evaluate_study further"} <= planned


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"repeat": 3}, "repeat: there is no such key"),
        ({"engine": "fast"}, "engine: Input should be 'native' or 'pomegranate'"),
        ({"run": "../up"}, "run: String should match"),
        ({"run": "reference"}, "is taken"),
        ({"paper_settings": {"string_kernel": {"classifier": {"decai": 1}}}}, "Did you mean 'decay'"),
        ({"paper_settings": {"string_kernel": {"classifier": {"decay": 2}}}}, "decay=2"),
        ({"tables": {"table1": {"rows": {"input": {"method": "dhm"}}}}}, "tables.table1.rows.input"),
    ],
)
def test_a_bad_config_is_named_before_any_work(tmp_path, change, message):
    output = snakemake(tmp_path, config=SMALL | change, fails=True)
    assert message in output
    assert "Traceback" not in output
    assert not jobs(output)


def test_a_second_run_at_the_same_time_is_refused(tmp_path):
    with lock_folder(tmp_path / "results"):
        assert "Another run" in snakemake(tmp_path, fails=True)


def test_a_folder_of_the_users_own_is_left_alone(tmp_path):
    (tmp_path / "results/demo").mkdir(parents=True)
    (tmp_path / "results/demo/report.html").write_text("mine")
    assert "didn't make" in snakemake(tmp_path, fails=True)
