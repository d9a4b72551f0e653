"""Every reading option on every kind of data: it changes what is read, or it is refused."""

import re
import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import soundfile

import seqkern
from seqkern import SeqkernError
from seqkern.corpus.options import OFFERS, DataOptions, honouring

RATE = 8000
VALUES = {
    "pattern": "{take:1}*",
    "label_column": "speaker",
    "speaker_column": "label",
    "path_column": "other",
    "start_column": "a",
    "end_column": "b",
    "time_unit": "ms",
    "id_column": "piece",
    "ignore_column": "x",
    "keep_column": "time",
    "join": "facts.csv",
    "audio_root": "elsewhere",
    "relabel": {"up": "down"},
    "where": "label=up",
    "decimal": ",",
    "transpose": True,
    "keep_silent": True,
    "skip_unusable": True,
    "folders_are_classes": True,
}
SET_BY_THE_CODE = {"labelled", "numbers", "find_copies", "trained_columns", "isolet"}
ROWS = [(speaker, label) for speaker in ("spk1", "spk2") for label in ("up", "down")]


def noise(seed, *shape):
    return np.random.default_rng(seed).uniform(-0.5, 0.5, shape)


def frames(seed):
    return pd.DataFrame(noise(seed, 40, 2), columns=["x", "y"]).assign(time=np.arange(40))


def with_commas(table):
    """1,234 could be a thousand and more."""
    return table.assign(x=[f"1,{row**2 % 89 + 100}" for row in range(len(table))])


def write(path, seed, option):
    """A sequence, with the fault or the doubt that `option` is there to settle."""
    path.parent.mkdir(parents=True, exist_ok=True)
    if option == "skip_unusable" and seed == 0:
        path.write_bytes(b"")
    elif path.suffix == ".wav":
        is_silent = option == "keep_silent" and seed == 0
        soundfile.write(path, np.zeros(RATE) if is_silent else noise(seed, RATE), RATE)
    elif path.suffix == ".npy":
        np.save(path, noise(seed, 40, 2))
    elif option == "decimal":
        with_commas(frames(seed)).to_csv(path, sep=";", index=False)
    else:
        frames(seed).to_csv(path, index=False)


def folder(suffix, option, root="data", first_seed=0):
    for seed, (speaker, label) in enumerate(ROWS, first_seed):
        write(Path(root, speaker, label, f"{seed - first_seed}{suffix}"), seed, option)
    return root


def manifest(suffix, option, name="list.csv"):
    folder(suffix, option)
    folder(suffix, option, "elsewhere", 10)
    sheet = pd.DataFrame(ROWS, columns=["speaker", "label"]).assign(x="text", a=0.25, b=0.5)
    sheet.insert(0, "path", [f"{speaker}/{label}/{n}{suffix}" for n, (speaker, label) in enumerate(ROWS)])
    sheet["other"] = sheet["path"][::-1].tolist()
    if suffix == ".wav" and option in ("time_unit", "end_column"):
        sheet["start"] = 0.125
    sheet.to_csv(Path("data", name), index=False)
    return f"data/{name}"


def kaldi(option):
    sheet = pd.read_csv(manifest(".wav", option))
    for file, column in {"wav.scp": "path", "text": "label", "utt2spk": "speaker"}.items():
        sheet[column].to_csv(Path("data", file), sep=" ", header=False)
    return "data"


def long_table(option):
    parts = [
        frames(seed).assign(
            id=seed, piece=[2 * seed] * 20 + [2 * seed + 1] * 20, speaker=speaker, label=label
        )
        for seed, (speaker, label) in enumerate(ROWS)
    ]
    if option == "skip_unusable":
        parts[0].loc[5:30, "x"] = np.nan
    return pd.concat(parts, ignore_index=True)


def long_file(option):
    table = long_table(option)
    (with_commas(table) if option == "decimal" else table).to_csv("long.csv", sep=";", index=False)
    return "long.csv"


def ts_file(option):
    cases = [[*noise(seed, 40).round(3).astype(str)] for seed in range(len(ROWS))]
    if option == "skip_unusable":
        cases[0][5:30] = ["?"] * 25
    lines = [f"{','.join(case)}:{label}\n" for case, (_, label) in zip(cases, ROWS, strict=True)]
    Path("cases.ts").write_text("@classLabel true up down\n@data\n" + "".join(lines))
    return "cases.ts"


