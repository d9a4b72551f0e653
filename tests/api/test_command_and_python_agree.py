"""Every option of the four commands, through the command and through Python, on audio and on frames."""

import inspect
import io
import json
import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import soundfile
import typer
from toy import write_strokes

import seqkern
from seqkern.cli.app import app
from seqkern.core.flags import in_python
from seqkern.io.tables.csv_files import read_csv, write_csv

PLUGIN = """
import seqkern

@seqkern.register
class Doubled(seqkern.Standardize):
    pass
"""
METHODS_FILE = "methods: {few: {method: vq, params: {classifier: {n_clusters: 2}}}}"

# The command's arguments, Python's keywords, and which form of the data they apply to.
READING = [
    (["--label-column", "other"], {"label_column": "other"}, "sheet.csv"),
    (["--speaker-column", "site"], {"speaker_column": "site"}, "sheet.csv"),
    (["--map", "a=b"], {"relabel": {"a": "b"}}, "sheet.csv"),
    (["--where", "speaker!=s0"], {"where": ["speaker!=s0"]}, "sheet.csv"),
    (["--audio-root", "data"], {"audio_root": "data"}, "lists/moved.csv"),
    (["--skip-unusable"], {"skip_unusable": True}, "broken.csv"),
    (["--pattern", "{speaker}/{label}_*"], {"pattern": "{speaker}/{label}_*"}, "files"),
    (["--folders-are-classes"], {"folders_are_classes": True}, "files"),
    (["--path-column", "copy"], {"path_column": "copy"}, "twice.csv"),
    (["--ignore-column", "speaker"], {"ignore_column": "speaker"}, "sheet.csv"),
    (["--join", "data/facts.csv"], {"join": "data/facts.csv"}, "bare.csv"),
]
# These suit one kind of data only, and so get some of their own.
FOR_AUDIO = [
    (
        ["--start-column", "a", "--end-column", "b", "--time-unit", "ms"],
        {"start_column": "a", "end_column": "b", "time_unit": "ms"},
        "timed.csv",
    ),
    (["--keep-silent"], {"keep_silent": True}, "hushed.csv"),
]
FOR_FRAMES = [
    (["--transpose"], {"transpose": True}, "turned"),
    (
        ["--id-column", "piece", "--keep-column", "time", "--decimal", ","],
        {"id_column": "piece", "keep_column": "time", "decimal": ","},
        "long.csv",
    ),
]
READING += FOR_AUDIO + FOR_FRAMES
FOR_THE_TEST = [
    (
        ["--test", f"data/{data}", *(word.replace("--", "--test-") for word in arguments)],
        {"test": f"data/{data}"} | {f"test_{key}": value for key, value in keywords.items()},
        "backwards",
    )
    for arguments, keywords, data in READING
    if arguments != ["--folders-are-classes"]
] + [
    (
        ["--test", "data/files", "--test-folders-are-classes", "--test-map", "s3=a"],
        {"test": "data/files", "test_folders_are_classes": True, "test_relabel": {"s3": "a"}},
        "backwards",
    )
]
CHOOSING = [
    (["--set", "n_clusters=3"], {"settings": {"n_clusters": 3}}),
    (["--grid", "n_clusters=1,4"], {"grid": {"n_clusters": [1, 4]}}),
    (["--config", "methods.yaml", "-m", "few"], {"config": "methods.yaml", "method": "few"}),
    (["--accuracy", "--method", "mean-svm"], {"metric": "accuracy", "method": "mean-svm"}),
    (["--seed", "3"], {"seed": 3}),
    (["--adapt", "speaker"], {"adapt": "speaker"}),
]
TWO = (
    ["--map", "c=a", "--positive", "b", "--sensitivity", "0.9"],
    {"relabel": {"c": "a"}, "positive": "b", "sensitivity": 0.9},
)
CHOOSING += [TWO, (["--regress", "size", "-m", "mean-svm"], {"regress": "size", "method": "mean-svm"})]
PER_AND_REJECT = ["--per", "take", "--reject", "0.3"], {"per": "take", "reject": 0.3}, "sheet.csv"


def on(data, cases):
    return [(*case, data) for case in cases]


