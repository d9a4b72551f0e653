"""Tables of frames: their columns go by name, and only features are used."""

import csv
import io

import numpy as np
import pandas as pd
import pyarrow
import pytest
from toy import ROOT, strokes

import seqkern
from seqkern import SeqkernError

Y = np.tile(["sit", "walk"], 6)


def tables(seed=0, length=20):
    rng = np.random.default_rng(seed)
    shifts = {"sit": (2, 0, 0), "walk": (0, 0, 2)}
    return [pd.DataFrame((rng.normal(size=(length, 3)) + shifts[y]).round(4), columns=list("xyz")) for y in Y]


def as_csv(table, **settings):
    return table.to_csv(**{"index": False} | settings)


@pytest.fixture
def folder(tmp_path):
    def write(save=lambda table, row: as_csv(table), name="data", seed=0, suffix=".csv"):
        for row, table in enumerate(tables(seed)):
            (tmp_path / name / Y[row]).mkdir(parents=True, exist_ok=True)
            (tmp_path / name / Y[row] / f"{row:02}{suffix}").write_text(save(table, row))
        return tmp_path / name

    return write


def values(corpus):
    return [record.data.tolist() for record in corpus.sequences()]


def clock(row, step=20):
    return 60_000 * row + step * np.arange(20)


WAYS = {
    "index": lambda t, row: t.to_csv(),
    "order": lambda t, row: as_csv(t[list("zxy")] if row else t),
    "case": lambda t, row: as_csv(t.rename(columns=str.upper) if row else t),
    "title": lambda t, row: "Recording 7,,\n\n" + as_csv(t),
    "preamble": lambda t, row: "Rate,100\nDevice,phone\n" + as_csv(t),
    "long preamble": lambda t, row: "# a remark, one of many\n" * 15 + as_csv(t),
    "units": lambda t, row: as_csv(t).replace("\n", "\nm/s2,m/s2,m/s2\n", 1),
    "german": lambda t, row: as_csv(t, sep=";", decimal=","),
    "quoted commas": lambda t, row: as_csv(t, decimal=","),
    "tabs": lambda t, row: as_csv(t, sep="\t"),
    "spaces": lambda t, row: "# " + as_csv(t, sep=" "),
    "empty rows": lambda t, row: as_csv(t).replace("\n", ",\n,,,\n"),
    "trailing commas": lambda t, row: "x,y,z\n" + as_csv(t, header=False).replace("\n", ",\n"),
    "quoted tabs": lambda t, row: as_csv(t, sep="\t", quoting=csv.QUOTE_ALL),
    "semicolons in text": lambda t, row: as_csv(t.assign(label="a;b")),
    "pasted together": lambda t, row: as_csv(t[:9]) + as_csv(t[9:]),
    "timestamp": lambda t, row: as_csv(t.assign(**{"Time (s)": clock(row) / 1000})),
    "odd clock": lambda t, row: as_csv(t.assign(sensorTick=clock(row) + np.arange(20) ** 2)),
    "counter": lambda t, row: as_csv(t.assign(Nummer=np.arange(20))),
    "dates": lambda t, row: as_csv(t.assign(when=pd.date_range("2024", periods=20, freq="s"), who="ann b")),
    "label": lambda t, row: as_csv(t.assign(Label=row % 2, activityID=row % 2, subject=row // 4)),
}


@pytest.mark.parametrize("way", WAYS)
def test_a_way_of_saving_changes_nothing(folder, way):
    corpus, plain = seqkern.load_corpus(folder(WAYS[way], "other")), seqkern.load_corpus(folder())
    assert (corpus.columns, values(corpus), corpus.digest) == (list("xyz"), values(plain), plain.digest)


def test_what_is_left_out_is_named_and_can_be_kept(folder):
    data = folder(lambda t, row: t.assign(time=clock(row), note="ok").to_csv())
    assert "(unnamed) (an index), time (time), note (text)" in seqkern.load_corpus(data).describe()
    assert seqkern.load_corpus(data, keep_column="Time", ignore_column="y").columns == ["x", "z", "time"]
    assert "not there: w" in seqkern.load_corpus(data, ignore_column="w").describe()


def test_features_with_such_words_in_their_names_stay(folder):
    names = ["reaction_time", "index_finger", "t"]
    assert seqkern.load_corpus(folder(lambda t, row: as_csv(t.set_axis(names, axis=1)))).columns == names


@pytest.mark.parametrize("header", [False, ["0", "1", "2"]])
@pytest.mark.parametrize("index", [False, True])
def test_columns_without_names_go_by_place(folder, header, index):
    data = folder(lambda t, row: t.to_csv(header=header, index=index), "other")
    assert values(seqkern.load_corpus(data)) == values(seqkern.load_corpus(folder()))
    model = seqkern.train(data, method="vq")
    assert seqkern.score(model, data).summary["accuracy"][0] == 100
    assert seqkern.predict(model, [table.to_numpy() for table in tables(1)])["label"].tolist() == Y.tolist()


def test_a_constant_that_gives_the_class_away_needs_an_answer(folder):
    data = folder(lambda t, row: as_csv(t.assign(mode=row % 2, weight=60 + row // 2)))
    with pytest.raises(SeqkernError, match=r'ignore_column="mode", or use it with keep_column="mode".$'):
        seqkern.load_corpus(data)
    assert seqkern.load_corpus(data, ignore_column="mode").columns == [*"xyz", "weight"]
    assert seqkern.load_corpus(data, keep_column="mode").columns == [*"xyz", "mode", "weight"]
    X = [table.assign(mode=row % 2) for row, table in enumerate(tables())]
    with pytest.raises(SeqkernError, match="gives the class away"):
        seqkern.train(X, Y)
    model = seqkern.train(X, Y, method="vq", ignore_column="mode")
    assert seqkern.predict(model, X)["label"].tolist() == model.predict(X).tolist() == Y.tolist()


def test_a_label_appended_to_arrays_needs_an_answer_too(tmp_path):
    for row, table in enumerate(tables()):
        (tmp_path / Y[row]).mkdir(exist_ok=True)
        np.save(tmp_path / Y[row] / f"{row}.npy", table.assign(last=row % 2).to_numpy())
    with pytest.raises(SeqkernError, match='ignore_column="column 4"'):
        seqkern.load_corpus(tmp_path)
    assert seqkern.load_corpus(tmp_path, ignore_column=4).n_features == 3


def test_prediction_takes_the_trained_columns_by_name(folder):
    model = seqkern.train(folder(WAYS["timestamp"]), method="vq")
    new = folder(lambda t, row: as_csv(t[list("zyx")].assign(battery=np.cos(t["y"]))), "new", seed=1)
    assert seqkern.predict(model, new)["label"].tolist() == sorted(Y)
    assert model.predict([t[list("zyx")].assign(time=clock(0)) for t in tables(1)]).tolist() == Y.tolist()
    with pytest.raises(SeqkernError, match="has the columns x, y, and needs x, y, z"):
        seqkern.predict(model, folder(lambda t, row: as_csv(t[list("xy")]), "narrow"))


def test_arrow_tables_go_by_name_as_dataframes_do():
    model = seqkern.train(tables(), Y, method="vq")
    assert model.predict([pyarrow.table(table[list("zyx")]) for table in tables(1)]).tolist() == Y.tolist()


def test_a_released_model_still_takes_every_column(tmp_path):
    model = seqkern.load_model(ROOT / "tests/fixtures/format-1/vq.seqkern")
    frames = strokes()[0][0]
    pd.DataFrame(frames, columns=["time", "x", "y"]).to_csv(tmp_path / "a.csv", index=False)
    shares = seqkern.predict(model, tmp_path / "a.csv")[model.classes_.astype(str)]
    np.testing.assert_allclose(shares, model.predict_proba([frames]), atol=1e-7)


def test_a_file_with_other_columns_is_refused(folder):
    data = folder(lambda t, row: as_csv({3: t.rename(columns={"z": "w"}), 4: t.assign(v=t["x"])}.get(row, t)))
    with pytest.raises(
        SeqkernError, match=r"(?s)2 of 12.*04.csv: has a column v.*03.csv: has the columns x, y, w"
    ):
        seqkern.load_corpus(data)


@pytest.mark.parametrize(
    ("text", "options", "expected"),
    [
        ("NA,2.5\n1,3\n3,\n5,4\n", {}, [[1, 2.5], [1, 3], [3, 3.5], [5, 4]]),
        ("level\n1,5\n2,25\n3\n", {}, [[1.5], [2.25], [3]]),
        ("1,5\n-0,25\n", {}, [[1.5], [-0.25]]),
        ("1,5\n2,25\n", {"decimal": ","}, [[1.5], [2.25]]),
        ("time x\n10:00:00 1,5\n10:00:01 -2,25\n", {}, [[1.5], [-2.25]]),
        ('"x" \n"1.5" \n"2.25" \n', {}, [[1.5], [2.25]]),
        ("1,5\n2,25\n", {"decimal": "."}, [[1, 5], [2, 25]]),
        ("a;b\n1.250,5;2\n3;1\n", {}, [[1250.5, 2], [3, 1]]),
        ("a;b\n-;-\n1 250,5;2\n3 000;1\n", {}, [[1250.5, 2], [3000, 1]]),
        ("a,b\n1,2\n3,1\n,\nNaN,NaN\n", {}, [[1, 2], [3, 1]]),
    ],
)
def test_small_tables(tmp_path, text, options, expected):
    (tmp_path / "a.csv").write_text(text)
    assert values(seqkern.load_corpus(tmp_path / "a.csv", labelled=False, **options)) == [expected]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("1,5\n2,25\n", "one number or two.*decimal="),
        ("a,b\n1,2\nerror,3\n4,5\n6,7\n8,9\n", "the row 'error,3' has something else"),
        ("1.5,#DIV/0!\n3,4\n5,6\n", "the row '1.5,#DIV/0!'"),
        ("a,b\n" + "1.5,2\n" * 200 + '"1,250",3\n', "1,250 may be thousands"),
        ("a,b\n#DIV/0!,2\n3,4\n5,6\n", "the row '#DIV/0!,2'"),
        ("a,b\n1,(2)\n3,(4)\n5,(6)\n", "has something else"),
        ("a,b\n1,2\n3,4\n5,6\n7", "the row '7' has 1 cell,"),
        ("a,b\n1,2\n" + "NA,3\n" * 8 + "4,5\n" * 12, "8 in a row: too many to interpolate"),
    ],
)
def test_doubtful_tables_are_refused(tmp_path, text, message):
    (tmp_path / "a.csv").write_text(text)
    with pytest.raises(SeqkernError, match=message):
        seqkern.load_corpus(tmp_path / "a.csv", labelled=False)


def test_padding_and_gaps_in_arrays(caplog):
    X = [table.to_numpy()[: 10 + row] for row, table in enumerate(tables(length=25))]
    padded = np.full((len(X), 25, 3), np.nan)
    for row, frames in enumerate(X):
        frames = X[row] = np.r_[frames[:3], [(frames[2] + frames[3]) / 2], frames[3:]]
        padded[row, : len(frames)] = frames
    padded[0, 3, 1] = np.nan
    expected = seqkern.train(X, Y, method="vq").predict_proba(X)
    np.testing.assert_allclose(seqkern.train(padded, Y, method="vq").predict_proba(padded), expected)
    assert "Interpolated 1 missing value, in 1 of 12" in caplog.text


def test_arrays_with_their_features_first_are_spotted(tmp_path):
    (tmp_path / "up").mkdir()
    for length in (30, 35, 42):
        np.save(tmp_path / f"up/{length}.npy", np.random.default_rng(length).normal(size=(5, length)))
    with pytest.raises(SeqkernError, match=r"need transposing.*transpose=True"):
        seqkern.load_corpus(tmp_path, skip_unusable=True)
    shapes = [record.data.shape for record in seqkern.load_corpus(tmp_path, transpose=True).sequences()]
    assert shapes == [(30, 5), (35, 5), (42, 5)]


def long_table():
    facts = (
        {"series_id": f"{row:02}", "time": clock(row), "label": y, "subject": row // 4}
        for row, y in enumerate(Y)
    )
    return pd.concat(
        [table.assign(**own) for table, own in zip(tables(), facts, strict=True)], ignore_index=True
    )


def saved(table, path):
    {".csv": table.to_csv, ".parquet": table.to_parquet, ".xlsx": table.to_excel}[path.suffix](path)
    return path


@pytest.mark.parametrize("form", ["a.csv", "a.parquet", "a.xlsx", "memory"])
def test_a_long_table_in_any_order_of_rows(tmp_path, form):
    shuffled = long_table().sample(frac=1, random_state=0).sort_values("series_id", kind="stable")
    data = shuffled if form == "memory" else saved(shuffled, tmp_path / form)
    corpus = seqkern.load_corpus(data)
    assert values(corpus) == [table.to_numpy().tolist() for table in tables()]
    assert (corpus.labels.tolist(), corpus.table.speaker.nunique()) == (Y.tolist(), 3)
    model = seqkern.train(data, method="vq")
    assert model.predict(data).tolist() == Y.tolist()
    new = seqkern.predict(model, long_table().drop(columns="label"))
    assert (new["sequence_id"][3], new["label"].tolist()) == ("03", Y.tolist())


def test_a_long_tables_folds_read_back(command, tmp_path):
    saved(long_table(), tmp_path / "a.csv")
    first = command("evaluate", "a.csv", "-m", "vq", "--out", "one").out
    command("evaluate", "one/folds.csv", "-m", "vq", "--out", "two")
    assert "3 folds by subject" in first
    one, two = (pd.read_csv(f"{name}/predictions.csv") for name in ("one", "two"))
    assert one[["name", "margin"]].equals(two[["name", "margin"]])
    assert pd.read_csv(io.StringIO(command("inspect", "a.csv").out))["item"].tolist() == list(range(12))


def test_trials_that_are_numbered_afresh_stay_apart():
    table = (
        long_table()
        .assign(trial=np.arange(240) // 40 % 2, time=np.arange(240) % 20)
        .drop(columns="series_id")
    )
    assert values(seqkern.load_corpus(table)) == [each.to_numpy().tolist() for each in tables()]


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (
            lambda t: t.assign(series_id=t["subject"]),
            r'label changes within.*id_column=\["series_id", "label"\]',
        ),
        (lambda t: t.melt(["series_id", "time", "label", "subject"]), "a row for each variable"),
        (lambda t: t.drop(columns=["series_id", "subject"]), "id_column="),
        (lambda t: t.assign(series_id=t["series_id"].mask(t.index == 5)), "some rows have no series_id"),
    ],
)
def test_a_doubtful_long_table_is_refused(change, message):
    with pytest.raises(SeqkernError, match=message):
        seqkern.load_corpus(change(long_table()))


FLAT_ARFF = (
    "@relation p\n"
    + "".join(f"@attribute att{i} numeric\n" for i in range(3))
    + "@attribute target {1,2}\n@data\n"
)


@pytest.mark.parametrize(
    ("suffix", "text"),
    [
        (".tsv", "1\t0.5\t2\t3\n2\t4\t5\tNaN\n"),
        (".tsv", 'Pens;;;\n\n"1";"0,5";"2";"3"\n;;;\n2;4;5;NA\n'),
        (".txt", "  1.0000000e+00  5.0e-01  2  3\n  2.0000000e+00  4  5  NaN\n"),
        (".arff", FLAT_ARFF + "0.5,2,3,1\n4,5,?,2\n"),
    ],
)
def test_the_archives_other_formats(tmp_path, suffix, text):
    for part in ("TRAIN", "TEST"):
        (tmp_path / f"Pen_{part}{suffix}").write_text(text)
    corpus = seqkern.load_corpus(tmp_path)
    assert values(corpus) == [[[0.5], [2], [3]], [[4], [5]]] * 2
    assert (corpus.table.label + corpus.table.split).tolist() == ["1train", "2train", "1test", "2test"]


def test_a_relational_arff(tmp_path):
    header = "@relation p\n@attribute m relational\n@attribute a numeric\n@attribute b numeric\n@end m\n"
    (tmp_path / "a.arff").write_text(header + "@attribute move {up,down}\n@data\n'1,2\\n3,4\\n5,6',down\n")
    corpus = seqkern.load_corpus(tmp_path / "a.arff")
    assert (values(corpus), corpus.labels.tolist()) == ([[[1, 3, 5], [2, 4, 6]]], ["down"])


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("1,2:3,4:c", "label c is not among"),
        ("1,2:a", "header says 2"),
        ("1,2,3:4,5,6:a", "@seriesLength says 2"),
    ],
)
def test_a_ts_file_is_checked_against_its_header(tmp_path, line, message):
    header = "@dimensions 2\n@equalLength true\n@seriesLength 2\n@classLabel true a b\n@data\n"
    (tmp_path / "a.ts").write_text(header + "5,6:7,8:b\n" + line)
    with pytest.raises(SeqkernError, match=f"(?s)1 of 2.*{message}"):
        seqkern.load_corpus(tmp_path / "a.ts")