ANY = {"pattern", "label_column", "speaker_column", "join", "relabel", "where", "skip_unusable"}
OF_MANIFESTS = {"path_column", "start_column", "end_column", "ignore_column", "audio_root"}
OF_COLUMNS = {"ignore_column", "keep_column"}
# How to make each kind of data, and the options that are for it.
KINDS = {
    "audio folder": (lambda option: folder(".wav", option), ANY | {"keep_silent", "folders_are_classes"}),
    "archive": (
        lambda option: shutil.make_archive("packed", "zip", folder(".wav", option)),
        ANY | {"keep_silent", "folders_are_classes"},
    ),
    "audio manifest": (
        lambda option: manifest(".wav", option),
        ANY | OF_MANIFESTS | {"time_unit", "keep_silent"},
    ),
    "described folder": (
        lambda option: Path(manifest(".wav", option, "metadata.csv")).parent,
        ANY | OF_MANIFESTS | {"time_unit", "keep_silent", "folders_are_classes"},
    ),
    "kaldi": (kaldi, ANY | {"audio_root", "keep_silent"}),
    "array folder": (
        lambda option: folder(".npy", option),
        ANY | OF_COLUMNS | {"transpose", "folders_are_classes"},
    ),
    "table folder": (
        lambda option: folder(".csv", option),
        ANY | OF_COLUMNS | {"decimal", "folders_are_classes"},
    ),
    "array manifest": (
        lambda option: manifest(".npy", option),
        ANY | OF_MANIFESTS | OF_COLUMNS | {"transpose"},
    ),
    "long table": (long_file, ANY | OF_COLUMNS | {"id_column", "decimal"}),
    "dataframe": (long_table, ANY | OF_COLUMNS | {"id_column"}),
    "ts file": (ts_file, ANY),
    "known corpus": (lambda option: "demo-emotions", ANY | {"keep_silent"}),
}
# Nothing in it is faulty, so these hold with no work to do.
ALREADY_SO = {("known corpus", "skip_unusable"), ("known corpus", "keep_silent")}


@pytest.fixture(autouse=True)
def in_own_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("facts.csv").write_text("speaker,label,site\nspk1,up,north\nspk2,down,south\nvoice1,,east\n")


def outcome(read, **options):
    try:
        return read(**options)
    except SeqkernError as error:
        return f"Refused: {error}"


def names(option, result):
    """Whether the result is a refusal that names the option."""
    return isinstance(result, str) and result.startswith("Refused") and re.search(rf"\b{option}[=:]", result)


def test_every_option_has_a_case():
    assert VALUES.keys() == OFFERS.keys() == DataOptions.model_fields.keys() - SET_BY_THE_CODE
    assert all(any(option in own for _, own in KINDS.values()) for option in VALUES)


@pytest.mark.parametrize("option", VALUES)
@pytest.mark.parametrize("kind", KINDS)
def test_an_option_changes_the_corpus_or_is_refused(kind, option):
    make, own = KINDS[kind]
    data = make(option)

    def read(**options):
        corpus = seqkern.load_corpus(data, labelled=False, find_copies=False, **options)
        return (
            corpus.digest,
            corpus.columns,
            [note for note in corpus.notes if "not there" in note or "no sequence has" in note],
        )

    given = outcome(read, **{option: VALUES[option]})
    if option in own:
        assert "does nothing" not in given
        assert (given != outcome(read)) != ((kind, option) in ALREADY_SO)
    else:
        assert names(option, given)


@pytest.fixture(scope="module")
def models():
    labels = ["up", "down"] * 4
    sounds = [seqkern.Waveform(noise(seed, RATE), RATE) for seed in range(8)]
    return {
        "audio": seqkern.train(sounds, labels, method="vq", n_clusters=2),
        "array": seqkern.train([noise(seed, 40, 2) for seed in range(8)], labels, method="vq", n_clusters=2),
        "table": seqkern.train([frames(seed) for seed in range(8)], labels, method="vq", n_clusters=2),
    }


def files(suffix, option):
    return sorted(map(str, Path(folder(suffix, option)).rglob(f"*{suffix}")))


DETECTED_IN = {
    name: make for name, (make, _) in KINDS.items() if name.split()[0] in ("audio", "array", "table")
}
DETECTED_IN |= {
    "audio archive": KINDS["archive"][0],
    "audio in kaldi": kaldi,
    "audio files": lambda option: files(".wav", option),
    "table files": lambda option: files(".csv", option),
    "audio on standard input": lambda option: "-",
    "audio in memory": lambda option: seqkern.Waveform(noise(0, RATE), RATE),
    "array in memory": lambda option: noise(0, 40, 2),
    "table in memory": lambda option: frames(0),
}


