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


@pytest.mark.parametrize("name", COMMANDS)
def test_an_option_that_takes_one_value_is_refused_when_given_twice(command, name):
    options = [each for each in COMMANDS[name].params if each.param_type_name == "option"]
    for option in (each for each in options if not (each.multiple or each.is_flag)):
        error = command(name, option.opts[0], "1", f"{option.opts[-1]}=2", fails=True).error
        assert error.endswith(f"{option.opts[-1]} takes one value, and is given 2 times.")
    assert "takes one value" not in command(name, "--help", "--help").out


def test_one_name_is_not_given_two_values(command):
    error = command("inspect", "demo-letters", "--map", "B=C", "--map", "B=D", fails=True).error
    assert error == "error: --map gives B two values, C and D. Keep one."
