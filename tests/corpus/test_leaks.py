"""Without speakers, copies and the segments of one recording still stay on one side."""

import numpy as np
import pandas as pd
import pytest
import soxr
from recorders import babble, encode

import seqkern
from seqkern import Waveform

RATE = 16_000


def groups_of(corpus):
    ties = pd.Series([record.tie for record in corpus.utterances()])
    return sorted(sorted(names) for _, names in corpus.table["name"].groupby(ties))


def test_rescaled_and_encoded_copies_are_tied_to_their_own_original(sound, tmp_path):
    expected = []
    for take in range(8):
        samples, stem = babble(take), f"{'ab'[take % 2]}/{take}"
        sound(f"{stem}.wav", rate=RATE, samples=samples)
        sound(f"{stem}-half.wav", rate=RATE, samples=samples / 2)
        sound(f"{stem}-narrow.flac", rate=8000, samples=soxr.resample(-samples, RATE, 8000))
        encodings = {"mp3": ("mp3", "libmp3lame"), "aac": ("adts", "aac"), "webm": ("webm", "libopus")}
        for suffix, encoding in encodings.items():
            (tmp_path / f"{stem}.{suffix}").write_bytes(encode(samples, RATE, *encoding))
        expected.append(
            sorted(stem + end for end in (".wav", "-half.wav", "-narrow.flac", ".mp3", ".aac", ".webm"))
        )
    corpus = seqkern.load_corpus(tmp_path)
    assert groups_of(corpus) == sorted(expected)
    assert "rescaled or encoded again" in corpus.describe()


@pytest.mark.parametrize("noise", [0.02, 0.002, 0])
def test_takes_of_one_tone_are_no_copies(noise):
    rng, y, time = np.random.default_rng(0), np.tile([400, 700], 8), np.arange(4000) / RATE
    X = [rng.uniform(0.1, 0.5) * np.sin(2 * np.pi * pitch * time) + rng.normal(0, noise, 4000) for pitch in y]
    assert len(groups_of(seqkern.make_corpus(X, y, sample_rate=RATE))) == 16


@pytest.mark.parametrize("kind", ["audio", "frames"])
def test_half_gain_copies_with_random_labels_score_as_chance(kind):
    rng = np.random.default_rng(0)
    originals = [
        babble(take, 0.3) if kind == "audio" else rng.normal(rng.normal(size=4), size=(30, 4))
        for take in range(40)
    ]
    X = [
        Waveform(x * gain, RATE) if kind == "audio" else (x * gain).round(5)
        for gain in (1, 0.5)
        for x in originals
    ]
    result = seqkern.evaluate(X, np.tile(list("abcd"), 20), methods="nearest-frame")
    assert all(set(train % 40).isdisjoint(test % 40) for train, test in result.folds)
    assert result.summary["uar"][0] < 50


def test_a_copy_in_the_test_corpus_is_not_trained_on():
    X = [Waveform(babble(take, 0.3), RATE) for take in range(12)]
    test = [Waveform(X[0].samples / 3, RATE), *X[9:]], list("abab")
    result = seqkern.evaluate(X[:9], list("ababababa"), test=test, methods="chance")
    assert result.folds[0][0].tolist() == list(range(1, 9))


@pytest.fixture
def segments(sound, tmp_path):
    def write(labels, **columns):
        rows = [
            {"path": sound(f"{take}.wav", 2).name, "label": label, "start": part / 2, "end": part / 2 + 0.5}
            for take, label in enumerate(labels)
            for part in range(4)
        ]
        pd.DataFrame(rows).assign(**columns).to_csv(tmp_path / "m.csv", index=False)
        return tmp_path / "m.csv"

    return write


def parted(result):
    return {take for train, test in result.folds for take in set(train // 4) & set(test // 4)}


@pytest.mark.parametrize("columns", [{}, {"speaker": "me"}, {"split": ["train", "test"] * 12}])
def test_segments_of_one_recording_stay_together(segments, columns):
    result = seqkern.evaluate(segments("ababab", **columns), methods="chance")
    assert parted(result) == set()
    assert len(groups_of(result.corpus)) == 6
    assert "Segments of one recording stay in one fold." in result.notes


def test_only_a_class_with_one_recording_is_parted_and_that_is_said(segments):
    result = seqkern.evaluate(segments("ababc"), methods="chance")
    assert parted(result) == {4}
    assert "not a figure for new recordings" in " ".join(result.notes)


def test_a_split_that_is_asked_for_is_kept(segments):
    result = seqkern.evaluate(
        segments("abab", split=["train", "test"] * 8), methods="chance", protocol="given"
    )
    assert [len(side) for side in result.folds[0]] == [8, 8]


@pytest.mark.parametrize("name", ["holdout", "test_other", 3])
def test_a_split_of_another_name_from_python_is_not_trained_on(name):
    X = [seqkern.Frames(x) for x in np.random.default_rng(0).normal(size=(4, 5, 2))]
    with pytest.raises(seqkern.SeqkernError, match=f"split holds {name}, "):
        seqkern.make_corpus(X, list("abab"), split=["Train", None, "test", name])
