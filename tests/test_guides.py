"""Each guide, followed from an empty folder. The one to the papers is in workflow/test_demo_run.py."""

import re
from pathlib import Path

import pytest
from toy import ROOT
from transcripts import follow, run_command, shape

GUIDES = [page for page in sorted(ROOT.glob("docs/guides/*.md")) if page.stem != "papers"]
REMEDY = "If the change is meant, run `python scripts/renew_outputs.py`, and read the text around it again."


@pytest.fixture(autouse=True)
def empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.mark.parametrize("page", GUIDES, ids=lambda page: page.stem)
def test_a_guide_shows_what_its_commands_print(page):
    steps, _ = follow(page.read_text(encoding="utf-8"), run_command)
    assert steps
    for step in steps:
        assert shape(step.shown) == shape(step.printed), f"{step.command}\n{REMEDY}"


def test_the_command_reference_has_every_command_and_option():
    from typer.main import get_command

    from seqkern.cli.app import app

    steps, _ = follow((ROOT / "docs/commands.md").read_text(encoding="utf-8"), run_command)
    assert {step.command.split()[1] for step in steps} == {"--help", *get_command(app).commands}
    for step in steps:
        # The layout of the help differs between Typer's releases.
        shown, printed = (set(re.findall(r"(?<=\s)--\w[\w-]*\w(?=  | \S)", text)) for text in step[1:])
        assert shown == printed, f"{step.command}\n{REMEDY}"


def test_a_shape_has_the_words_and_not_the_numbers():
    assert shape("auto   9.5 (-1.0–1,200)  < 0.001") == shape("auto 100 (3e-05–7)\n0.25")
    assert shape("a.wav,B,0.99,0.01") != shape("a.wav,D,0.99,0.01")
    assert shape("a.wav,B,0.99,0.01") != shape("a.wav,B,0.99")


def test_following_a_page_saves_its_files_and_renews_its_outputs():
    page = "```python\n# hi.py\nprint('new')\n```\n\n```console\n$ python \\\n    hi.py\nold\n```\n"
    [step], renewed = follow(page, run_command)
    assert Path("hi.py").exists()
    assert (step.shown, step.printed) == ("old\n", "new\n")
    assert renewed == page.replace("old", "new")


def test_a_command_that_fails_stops_the_page():
    with pytest.raises(RuntimeError, match="missing"):
        follow("```console\n$ seqkern inspect missing\n```\n", run_command)
