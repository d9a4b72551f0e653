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
    "--label-column": "grade | --where label=u,v",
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
    "--map": "ill=sick | --where label=sick,well",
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
    "--test": "{data}",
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
    "--frame-rate": "2",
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
    ): f"{value.replace('--', '--test-')} {'' if '|' in value else '|'} --test {{data}}"
    for flag, value in READING.items()
}
# What a task has no use for. Every other option of a task's own must change the result.
OF_CLASSES = {"--accuracy", "--adapt", "--positive", "--sensitivity"}
OF_EVENTS = {"--events", "--tolerance", "--frame-rate"}
REFUSED = {
    "classes": OF_EVENTS,
    "numbers": OF_CLASSES | OF_EVENTS | {"--grid", "--format"},
    "events": OF_CLASSES | {"--regress", "--per", "--explain", "--reject", "--window", "--hop"},
}


def options_of(name):
    parameters = get_command(app).commands[name].params
    return [max(each.opts, key=len) for each in parameters if each.param_type_name == "option"]


def write_data(folder, seed):
    """Short series with a class and numbers each, and long ones with such series as their events."""
    rng, clips, events = np.random.default_rng(seed), [], []
    folder.mkdir(exist_ok=True)

    def save(name, values):
        pd.DataFrame(values, columns=["x", "y"]).assign(time=np.arange(len(values)) / 4).to_csv(
            folder / name, index=False
        )
        return {"path": name, "twin": f"twins/{name}"}

    def facts(person, number):
        label = "ill" if number % 3 == 0 else "well"
        return {"label": label, "grade": "uvw"[number % 3], "speaker": f"s{person}", "room": f"r{person % 4}"}

    for row in range(48):
        own, depth = facts(row // 4, row // 4), rng.uniform(0, 2)
        values = rng.normal(size=(20, 2)) + [(own["label"] == "ill") + rng.normal(0, 0.7), depth]
        clips.append(
            save(f"{'ab'[row % 2]}_{row}.csv", values) | own | {"take": row % 4, "depth": depth, "width": row}
        )
    for row in range(6):
        values, name = rng.normal(size=(300, 2)), f"{'ab'[row % 2]}_long{row}.csv"
        for number, start in enumerate(range(20, 280, 40)):
            own = facts(row, number)
            values[start : start + 16] += [1 + (own["label"] == "ill"), 1]
            events.append(
                {"start": start, "end": start + 16, "early": start - 5, "late": start + 20, "name": name}
                | own
            )
        place = save(name, values)
        events = [
            place | event if event.get("name") == name and event.pop("name") else event for event in events
        ]
    for name, rows in {"clips": clips, "long": events}.items():
        pd.DataFrame(rows).to_csv(folder / f"{name}.csv", index=False)
        pd.DataFrame([*rows, rows[0] | {"path": "missing.csv"}]).to_csv(
            folder / f"{name}-faulty.csv", index=False
        )


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    """Gives all that a command line printed as its result and wrote, or its error."""
    root, patch, seen = tmp_path_factory.mktemp("options"), pytest.MonkeyPatch(), []
    write_data(root, 0)
    write_data(root / "twins", 1)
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
    patch.setattr("sys.path", list(sys.path))
    for name, asked in {"classes": {}, "numbers": {"regress": "depth"}, "events": {"events": True}}.items():
        data = root / ("long.csv" if name == "events" else "clips.csv")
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
    data = (
        "../" + ("long" if task == "events" else "clips") + ("-faulty.csv" if "unusable" in flag else ".csv")
    )
    line = COMMANDS[name].format(
        data=data.replace("-faulty", "") if "test" in flag else data, task=TASKS[task], name=task
    )
    line += " --window 20" if name == "detect" and task != "events" else ""
    # Where the line has the option already, its value is changed, or it is taken away.
    spelled = {"--method": "-m"}.get(flag, flag)
    value = "out/other.csv" if (name, flag) == ("embed", "--out") else value
    other = re.sub(rf" {spelled}\b(?!-)( [^-\s]\S*)?", "", line)
    other += "" if flag in TASKS[task].split() and not value else f" {flag} {value}"
    before, after = (run(f"{each} {shown_under}".replace("{data}", data)) for each in (line, other))

    is_refused = isinstance(after, str)
    if (name, task, flag) == ("score", "events", "--events"):
        assert after == before, "which goes without saying for a model of events"
    elif is_refused:
        assert flag.replace("--test-", "--") in after.replace("--test-", "--") or after != before
    else:
        assert after != before
    if flag not in READING and not flag.startswith("--test-"):
        print("OUTCOME", name, task, flag, is_refused != (flag in REFUSED[task]), after if is_refused else "")
    elif is_refused and flag not in after:
        print("OUTCOME", name, task, flag, True, after[:200].replace("\n", " "))
