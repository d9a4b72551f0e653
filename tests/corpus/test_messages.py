"""What is said about data: its summary, counts and notes."""

import zipfile
from dataclasses import replace

import numpy as np
import pytest

import seqkern
from seqkern import SeqkernError
from seqkern.core.messages import count_of, say_notes
from seqkern.core.protocols import Protocol
from seqkern.corpus.groups import pools_of
from seqkern.corpus.splits import make_folds
from seqkern.corpus.unions import with_shared_classes
from seqkern.tasks.regression import with_targets


def series(labels, *lengths, width=2, **columns):
    rng = np.random.default_rng(len(labels))
    X = [seqkern.Frames(rng.normal(size=(length, width))) for length in lengths or [5] * len(labels)]
    return seqkern.make_corpus(X, list(labels), **columns)


def test_a_count_takes_the_singular_for_one_only():
    assert [count_of(count, "file") for count in (0, 1, 1200)] == ["0 files", "1 file", "1,200 files"]
    assert [count_of(count, "class is", "classes are") for count in (1, 2)] == ["1 class is", "2 classes are"]


def test_one_odd_sequence_is_spoken_of_in_the_singular():
    corpus = series("abc", age=["1", "2", ""])
    with pytest.raises(SeqkernError, match="1 sequence has no age"):
        pools_of(corpus, "age")
    with pytest.raises(SeqkernError, match="1 value is not a number"):
        with_targets(corpus, ["age"])
    notes = " ".join(with_shared_classes(corpus, series("abbd"))[2])
    assert "1 test sequence with an unknown label" in notes
    assert "1 training sequence of" in notes


def test_a_note_is_one_line_without_control_codes(caplog):
    say_notes(["word " * 50 + "\x1b[2J.wav"])
    assert caplog.messages == ["Note: " + "word " * 50 + r"\x1b[2J.wav"]


@pytest.mark.parametrize(
    ("seconds", "extent"),
    [
        ([0.5], "1 recording of 0.50 s"),
        ([0.5, 0.5], "2 recordings of 0.50 s, 1.0 s in all"),
        ([30, 60], "2 recordings of 30.00 to 60.00 s, 1.5 minutes in all"),
    ],
)
def test_the_extent_of_audio_has_no_empty_range_or_total(seconds, extent):
    rng = np.random.default_rng(0)
    corpus = seqkern.make_corpus([(rng.normal(size=int(8000 * length)), 8000) for length in seconds])
    assert corpus.describe().startswith(f"Sequences from Python: {extent}, analysed at 8,000 Hz\n")


def test_the_extent_of_frames_has_no_empty_range_or_wrong_plural():
    assert ": 1 sequence of 1 frame, 1 feature a frame\n" in series("a", 1, width=1).describe()
    assert ": 2 sequences of 1 to 4 frames, 2 features a frame\n" in series("ab", 1, 4).describe()


@pytest.mark.parametrize("title", ["Synthetic letters", "letters.csv"])
def test_synthetic_data_is_marked_once(title):
    assert replace(series("ab"), title=title, synthetic=True).describe().lower().count("synthetic") == 1


def test_data_to_be_labelled_gets_one_line_and_data_to_learn_from_a_summary(command, sound):
    for name in ("a/1", "a/2", "b/1", "b/2"):
        sound(f"data/{name}.wav")
    sound("new.wav", rate=16_000)
    assert "Speakers: unknown" in command("inspect", "data").err
    assert "Speakers: unknown" in command("train", "data", "-m", "chance", "--out", "model.seqkern").err
    assert command("predict", "model.seqkern", "new.wav").err == "new.wav: 1 recording of 0.20 s\n"


def test_a_zip_with_a_damaged_directory_is_named(command, tmp_path):
    with zipfile.ZipFile(path := tmp_path / "data.zip", "w") as archive:
        archive.writestr("a/1.wav", "")
    path.write_bytes(path.read_bytes().replace(b"PK\1\2", b"PK\0\0"))
    assert "data.zip: cut short, damaged" in command("inspect", path, fails=True).error


@pytest.mark.parametrize(
    "text", ["", "path,fold\na.wav,1\n", "file,fold\na.wav,1\na.wav,2\n", 'file,fold\n"a']
)
def test_a_faulty_file_of_folds_is_named(text, tmp_path):
    (path := tmp_path / "folds.csv").write_text(text)
    table = series("ab").table.assign(path=["a.wav", "b.wav"])
    with pytest.raises(SeqkernError, match=r"folds\.csv: "):
        make_folds(table, Protocol(kind="given", folds_file=str(path)))
