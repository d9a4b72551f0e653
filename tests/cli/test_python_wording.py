"""Messages name flags to the command's user, and parameters to Python's."""

import ast
import inspect
import json
import pickle
import re
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from typer.main import get_command

import seqkern
from seqkern import SeqkernError
from seqkern.cli.app import app
from seqkern.core.errors import blaming
from seqkern.core.flags import python_wording
from seqkern.core.messages import for_caller, naming_flags, say_notes
from seqkern.corpus.options import DataOptions

# Python gives tables in place of JSON, and imports a plugin itself.
COMMAND_ONLY = {"--json", "--plugin"}
FLAGS = [
    (name, flag)
    for name, command in get_command(app).commands.items()
    for option in command.params
    for flag in option.opts
    if flag.startswith("-") and flag not in COMMAND_ONLY and (name, flag) != ("inspect", "--out")
]


def parameters_of(command):
    function = seqkern.load_corpus if command == "inspect" else getattr(seqkern, command)
    names = {*inspect.signature(function).parameters, *DataOptions.model_fields}
    if command == "evaluate":
        names |= {f"test_{name}" for name in DataOptions.model_fields}
    # One flag stands for train's one method and for evaluate's several.
    return names | {"method", "methods"} if names & {"method", "methods"} else names


def test_every_flag_has_a_wording_whose_parameter_exists():
    lacking = [
        (command, flag)
        for command, flag in FLAGS
        if (python_wording(flag) or "").partition("=")[0] not in parameters_of(command)
    ]
    assert len(FLAGS) > 150
    assert lacking == []


def test_no_message_in_the_source_keeps_a_flag():
    known, left = {flag for _, flag in FLAGS}, []
    for file in Path(seqkern.__file__).parent.rglob("*.py"):
        if file.parent.name in ("cli", "workflow", "papers") or file.name == "flags.py":
            continue
        nodes = list(ast.walk(ast.parse(file.read_text(encoding="utf-8"))))
        docstrings = {node.value for node in nodes if isinstance(node, ast.Expr)}
        for node in nodes:
            if isinstance(node, ast.Constant) and isinstance(node.value, str) and node not in docstrings:
                left += known.intersection(re.findall(r"(?<![\w-])--[a-z-]+", for_caller(node.value)))
    assert left == []


@pytest.mark.parametrize(
    ("written", "read"),
    [
        ("Name it with --label-column, or --pattern.", "Name it with label_column=, or pattern=."),
        ("--adapt speaker may do better.", 'adapt="speaker" may do better.'),
        ("--adapt works with classes only.", "adapt= works with classes only."),
        ("Rename them with --map OLD=NEW.", "Rename them with relabel=."),
        ("Try --map a=b --map c=d.", 'Try relabel={"a": "b", "c": "d"}.'),
        ("Try --set C=3 or --folds 3.", 'Try settings={"C": 3} or n_folds=3.'),
        ("--set: there is none. Use --accuracy.", 'settings: there is none. Use metric="accuracy".'),
        ("Pass --skip-unusable too.", "Pass skip_unusable=True too."),
        ("Pass --pattern instead.", "Pass pattern= instead."),
        ("Compare with -m NAME=METHOD.", "Compare with methods=."),
        ("such as --test-pattern '', or --test-map.", 'such as test_pattern="", or test_relabel=.'),
        ("with --start-column a --end-column b, or", 'with start_column="a", end_column="b", or'),
        ("pass --ignore-column 'a b' --ignore-column ID.", 'pass ignore_column=["a b", "ID"].'),
        ("with --start-column a --end-column NAME, or", 'with start_column="a", end_column=..., or'),
        ("with --decimal ',' or --decimal '.'.", 'with decimal="," or decimal=".".'),
        ("--where label!=a,b keeps 2 of 3.", 'where="label!=a,b" keeps 2 of 3.'),
        ("--where 'label=a --per b' keeps 2.", 'where="label=a --per b" keeps 2.'),
        ("--join facts.csv: it has times.", 'join="facts.csv": it has times.'),
        ("Import it first (--plugin MODULE).", "Import it first."),
    ],
)
def test_a_flag_reads_as_its_parameter_however_often_it_is_reworded(written, read):
    assert for_caller(written) == read
    assert for_caller(read) == read


@pytest.mark.parametrize(
    "text",
    [
        "a --where b.wav: missing.",
        "calls/--per/1.wav and x--per and --per.wav and --per_2",
        "There is no class '--per'. Choose from: a, --per, b.",
        "Classes: 2\n  --per (1,200), b (4)",
        "Run pip with --upgrade, or read `seqkern --help`.",
    ],
)
def test_the_users_own_text_is_left_alone(text):
    assert for_caller(text) == text


def test_errors_and_notes_are_reworded_in_any_thread(caplog):
    def said():
        with pytest.raises(SeqkernError) as refusal, blaming("--join a.csv"):
            raise SeqkernError("use --ignore-column.")
        say_notes(["Pass --transpose."])
        return str(pickle.loads(pickle.dumps(refusal.value))), caplog.messages[-1]

    with ThreadPoolExecutor(1) as pool:
        with naming_flags():
            assert pool.submit(said).result() == (
                "--join a.csv: use --ignore-column.",
                "Note: Pass --transpose.",
            )
        assert pool.submit(said).result() == (
            'join="a.csv": use ignore_column=.',
            "Note: Pass transpose=True.",
        )


def test_python_has_its_wording_back_after_a_command(command):
    Path("list.csv").write_text("clip,mood\na,x\n")
    assert "or --path-column to say" in command("inspect", "list.csv", fails=True).error
    with pytest.raises(SeqkernError, match="or path_column= to say"):
        seqkern.load_corpus("list.csv")


def test_a_job_of_the_workflow_names_flags(tmp_path):
    (tmp_path / "list.csv").write_text("clip,mood\na,x\n")
    spec = {"function": "seqkern.workflow.stages:prepare_corpus", "data": "list.csv", "isolet": None}
    (tmp_path / "spec.json").write_text(json.dumps(spec))
    job = [sys.executable, "-m", "seqkern.workflow", "spec.json", "--listing", "listing"]
    ended = subprocess.run(job, cwd=tmp_path, capture_output=True, text=True, check=False)
    assert "or --path-column to say" in ended.stderr
