"""Every option of every command, for every task, changes the result or is refused by name.

tests/corpus/test_reading_options.py does the same for the reading options on every other kind of data.
"""

import re
import shutil
import sys
from functools import cache
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from typer.main import get_command

import seqkern
from seqkern.cli.app import app, main
from seqkern.core.threads import thread_count

TASKS = {"classes": "", "numbers": "--regress depth", "events": "--events"}
COMMANDS = {
    "evaluate": "evaluate {data} {task} -m mean-svm --out out",
    "train": "train {data} {task} -m mean-svm --out out/model",
    "score": "score ../{name}.seqkern {data}",
    "predict": "predict ../{name}.seqkern {data}",
    "embed": "embed ../{name}.seqkern {data} --out out/vectors.csv",
    "detect": "detect ../{name}.seqkern {data}",
    "inspect": "inspect {data}",
}
# Each option's value. After a bar come the further options that it shows under, which both runs are given.
READING = {
    "--pattern": "{kind}_* | --where kind=a",
    "--label-column": "second_opinion",
    "--speaker-column": "room | --where speaker=r0,r1,r2",
    "--path-column": "twin",
    "--start-column": "early",
    "--end-column": "late",
    "--time-unit": "ms",
    "--id-column": "y",
    "--ignore-column": "y",
    "--keep-column": "time",
    "--join": "../wards.csv | --where ward=east",
    "--audio-root": "../twins",
    "--map": "ill=well --map well=ill",
    "--where": "speaker!=s0",
    "--decimal": ",",
    "--transpose": "",
    "--keep-silent": "",
    "--skip-unusable": "",
    "--folders-are-classes": "",
}
CASES = READING | {
    "--method": "split-average-svm",
    "--set": "n_segments=2",
    "--grid": "n_segments=2,3",
    "--config": "../methods.yaml",
    "--accuracy": "",
    "--protocol": "random",
    "--folds": "2",
    "--test": "{other}",
    "--by": "room",
    "--adapt": "take",
    "--regress": "width",
    "--per": "speaker",
    "--positive": "well",
    "--sensitivity": "0.99 | --positive ill",
    "--reject": "0.5",
    "--explain": "",
    "--events": "",
    "--tolerance": "0.5",
    "--frame-rate": "0.5",
    "--sample-rate": "2",
    "--seed": "1",
    "--cores": "2",
    "--profile": "slurm",
    "--all-rows": "| --join ../splits.csv",
    "--out": "out/other",
    "--json": "",
    "--plugin": "mine",
    "--format": "raven | --out out/labels",
    "--window": "10",
    "--hop": "7",
}
CASES |= {
    flag.replace(
        "--", "--test-"
    ): f"{value.replace('--', '--test-')} {'' if '|' in value else '|'} --test {{other}}"
    for flag, value in READING.items()
}
# What a task has no use for.
OF_CLASSES = {"--accuracy", "--adapt", "--positive", "--sensitivity"}
OF_EVENTS = {"--events", "--tolerance", "--frame-rate"}
REFUSED = {
    "classes": OF_EVENTS,
    "numbers": OF_CLASSES | OF_EVENTS | {"--grid", "--format"},
    "events": OF_CLASSES | {"--regress", "--per", "--explain", "--reject", "--window", "--hop"},
}
# Some refusals name the option that this one goes with, and some the kind of data or model.
NAMED_AS = {
    "--sensitivity": ["--positive"],
    "--hop": ["--window"],
    "--format": ["--out"],
    "--events": ["--events", "an event needs a start and an end"],
}


def is_refused(name, task, flag):
    """Whether the option makes no sense for this command, task and data, which is a manifest of tables of frames."""
    reading = flag.replace("--test-", "--")
    has_times = task == "events" and name != "detect"
    has_columns_already = name not in ("evaluate", "train", "inspect") or reading != flag
    if reading in ("--start-column", "--end-column", "--time-unit"):
        return not has_times
    if reading in ("--ignore-column", "--keep-column"):
        return has_columns_already
    if reading in READING:
        return reading in ("--id-column", "--transpose", "--keep-silent", "--folders-are-classes")
    if name == "detect" and flag == "--frame-rate":
        return False
    return (
        flag in REFUSED[task]
        or (name, flag) == ("inspect", "--plugin")
        or (name, task, flag) == ("detect", "numbers", "--out")
    )