CASES = {
    "evaluate": [
        *READING,
        *FOR_THE_TEST,
        *on("sheet.csv", CHOOSING),
        (["--protocol", "random", "--folds", "2"], {"protocol": "random", "n_folds": 2}, "sheet.csv"),
        (["--protocol", "leave-one-speaker-out"], {"protocol": "leave-one-speaker-out"}, "split.csv"),
        (["--test", "data/late.csv"], {"test": "data/late.csv"}, "early.csv"),
        (["--by", "site", "--cores", "1"], {"by": ["site"], "cores": 1}, "sheet.csv"),
        (["--per", "take", "--explain"], {"per": "take", "explain": True}, "sheet.csv"),
        # Python runs in its own process here, so this also shows that jobs give the same results.
        (["--profile", "mine"], {}, "early.csv"),
    ],
    "train": [*READING, *on("split.csv", [*CHOOSING, (["--all-rows"], {"all_rows": True})])],
    "predict": [*READING, PER_AND_REJECT, (["--json", "--plugin", "mine"], {}, "sheet.csv")],
    "score": [
        *(case for case in READING if "--folders-are-classes" not in case[0]),
        (
            ["--folders-are-classes", "--map", "s0=a"],
            {"folders_are_classes": True, "relabel": {"s0": "a"}},
            "files",
        ),
        (["--by", "site", "--plugin", "mine"], {"by": "site"}, "split.csv"),
        (["--all-rows"], {"all_rows": True}, "split.csv"),
        PER_AND_REJECT,
    ],
}


def every_case_of(name):
    return pytest.mark.parametrize(
        ("arguments", "keywords", "data"), CASES[name], ids=[c[0][0] for c in CASES[name]]
    )


def in_class_folder(folder, row):
    (folder / row.label).mkdir(parents=True, exist_ok=True)
    return folder / row.label / Path(row.path).name


def write_audio_forms(folder, sheet):
    for row in sheet.itertuples():
        samples, rate = soundfile.read(folder / row.path)
        soundfile.write(in_class_folder(folder / "backwards", row), samples[::-1], rate)
    write_csv(sheet.assign(a=20, b=200), folder / "timed.csv")
    soundfile.write(folder / "hush.wav", np.zeros(4000), 16_000)
    write_csv(pd.concat([sheet, sheet[:1].assign(path="hush.wav")]), folder / "hushed.csv")


def write_frame_forms(folder, sheet):
    pieces = []
    for row in sheet.itertuples():
        frames = np.load(folder / row.path)
        np.save(in_class_folder(folder / "backwards", row), frames[::-1])
        np.save(in_class_folder(folder / "turned", row), frames.T)
        pieces.append(
            pd.DataFrame(frames, columns=["x", "y", "time"]).assign(
                piece=row.Index, label=row.label, time=np.arange(len(frames)) + frames[:, 2] / 100
            )
        )
    pd.concat(pieces).to_csv(folder / "long.csv", sep=";", decimal=",", index=False)


@pytest.fixture(scope="module", params=["audio", "frames"])
def project(request, letters, tmp_path_factory):
    """A folder with one corpus in several forms, a model of it, and the user's own files."""
    folder = tmp_path_factory.mktemp(request.param)
    source = (
        letters if request.param == "audio" else write_strokes(folder / "source", counts=(16, 12, 8), noise=5)
    )
    table = seqkern.load_corpus(source).table
    table = table[table["label"].isin(sorted(set(table["label"]))[:3])].reset_index(drop=True)
    sheet = pd.DataFrame(
        {
            "label": table["label"].factorize()[0].choose(["a", "b", "c"]),
            "speaker": [f"s{number}" for number in table["speaker"].factorize()[0]],
            "site": [f"site{row % 3}" for row in range(len(table))],
        }
    )
    sheet["other"] = sheet["label"].map({"a": "b", "b": "a", "c": "a"})
    sheet["size"] = [str(row % 5) for row in range(len(sheet))]
    sheet["take"] = sheet["speaker"] + sheet["label"]
    sheet["path"] = [
        f"files/{r.speaker}/{r.label}_{r.Index}{Path(table['path'][0]).suffix}" for r in sheet.itertuples()
    ]
    for old, new in zip(table["path"], sheet["path"], strict=True):
        (folder / "data" / new).parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(old, folder / "data" / new)
    late = sheet["speaker"] == "s3"
    forms = {"sheet": sheet, "lists/moved": sheet, "early": sheet[~late], "late": sheet[late]}
    forms["split"] = sheet.assign(split=late.map({True: "test", False: "train"}))
    forms["broken"] = pd.concat([sheet, sheet[:1].assign(path="gone.wav")])
    forms["twice"] = sheet.assign(copy=sheet["path"][::-1].tolist())
    forms["bare"], forms["facts"] = sheet[["path"]], sheet[["path", "label", "site"]]
    (write_audio_forms if request.param == "audio" else write_frame_forms)(folder / "data", sheet)
    for name, rows in forms.items():
        write_csv(rows, folder / "data" / f"{name}.csv")
    (folder / "methods.yaml").write_text(METHODS_FILE)
    (folder / "mine.py").write_text(PLUGIN)
    (folder / "mine").mkdir()
    (folder / "mine/config.yaml").write_text("cores: 1")
    seqkern.train(folder / "data/early.csv", method="vq", n_clusters=2, out=folder / "model")
    return folder


@pytest.fixture
def command(command, project, monkeypatch):
    monkeypatch.chdir(project)
    monkeypatch.setattr("seqkern.core.registry._registered", {})
    return command


