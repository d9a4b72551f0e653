import struct

import numpy as np
import pandas as pd
import pytest

from seqkern.core.errors import SeqkernError
from seqkern.corpus.loader import load_corpus
from seqkern.corpus.options import DataOptions
from seqkern.io.tables.csv_files import write_csv

UNLABELLED = DataOptions(labelled=False)
FRAMES = np.array([[1.5, -2], [0.25, 4], [3, 1000]], np.float32)
MFCC, COMPRESSED, CHECKSUM = 6, 0o2000, 0o10000
TS_HEADER = "# a comment\n@problemName Pen\n@timeStamps false\n@classLabel true 01 b\n@DATA\n"


def htk(body, n_frames=3, frame_bytes=8, kind=MFCC, order=">"):
    return struct.pack(f"{order}iihh", n_frames, 100_000, frame_bytes, kind) + body


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.csv", b"1.5,-2\n0.25,4\n3,1e3\n"),
        ("a.CSV", b"\xef\xbb\xbfx;y\r\n1,5;-2\r\n0,25;4\r\n\r\n3;1000\r\n"),
        ("a.csv", b"1.5  -2\n0.25 4\n3 1000"),
        ("a.htk", htk(FRAMES.astype(">f4").tobytes())),
        ("a.mfc", htk(FRAMES.astype("<f4").tobytes(), order="<")),
        ("a.mfcc", htk(FRAMES.astype(">f4").tobytes() + b"xx", kind=MFCC | CHECKSUM)),
        ("a.htk", htk(struct.pack(">4f6h", 4, 1, 0, 10, 6, -12, 1, -6, 12, 990), 7, 4, MFCC | COMPRESSED)),
        ("a.ts", b"@classLabel false\n@data\n1.5,0.25,3,?:-2,4,1000,NaN\n"),
    ],
)
def test_every_format_gives_the_same_frames(tmp_path, name, content):
    (tmp_path / name).write_bytes(content)
    np.save(tmp_path / "a.npy", np.asfortranarray(FRAMES))
    corpus = load_corpus(tmp_path / name, UNLABELLED)
    np.testing.assert_array_equal(corpus.utterances()[0].data, FRAMES)
    assert (corpus.sample_rate, corpus.n_features, corpus.table.duration[0]) == (None, 2, 3)
    assert corpus.table.digest[0] == load_corpus(tmp_path / "a.npy", UNLABELLED).table.digest[0]


def test_a_vector_is_a_sequence_of_one_feature(tmp_path):
    np.save(tmp_path / "a.npy", np.arange(4))
    assert load_corpus(tmp_path / "a.npy", UNLABELLED).utterances()[0].data.tolist() == [[0], [1], [2], [3]]


def test_unusable_frames_are_listed_at_once(tmp_path):
    folder = tmp_path / "up"
    folder.mkdir()
    arrays = {"one": FRAMES, "two": 2 * FRAMES, "wide": np.ones((2, 5)), "nan": FRAMES * np.nan}
    for name, array in (arrays | {"cube": np.ones((2, 2, 2)), "none": FRAMES[:0], "pickle": [{}]}).items():
        np.save(folder / f"{name}.npy", array)
    (folder / "cut.npy").write_bytes((folder / "one.npy").read_bytes()[:-4])
    (folder / "cut.htk").write_bytes(htk(bytes(20)))
    (folder / "samples.htk").write_bytes(htk(bytes(6), frame_bytes=2, kind=0))
    (folder / "ragged.csv").write_text("1.5,2\n3,4,5\n6,7\n")
    (tmp_path / "about.csv").write_text("who,when\n")
    with pytest.raises(SeqkernError, match="9 of 11") as refusal:
        load_corpus(tmp_path)
    causes = [
        "wide.npy: holds frames of dimension 5, where most hold frames of dimension 2",
        "none.npy: empty",
    ]
    causes += [
        "nan.npy: holds NaN",
        "(2, 2, 2)",
        "cut.npy: cut short",
        "cut.htk: cut short",
        "samples or symbols",
    ]
    causes += ["ragged.csv: not a table", "pickle.npy: cut short, or not a NumPy array of numbers"]
    assert [cause for cause in causes if cause not in str(refusal.value)] == []
    summary = load_corpus(tmp_path, DataOptions(skip_unusable=True)).describe()
    assert "2 sequences of 3 frames, 2 features" in summary
    assert "about.csv" in summary


def test_a_uea_problem_is_a_split_and_survives_a_manifest(tmp_path):
    folder = tmp_path / "Pen"
    folder.mkdir()
    (folder / "Pen_TRAIN.ts").write_text(TS_HEADER + "1,2,3:4,5,6:01\n7,8:9,10:b\n")
    (folder / "Pen_TEST.ts").write_text(TS_HEADER + "0:1:b\n")
    (folder / "Pen_eq_TRAIN.ts").write_text(TS_HEADER + "0:2:b\n")
    corpus = load_corpus(folder)
    assert corpus.table[["name", "label", "split"]].to_numpy().tolist() == [
        ["Pen_TRAIN.ts#0", "01", "train"],
        ["Pen_TRAIN.ts#1", "b", "train"],
        ["Pen_TEST.ts#0", "b", "test"],
    ]
    assert [utterance.data.tolist() for utterance in corpus.utterances([1, 2])] == [
        [[7, 9], [8, 10]],
        [[0, 1]],
    ]
    write_csv(corpus.manifest(tmp_path), tmp_path / "m.csv")
    pd.testing.assert_frame_equal(load_corpus(tmp_path / "m.csv").table, corpus.table)
    with pytest.raises(SeqkernError, match="several problems: Pen, Pen_eq"):
        load_corpus(folder.rename(tmp_path / "other"))


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (
            TS_HEADER + "1,?,?,?,3:b\n1,2:3:b\nx:b\n",
            "#0: holds NaN.*\n.*#1: its dimensions differ.*\n.*#2: .*not a number",
        ),
        (TS_HEADER.replace("Stamps false", "Stamps true"), "time stamps"),
        ("@targetLabel true\n@data\n1,2:0.5\n", "regression"),
        ("let x = 1;", "no @data"),
    ],
)
def test_faults_in_a_ts_file_are_named(tmp_path, text, message):
    (tmp_path / "a.ts").write_text(text)
    with pytest.raises(SeqkernError, match=message):
        load_corpus(tmp_path / "a.ts")


def test_a_manifest_of_frames_takes_no_segments_or_audio(tmp_path, sound):
    sound("a.wav")
    np.save(tmp_path / "a.npy", FRAMES)
    (tmp_path / "a.ts").write_text(TS_HEADER + "0:1:b\n")
    (tmp_path / "m.csv").write_text("path,start,item\na.npy,,\na.ts,,0\na.npy,1,\na.ts,,1\na.wav,,\n")
    with pytest.raises(
        SeqkernError, match=r"only audio can be cut.*\n.*item from 0 to 0.*\n.*a.wav: holds audio"
    ):
        load_corpus(tmp_path / "m.csv", UNLABELLED)
