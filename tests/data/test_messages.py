"""What is said about data: its summary, counts and notes."""

import numpy as np
import pytest

import seqkern
from seqkern import SeqkernError
from seqkern.core.messages import count_of, say_notes
from seqkern.data.combining import across
from seqkern.data.pooling import pools_of
from seqkern.data.targets import with_targets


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
    notes = " ".join(across(corpus, series("abbd"))[1])
    assert "1 test sequence with an unknown label" in notes
    assert "1 training sequence of" in notes


def test_a_note_is_one_line_without_control_codes(caplog):
    say_notes(["word " * 50 + "\x1b[2J.wav"])
    assert caplog.messages == ["Note: " + "word " * 50 + r"\x1b[2J.wav"]