@pytest.fixture(autouse=True)
def only_suited_data(request):
    case = getattr(getattr(request.node, "callspec", None), "params", {})
    if "data" in case:
        names = [f"data/{case['data']}", case["keywords"].get("test", "data")]
        if not all((request.getfixturevalue("project") / name).exists() for name in names):
            pytest.skip("these options are for the other kind of data")


def as_text(table):
    text = io.StringIO()
    write_csv(table, text)
    return text.getvalue()


def with_method(arguments):
    return arguments if {"-m", "--method"} & set(arguments) else [*arguments, "-m", "vq"]


@pytest.mark.parametrize("name", CASES)
def test_no_option_is_left_out(name):
    options = [
        p.opts for p in typer.main.get_command(app).commands[name].params if p.opts[0].startswith("--")
    ]
    # The model here has three classes. test_decisions.py scores one of two.
    tested = {
        *["--out", "--events", "--tolerance", "--frame-rate"],  # tests/detection/ has those for events
        *["--positive"] * (name == "score"),
        *(word for arguments, *_ in CASES[name] for word in arguments),
    }
    assert [spellings for spellings in options if not tested & set(spellings)] == []
    assert name != "evaluate" or "profile" in inspect.signature(seqkern.evaluate).parameters


@every_case_of("evaluate")
def test_evaluate(command, tmp_path, arguments, keywords, data):
    printed = command("evaluate", f"data/{data}", *with_method(arguments), "--out", tmp_path)
    keywords = dict(keywords)
    result = seqkern.evaluate(f"data/{data}", methods=keywords.pop("method", "vq"), **keywords)
    summary = pd.read_csv(tmp_path / "summary.csv").drop(columns="seconds")
    pd.testing.assert_frame_equal(summary, result.summary.drop(columns="seconds"), check_dtype=False)
    predictions = read_csv(tmp_path / "predictions.csv", result.predictions.select_dtypes("number").columns)
    pd.testing.assert_frame_equal(predictions, result.predictions, check_dtype=False, atol=2e-4)
    assert all(note in in_python(printed.err) for note in result.notes)
    assert ("jobs done" in printed.err) == ("--profile" in arguments)
    if "by" in keywords:
        assert (tmp_path / "breakdown.csv").read_text() == as_text(result.breakdown)


@every_case_of("train")
def test_train(command, tmp_path, arguments, keywords, data):
    command("train", f"data/{data}", *with_method(arguments), "--out", tmp_path / "command")
    seqkern.train(f"data/{data}", **{"method": "vq"} | keywords, out=tmp_path / "python")
    seqkern.train(f"data/{'sheet.csv' if data != 'split.csv' else data}", method="vq", out=tmp_path / "plain")
    models = {name: (tmp_path / name).read_bytes() for name in ("command", "python", "plain")}
    assert models["command"] == models["python"]
    the_same_rows = arguments[0] in ("--audio-root", "--skip-unusable", "--pattern")
    assert the_same_rows or models["python"] != models["plain"], "the option must change something"


@every_case_of("predict")
def test_predict(command, arguments, keywords, data):
    printed = command("predict", "model", f"data/{data}", *arguments).out
    table = seqkern.predict("model", f"data/{data}", **keywords)
    if "--json" in arguments:
        assert [row["probabilities"] for row in json.loads(printed)] == table[["a", "b", "c"]].to_dict(
            "records"
        )
    else:
        assert printed == as_text(table)


@every_case_of("score")
def test_score(command, arguments, keywords, data):
    printed = command("score", "model", f"data/{data}", *arguments)
    result = seqkern.score("model", f"data/{data}", **keywords)
    assert printed.out == as_text(result.summary)
    assert all(note in in_python(printed.err) for note in result.notes)


@pytest.mark.parametrize("metric", ["uar", "accuracy"])
def test_sequences_in_memory_give_what_their_files_give(command, metric):
    corpus = seqkern.load_corpus("data/sheet.csv")
    paths, y, speakers = (corpus.table[column] for column in ("path", "label", "speaker"))
    X = [np.load(path) if path.endswith(".npy") else soundfile.read(path) for path in paths]
    options = {"methods": ["mean-svm"], "metric": metric, "protocol": "random", "n_folds": 2}
    from_files, in_memory = seqkern.evaluate(corpus, **options), seqkern.evaluate(X, y, speakers, **options)
    np.testing.assert_array_equal(in_memory.scores["mean-svm"].scores, from_files.scores["mean-svm"].scores)
    model = seqkern.train(X, y, speakers, method="mean-svm", metric=metric, out="from python")
    expected = seqkern.train(corpus, method="mean-svm", metric=metric).predict_proba(corpus)
    for form in (X, list(paths), "data/sheet.csv"):
        np.testing.assert_array_equal(model.predict_proba(form), expected)
    notes = command("score", "from python", "data/sheet.csv").err
    assert f"{len(X)} of {len(X)} sequences are duplicates" in notes
    assert "Shared with training: s0, s1, s2, s3" in notes
