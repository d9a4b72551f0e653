import re

import pytest
from typer.main import get_command

from seqkern.cli.app import app

COMMANDS = get_command(app).commands


@pytest.mark.parametrize("columns", [80, 120])
@pytest.mark.parametrize("name", COMMANDS)
def test_help_fits_and_shows_no_types(command, monkeypatch, name, columns):
    monkeypatch.setenv("COLUMNS", str(columns))
    shown = command(name, "--help").out
    assert max(map(len, shown.splitlines())) <= columns
    assert not re.search(r"<\w|\{[A-Z]|None", shown)


def test_each_option_is_described_by_its_command_or_by_inspect(command):
    for name, each in COMMANDS.items():
        shown = command(name, "--help").out
        shown += command("inspect", "--help").out * ("seqkern inspect --help" in shown)
        flags = [flag for option in each.params for flag in option.opts if re.match("--(?!test-)", flag)]
        assert [flag for flag in flags if not re.search(rf"^  (\S+, )?{flag}\b", shown, re.M)] == []


def test_options_are_grouped_and_summaries_whole(command):
    shown = command("evaluate", "--help").out
    assert " evaluate DATA... --out DIR [OPTIONS]\n" in shown
    assert re.search(r"\nFolds:\n  --protocol NAME ", shown)
    assert "...\n" not in command("--help").out.partition("Commands:")[2]