def options_of(name):
    parameters = get_command(app).commands[name].params
    return [max(each.opts, key=len) for each in parameters if each.param_type_name == "option"]


def write_data(folder, seed):
    """Short series with a class and numbers each, and long ones with such series as their events."""
    rng, clips, events, wholes = np.random.default_rng(seed), [], [], []
    folder.mkdir(exist_ok=True)

    def save(name, values):
        pd.DataFrame(values, columns=["x", "y"]).assign(time=np.arange(len(values)) / 4).to_csv(
            folder / name, index=False
        )
        return {"path": name, "twin": f"twins/{name}"}

    def facts(person, number):
        label = "ill" if number % 3 == 0 else "well"
        other = "ill" if number % 2 else "well"
        return {"label": label, "second_opinion": other, "speaker": f"s{person}", "room": f"r{person % 4}"}

    for row in range(48):
        own, depth = facts(row // 4, row // 4), rng.uniform(0, 2)
        values = rng.normal(size=(20, 2)) + np.array([(own["label"] == "ill") + rng.normal(0, 0.7), depth])
        clips.append(
            save(f"{'ab'[row % 2]}_{row}.csv", values) | own | {"take": row % 4, "depth": depth, "width": row}
        )
    for row in range(6):
        values, spans = rng.normal(size=(300, 2)), []
        for number, start in enumerate(range(20, 280, 40)):
            own = facts(row, number)
            values[start : start + 16] += [1 + (own["label"] == "ill"), 1]
            spans.append({"start": start, "end": start + 16, "early": start - 5, "late": start + 20} | own)
        wholes.append(save(f"{'ab'[row % 2]}_long{row}.csv", values) | facts(row, row))
        events += [wholes[-1] | span for span in spans]
    for name, rows in {"clips": clips, "events": events, "wholes": wholes}.items():
        pd.DataFrame(rows).to_csv(folder / f"{name}.csv", index=False)
        faulty = pd.DataFrame([*rows, rows[0] | {"path": "missing.csv"}])
        faulty.to_csv(folder / f"{name}-faulty.csv", index=False)


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    """Gives all that a command line printed as its result and wrote, or its error."""
    root, patch, seen = tmp_path_factory.mktemp("options"), pytest.MonkeyPatch(), []
    write_data(root, 0)
    for seed, folder in enumerate(["twins", "new", "new/twins"], 1):
        write_data(root / folder, seed)
    people = pd.DataFrame({"speaker": [f"s{person}" for person in range(12)]})
    people.assign(ward=["east", "east", "west"] * 4).to_csv(root / "wards.csv", index=False)
    people.assign(split=["train", "train", "test"] * 4).to_csv(root / "splits.csv", index=False)
    (root / "methods.yaml").write_text("methods: {mean-svm: {method: split-average-svm}}")
    # Pages and a full-sized perceptron would take most of the time, and Snakemake the rest.
    patch.setattr("seqkern.detection.network._HIDDEN", (8,))
    patch.setattr("seqkern.detection.network._FRAMES_A_ROUND", (1000, 1000))
    patch.setattr("seqkern.report.comparison.Comparison._write", write_without_the_page)
    patch.setattr("seqkern.api.evaluate.run_comparison", lambda *_, profile, cores: seen.append(profile))
    answers = seqkern.api.evaluate.comparison_for
    patch.setattr(
        "seqkern.api.evaluate.comparison_for", lambda task: seen.append(thread_count()) or answers(task)
    )
    manifest = seqkern.Corpus.manifest
    patch.setattr(
        seqkern.Corpus, "manifest", lambda corpus, folder: seen.append(corpus.key) or manifest(corpus, folder)
    )
    patch.setattr("sys.path", list(sys.path))
    for name, asked in {"classes": {}, "numbers": {"regress": "depth"}, "events": {"events": True}}.items():
        data = root / ("events.csv" if name == "events" else "clips.csv")
        seqkern.train(data, method="mean-svm", out=root / f"{name}.seqkern", **asked)

    @cache
    def result(line):
        seen.clear()
        (root / "work/out").mkdir(parents=True)
        (root / "work/mine.py").write_text("print('imported')")
        with pytest.MonkeyPatch.context() as own, (root / "printed").open("w") as printed:
            own.chdir(root / "work")
            own.setattr("sys.argv", ["seqkern", *line.split()])
            own.setattr("sys.stdout", printed)
            with pytest.raises(SystemExit) as ending:
                main()
            sys.modules.pop("mine", None)
            files = {
                file: content(file)
                for file in Path("out").rglob("*")
                if file.is_file() and ".seqkern" not in file.parts
            }
        shutil.rmtree(root / "work")
        # Seconds differ from run to run.
        text = "" if line.startswith("evaluate") else (root / "printed").read_text()
        return str(ending.value.code) if ending.value.code else (text, files, list(seen))

    yield result
    patch.undo()


def write_without_the_page(result, folder, _):
    tables = [result.summary.drop(columns="seconds"), result.predictions, result.breakdown]
    tables += [result.feature_importance] if isinstance(result, seqkern.Evaluation) else []
    folder.mkdir()
    (folder / "summary.csv").write_text("".join(table.to_csv() for table in tables))


def content(file):
    """Of a model, only what it answers and what it was fitted to: its file would differ by the option alone."""
    if not file.read_bytes().startswith(b"PK"):
        return file.read_bytes()
    model = seqkern.load_model(file)
    frames = np.random.default_rng(0).normal(1, 1, (200, len(model.columns_)))
    found = seqkern.detect(model, frames, window=None if isinstance(model, seqkern.EventModel) else 20)
    return found.to_csv(), model.about_["scores"], model.get_params().get("positive")


def test_every_command_and_option_has_a_case():
    assert set(get_command(app).commands) == {*COMMANDS, "methods", "reproduce"}
    assert options_of("methods") == options_of("reproduce") == []
    assert {flag for name in COMMANDS for flag in options_of(name)} == set(CASES)


@pytest.mark.parametrize(
    ("name", "task", "flag"),
    [
        (name, task, flag)
        for name in COMMANDS
        for task in (["classes"] if name == "inspect" else TASKS)
        for flag in options_of(name)
        if not (task == "events" and name in ("predict", "embed"))
    ],
)
def test_an_option_changes_the_result_or_is_refused(run, name, task, flag):
    value, _, shown_under = CASES[flag].partition("|")
    value = "out/other.csv" if (name, flag) == ("embed", "--out") else value
    if flag.endswith(("label-column", "map")) and (
        task == "numbers" or name in ("predict", "embed", "detect")
    ):
        shown_under += " --test-where label=ill" if "test" in flag else " --where label=ill"
    if flag == "--test-map":
        value = value.replace(" --map", " --test-map")
    line = COMMANDS[name].format(data="{data}", task=TASKS[task], name=task)
    line = (
        line.replace("mean-svm", "auto --set n_subspaces=1 --set n_convolutions=9")
        if flag == "--seed"
        else line
    )
    line += " --window 8" if name == "detect" and task != "events" else ""
    # Where the line has the option already, its value is changed.
    without = re.sub(rf" {'-m' if flag == '--method' else flag}(?![\w-])( [^-\s]\S*)?", "", line)
    lines = [without if not value.strip() else line, f"{without} {flag} {value}"]
    sheet = "clips" if task != "events" else "wholes" if name == "detect" else "events"
    files = {
        "{data}": f"../{sheet}{'-faulty' if flag == '--skip-unusable' else ''}.csv",
        "{other}": f"../new/{sheet}{'-faulty' if flag == '--test-skip-unusable' else ''}.csv",
    }
    before, after = (
        run(re.sub("|".join(files), lambda m: files[m[0]], f"{each} {shown_under}")) for each in lines
    )

    if is_refused(name, task, flag):
        assert isinstance(after, str), "it was accepted"
        assert any(each in after for each in NAMED_AS.get(flag, [flag.replace("--test-", "")])), after
    elif (name, task, flag) == ("score", "events", "--events"):
        assert after == before, "which goes without saying for a model of events"
    else:
        assert not isinstance(after, str), after
        assert after != before