@pytest.mark.parametrize("option", VALUES)
@pytest.mark.parametrize("kind", DETECTED_IN)
def test_an_option_changes_what_is_detected_or_is_refused(models, caplog, monkeypatch, kind, option):
    data, held = DETECTED_IN[kind](option), kind.split()[0]
    soundfile.write("piped.wav", noise(0, RATE), RATE)

    def read(**options):
        with Path("piped.wav").open("rb") as piped:
            monkeypatch.setattr("sys.stdin", piped)
            return seqkern.detect(
                models[held], data, window=0.1 if held == "audio" else 10, **options
            ).to_csv()

    # These make columns, which only a condition can show.
    shown_by = {"pattern": "take=1"} if "memory" not in kind and "input" not in kind else {}
    shown_by |= {"folders_are_classes": "label=spk1"} if kind.endswith(("folder", "archive")) else {}
    where = {"where": shown_by[option]} if option in shown_by else {}
    given = outcome(read, **{option: VALUES[option]}, **where)
    if kind == "array manifest" and option in ("start_column", "end_column"):
        assert "only audio can be cut" in given
    elif held == "array" and option == "transpose" and "memory" not in kind:
        assert "40" in given  # The model takes 2 features.
        assert given.startswith("Refused")
    elif given.startswith("Refused"):
        assert names(option, given)
    elif option == "ignore_column" and kind.endswith("manifest"):
        with pytest.raises(SeqkernError, match="no text in a column x"):
            read(ignore_column="x", where="x=text")
    else:
        assert f"{option}= names columns that are not there" in caplog.text or given != outcome(read, **where)


def test_a_refusal_says_what_the_option_is_for(command):
    error = command("inspect", folder(".wav", None), "--decimal", ",", "--transpose", fails=True).error
    assert error == (
        "error: --decimal is for tables of frames in text files, and does nothing for this data. "
        "--transpose is for frames in .npy files, and does nothing for this data. Go without them."
    )


def test_an_option_that_applies_to_one_of_several_inputs_is_honoured():
    audio, listed = folder(".wav", None, "sounds"), manifest(".wav", None)
    with honouring(typed := {"path_column": "other"}):
        assert [len(seqkern.load_corpus(data, **typed)) for data in (audio, listed)] == [4, 4]
    with (
        pytest.raises(SeqkernError, match=r"^test_transpose=True is for"),
        honouring({"test_transpose": True}),
    ):
        seqkern.load_corpus(audio, transpose=True)


def test_what_the_code_sets_and_what_is_turned_off_is_not_refused():
    base = DataOptions(keep_silent=True, keep_column=["*"], numbers=["x"])
    assert (
        len(seqkern.load_corpus(folder(".npy", None), base, decimal=None, id_column=[], audio_root="")) == 4
    )


def test_a_sheet_that_was_tried_and_not_used_honours_nothing():
    folder(".wav", None)
    Path("data/metadata.csv").write_text("path,start\nspk1/up/0.wav,100\n")
    with pytest.raises(SeqkernError, match="time_unit= is for a manifest"):
        seqkern.load_corpus("data", time_unit="ms")


def test_a_models_columns_cannot_be_chosen_again(models):
    data = folder(".csv", None)
    assert len(seqkern.predict(models["table"], data, ignore_column="time", keep_column="X")) == 4
    with pytest.raises(SeqkernError, match="trained with x, and can't go without"):
        seqkern.predict(models["table"], data, ignore_column="x")
    with pytest.raises(SeqkernError, match="trained without time"):
        seqkern.predict(models["table"], data, keep_column="time")


@pytest.mark.parametrize(
    ("options", "origin", "unit"),
    [
        ({}, "folder names", None),
        ({"pattern": "{subject}/{label}/*"}, "the pattern", "subject"),
        ({"pattern": "{site}/{label}/*", "speaker_column": "Site"}, "the pattern", "site"),
        ({"speaker_column": "label"}, "the column label", "label"),
    ],
)
def test_the_speakers_are_called_what_their_column_is(options, origin, unit):
    origins = seqkern.load_corpus(folder(".wav", None), **options).origins
    assert (origins["speakers"], origins.get("unit")) == (origin, unit)


def test_a_pattern_that_fills_nothing_says_so():
    corpus = seqkern.load_corpus(manifest(".wav", None), pattern="{speaker}/*/*")
    assert "--pattern fills nothing, since list.csv has its own speaker." in corpus.notes
