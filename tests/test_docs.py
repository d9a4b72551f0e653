"""The docs' examples, run as they are written."""

import re
import shlex
from pathlib import Path

import pandas as pd
import pytest
import yaml
from snakemake.utils import update_config
from toy import ROOT

import seqkern
from seqkern.methods.steps import declared_chain
from seqkern.papers.config import Config
from seqkern.papers.experiments import paper_studies

PAGES = [ROOT / "README.md", ROOT / "CHANGELOG.md", *sorted(ROOT.glob("docs/**/*.md"))]
RENAMED = {"docs/your-data.md": "docs/evaluating.md"}


@pytest.fixture(params=["docs", "tests/fixtures/docs-0.1.0"])
def blocks(request):
    """Gives a page's examples in one language: today's, and those of the last release."""

    def find(page, language):
        path = f"{request.param}/{page}"
        text = (ROOT / RENAMED.get(path, path)).read_text(encoding="utf-8")
        return re.findall(rf"^```{language}\n(.*?)^```", text, re.S | re.M)

    return find


def test_the_tutorial(command, letters, blocks):
    Path("methods.yaml").write_text(*blocks("your-data.md", "yaml"))
    Path("mine.py").write_text(*blocks("your-data.md", "python"))
    compared = []
    for line in "".join(blocks("your-data.md", "sh")).splitlines():
        # Tests download nothing and should be quick, so a few synthetic letters stand in for each corpus.
        words = (letters if word in ("fsdd", "demo-letters") else word for word in shlex.split(line))
        _, name, *arguments = words
        printed = command(name, *arguments)
        if name == "evaluate":
            compared.append(set(pd.read_csv("comparison/summary.csv")["method"]))
        if name == "predict":
            assert len(printed.out.splitlines()) == 1 + 72
    *first_run, variants, from_file, own = compared
    assert first_run in ([], [{"auto", "gmm", "mean-svm", "chance"}]), "today that run is in a guide"
    assert (variants, from_file, own) == ({"gmm", "small"}, {"small", "searched"}, {"mine:trees", "gmm"})


def test_the_python_page(tmp_path, monkeypatch, blocks):
    monkeypatch.setattr("seqkern.core.registry._registered", {})
    monkeypatch.chdir(tmp_path)
    names = {"__name__": "__main__"}
    exec("\n".join(blocks("python.md", "python") + blocks("auto.md", "python")), names)
    assert names["result"].summary.set_index("method")["uar"]["auto"] >= 90
    assert Path("strokes/report.html").exists()


@pytest.mark.parametrize("index", range(2))
def test_the_configuration_examples(blocks, index):
    example = blocks("configuration.md", "yaml")[index]
    values = yaml.safe_load((ROOT / "config.yaml").read_text())
    before = paper_studies(Config(**values))
    update_config(values, yaml.safe_load(example))
    changed = [
        e for name, study in paper_studies(Config(**values)).items() for e in study if e not in before[name]
    ]
    assert changed
    for experiment in changed:
        declared_chain(experiment.method)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    targets = re.findall(r"\]\((?!https?:)([^)#]+)", page.read_text(encoding="utf-8"))
    assert [target for target in targets if not (page.parent / target).exists()] == []


def test_the_api_reference_lists_every_public_name():
    listed = re.findall(r"^   (\w+)$", (ROOT / "docs/sphinx/api.rst").read_text(encoding="utf-8"), re.M)
    assert sorted(listed) == seqkern.__all__
