"""Synthetic calls, some of which touch, in noise."""

import io
import re
import shutil
import subprocess
import sys
from itertools import pairwise
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import soundfile
from sklearn.exceptions import NotFittedError
from toy import calls, strokes, write_calls

import seqkern
from seqkern import SeqkernError
from seqkern.core.protocols import Protocol
from seqkern.core.records import Event
from seqkern.corpus.annotations import load_annotated
from seqkern.corpus.options import DataOptions
from seqkern.corpus.splits import make_folds
from seqkern.detection.streams import StreamBuffer
from seqkern.io.label_files import read_labels
from seqkern.io.rows import STRATUM
from seqkern.metrics.events import event_counts

RATE = 11_025
# Noise that grows by 5 dB for a moment, which is too little for a sound.
SWELL = np.random.default_rng(1).normal(0, 0.01, 33_000) * np.repeat([1, 1, 1, 1, 1, 1.8, 1, 1, 1, 1], 3300)


@pytest.fixture(scope="module")
def songs(tmp_path_factory):
    return write_calls(tmp_path_factory.mktemp("calls") / "songs", RATE)


@pytest.fixture(scope="module")
def finder(songs):
    seqkern.train(songs, events=True, out=songs.with_name("finder"))
    return songs.with_name("finder")


@pytest.fixture(scope="module")
def of_clips(songs):
    parts = [calls(seed, RATE, pauses=(0.3, 0.5)) for seed in range(5)]
    cuts = [
        (samples[round((start - 0.05) * RATE) : round((end + 0.05) * RATE)], label)
        for samples, events in parts
        for start, end, label in events
    ]
    return seqkern.train(
        *map(list, zip(*cuts, strict=True)), sample_rate=RATE, n_subspaces=2, n_convolutions=100
    )


def test_a_recording_that_was_encoded_again_stays_with_its_original(songs, tmp_path):
    folder = Path(shutil.copytree(songs, tmp_path / "songs"))
    original = max(folder.glob("*.wav"), key=lambda path: path.with_suffix(".txt").stat().st_size)
    samples, rate = soundfile.read(original)
    soundfile.write(folder / "again.ogg", 0.5 * samples, rate)
    shutil.copy(original.with_suffix(".txt"), folder / "again.txt")
    table = load_annotated(folder, DataOptions()).table
    pair = set(np.flatnonzero(table["name"].isin(["again.ogg", original.name])))
    folds = make_folds(table.assign(**{STRATUM: "x"}), Protocol(kind="random", n_folds=len(table) - 1))
    assert [set(test) for _, test in folds if len(test) > 1] == [pair]


def counted(found, true, tolerance=0.03):
    return event_counts(true, [Event(*row) for row in found[["start", "end", "label"]].to_numpy()], tolerance)


def fed(detector, samples, sizes):
    """The events, each with how much had been fed when it came."""
    chunks = np.split(samples, np.cumsum(sizes)[np.cumsum(sizes) < len(samples)])
    found = [event | {"at": detector.seconds} for chunk in chunks for event in detector.feed(chunk)]
    return pd.DataFrame(found + [event | {"at": detector.seconds} for event in detector.finish()])


@pytest.mark.parametrize(("rate", "gain"), [(RATE, 1), (44_100, 0.05)])
def test_events_that_touch_are_found_at_any_rate_and_level(finder, rate, gain):
    samples, true = calls(99, rate, n=40)
    assert sum(a.end == b.start for a, b in pairwise(true)) > 5
    counts = counted(seqkern.detect(finder, seqkern.Waveform(gain * samples, rate)), true)
    assert counts["n_edits"] <= 1
    assert counts["n_matched"] >= 38


@pytest.mark.parametrize("kind", ["events", "sounds", "windows"])
def test_chunks_change_nothing_and_events_come_within_a_second(kind, finder, of_clips):
    samples, _ = calls(98, 16_000, pauses=(0.3, 0.9))
    model, options = (
        (finder, {}) if kind == "events" else (of_clips, {"window": 0.5} if kind == "windows" else {})
    )
    sizes = np.random.default_rng(0).integers(0, 900, 2000)
    whole, live = (
        fed(seqkern.Detector(model, 16_000, **options), samples, own) for own in ([len(samples)], sizes)
    )
    assert len(whole) >= 6
    pd.testing.assert_frame_equal(live.drop(columns="at"), whole.drop(columns="at"), atol=2e-4, rtol=0)
    assert (live["at"] - live["end"]).max() < 1


@pytest.mark.parametrize("kind", ["events", "sounds", "windows"])
def test_what_is_kept_of_a_stream_does_not_grow(kind, finder, of_clips, monkeypatch):
    sizes, append = [], StreamBuffer.append
    monkeypatch.setattr(
        StreamBuffer, "append", lambda buffer, rows: append(buffer, rows) or sizes.append(buffer.rows.size)
    )
    model, options = (
        (finder, {}) if kind == "events" else (of_clips, {"window": 2, "hop": 5} if kind == "windows" else {})
    )
    fed(
        seqkern.Detector(model, RATE, **options),
        np.tile(calls(97, RATE, pauses=(0.3, 0.9))[0], 8),
        [RATE] * 200,
    )
    assert max(sizes) < 4 * RATE


@pytest.mark.parametrize(
    "samples",
    [np.zeros(30_000), np.random.default_rng(0).normal(0, 0.01, 60_000), np.ones(3), np.zeros(0), SWELL],
)
def test_a_recording_with_no_events_gives_none(samples, finder, of_clips):
    for model in (finder, of_clips):
        found = seqkern.detect(model, samples, sample_rate=RATE)
        assert (len(found), list(found)) == (0, ["path", "start", "end", "label", "probability"])


def test_a_model_of_clips_labels_sounds_and_drops_a_strange_one(of_clips):
    samples, true = calls(96, RATE, n=20, pauses=(0.3, 0.6))
    samples = np.concatenate([samples, np.random.default_rng(0).normal(0, 0.2, RATE), samples[: RATE // 4]])
    counts = counted(seqkern.detect(of_clips, samples, sample_rate=RATE), true, 0.05)
    assert counts["n_matched"] >= 18
    assert counts["n_false"] == 0
    assert pd.isna(seqkern.detect(of_clips, samples, sample_rate=RATE, reject=0.05)["label"].iloc[-1])


def test_windows_follow_a_number_over_time():
    rng, levels = np.random.default_rng(0), np.linspace(0, 5, 40)
    model = seqkern.train(
        [level + rng.normal(size=(50, 2)) for level in levels], levels, regress="depth", method="mean-svm"
    )
    found = seqkern.detect(
        model, np.repeat([1, 4], 100)[:, None] + rng.normal(size=(200, 2)), window=5, hop=10, sample_rate=10
    )
    assert list(found) == ["path", "start", "end", "depth", "depth_low", "depth_high"]
    np.testing.assert_allclose(found[["start", "end", "depth"]], [[0, 5, 1], [10, 15, 4]], atol=0.5)


@pytest.mark.parametrize("raw", [False, True])
def test_a_pipe_gets_each_event_while_it_is_open(finder, raw):
    samples, true = calls(95, RATE)
    soundfile.write(wav := io.BytesIO(), np.tile(samples, 2), RATE, format="WAV")
    command = [
        sys.executable,
        "-c",
        "from seqkern.cli.app import main; main()",
        "detect",
        finder,
        "-",
        *["--sample-rate", str(RATE)] * raw,
    ]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as process:
        process.stdin.write(wav.getvalue()[44 * raw : 44 + 2 * round((true[2].end + 1) * RATE)])
        process.stdin.flush()
        lines = [process.stdout.readline().decode().split(",") for _ in range(4)]
        process.communicate()
    assert [line[3] for line in lines] == ["label", *(event.label for event in true[:3])]
    assert process.returncode == 0


def test_from_an_annotated_folder_to_label_files(command, songs):
    shutil.copytree(songs, "annotated")
    samples, true = calls(94, RATE)
    Path("new").mkdir()
    soundfile.write("new/morning.wav", samples, RATE)
    command("evaluate", "annotated", "--events", "--folds", "2", "--out", "events")
    command("train", "annotated", "--events", "--out", "song.seqkern")
    command("detect", "song.seqkern", "new", "--format", "audacity", "--out", "labels")
    assert [event.label for event in read_labels(Path("labels/morning.txt"))] == [
        event.label for event in true
    ]
    summary = pd.read_csv("events/summary.csv")
    assert summary["label_error"][0] < 10
    assert summary["f1"][0] > 85
    assert "data:image/svg" in Path("events/report.html").read_text()
    assert (
        "may hold your own labels"
        in command("detect", "song.seqkern", "new", "--out", "labels", fails=True).error
    )
    assert "Finds events of 3 classes" in command("inspect", "song.seqkern").out
    assert "seqkern detect" in command("predict", "song.seqkern", "new", fails=True).error


def test_a_manifest_gives_what_label_files_give(command, songs, finder):
    rows = [
        (path, *event)
        for path in sorted(songs.glob("*.wav"))
        for event in read_labels(path.with_suffix(".txt")) or [("", "", "")]
    ]
    pd.DataFrame(rows, columns=["path", "start", "end", "label"]).to_csv("list.csv", index=False)
    first, second = (seqkern.score(finder, data) for data in (songs, "list.csv"))
    pd.testing.assert_frame_equal(first.summary.drop(columns="corpus"), second.summary.drop(columns="corpus"))
    assert "7 of 7 sequences are duplicates of training data" in first.notes[0]
    assert (
        command("score", finder, songs, "--events", "--tolerance", "0.5")
        .out.splitlines()[1]
        .endswith("0.5,songs,a trained model")
    )


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("1\t500\tup\n", r"1\.wav: lasts [\d.]+ s, but 1\.txt has an event that ends at 500"),
        (None, r"1\.wav: has no label file"),
        ("x", r"1\.txt, line 1"),
    ],
)
def test_faults_in_a_folder_are_named(command, songs, text, message):
    shutil.copytree(songs, "songs")
    Path("songs/1.txt").unlink() if text is None else Path("songs/1.txt").write_text(text)
    assert re.search(message, command("train", "songs", "--events", "--out", "m", fails=True).error)


def test_points_and_overlaps_are_named(songs, finder, tmp_path, caplog):
    shutil.copy(songs / "1.wav", tmp_path)
    (tmp_path / "1.txt").write_text("0.5\t0.5\tup\n1\t2\tup\n1.5\t2.5\tbuzz\n")
    assert seqkern.score(finder, tmp_path).summary["n_true"][0] == 2
    assert "Left out 1 point label," in caplog.text
    assert "1 event overlaps" in caplog.text


def test_events_in_a_series_of_frames(command):
    rng = np.random.default_rng(0)
    Path("walks").mkdir()
    for number in range(4):
        frames, lines = rng.normal(0, 0.3, (3000, 2)), []
        for start in range(100, 2800, 280):
            length, label = rng.integers(80, 130), rng.choice(["lift", "shake"])
            frames[start : start + length, 0] += 2 * np.sin(
                np.linspace(0, np.pi * (1 if label == "lift" else 21), length)
            )
            lines.append(f"{start / 50}\t{(start + length) / 50}\t{label}\n")
        pd.DataFrame(frames, columns=["x", "y"]).assign(time=np.arange(3000) / 50).to_csv(
            f"walks/{number}.csv", index=False
        )
        Path(f"walks/{number}.txt").write_text("".join(lines))
    command(
        "evaluate",
        "walks",
        "--events",
        "--frame-rate",
        "50",
        "--folds",
        "2",
        "--tolerance",
        "0.4",
        "--out",
        "out",
    )
    assert pd.read_csv("out/summary.csv")["f1"][0] > 90
    command("train", "walks", "--events", "--frame-rate", "50", "--out", "m")
    found = pd.read_csv(io.StringIO(command("detect", "m", "walks/3.csv").out))
    assert counted(found, read_labels(Path("walks/3.txt")), 0.4)["n_matched"] == 10
    for setting, cause in {"frame_rate=50": "--frame-rate", "sample_rate=8000": "for audio"}.items():
        arguments = ["walks", "--events", "--frame-rate", "50", "--set", setting, "--out", "m"]
        assert cause in command("train", *arguments, fails=True).error


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"hop": 1}, "needs window="),
        ({"window": -1}, "at least one sample"),
        ({"format": "raven"}, "out="),
        ({"sample_rate": None}, "sample_rate"),
    ],
)
def test_options_that_make_no_sense_are_refused(of_clips, options, message):
    with pytest.raises(SeqkernError, match=message):
        seqkern.detect(of_clips, np.zeros(9), **{"sample_rate": RATE} | options)


@pytest.mark.parametrize("rate", [0, -50, np.nan, np.inf])
def test_an_impossible_frame_rate_is_named(rate):
    X, y, _ = strokes()
    with pytest.raises(SeqkernError, match="frames must be above 0"):
        seqkern.detect(seqkern.train(X, y, method="chance"), X[0], window=5, sample_rate=rate)


def test_label_files_stay_in_their_folder_for_a_recording_on_another_drive(tmp_path, monkeypatch):
    X, y, _ = strokes()
    np.save(tmp_path / "far.npy", X[0])
    (tmp_path / "list.csv").write_text("path\nfar.npy\n")
    monkeypatch.setattr("seqkern.corpus.listing.relative_path", lambda path, _: path)
    seqkern.detect(
        seqkern.train(X, y, method="chance"), tmp_path / "list.csv", window=5, out=tmp_path / "out"
    )
    assert [file.parent.name for file in tmp_path.rglob("far*.txt")] == ["out"]


def test_a_model_of_events_says_that_it_is_not_trained():
    with pytest.raises(NotFittedError):
        seqkern.EventModel().describe()
    with pytest.raises(SeqkernError, match="has not been trained"):
        seqkern.predict(seqkern.EventModel(), strokes()[0])


def write_glyphs(folder, seeds):
    """Each event starts and ends high or low, and its class is whether the two agree. Its middle says nothing."""
    folder.mkdir()
    for seed in seeds:
        rng, lines = np.random.default_rng(seed), []
        samples = rng.normal(0, 0.003, 8000 * 20)
        for start in np.arange(0.5, 18, 2.4):
            ends = rng.choice([500, 2500], 2)
            pitch = np.repeat([ends[0], 1300, ends[1]], [2400, 8000, 2400])
            samples[round(start * 8000) :][: len(pitch)] += 0.3 * np.sin(2 * np.pi * np.cumsum(pitch) / 8000)
            lines.append(f"{start}\t{start + 1.6}\t{'same' if ends[0] == ends[1] else 'different'}\n")
        soundfile.write(folder / f"{seed}.wav", samples, 8000)
        (folder / f"{seed}.txt").write_text("".join(lines))
    return folder


def test_the_kernels_tell_what_no_part_of_an_event_does(tmp_path):
    model = seqkern.train(write_glyphs(tmp_path / "known", range(6)), events=True, n_copies=0)
    assert seqkern.score(model, write_glyphs(tmp_path / "new", range(6, 9))).summary["f1"][0] > 90


def test_events_are_compared_with_a_baseline_and_cached(songs, tmp_path, monkeypatch):
    asked = {"events": True, "n_folds": 2, "out": tmp_path, "settings": {"n_copies": 0}}
    result = seqkern.evaluate(songs, **asked)
    assert result.summary["method"].tolist() == ["auto", "chance"]
    assert result.summary["f1"][1] < 20 < 85 < result.summary["f1"][0]
    assert set(result.predictions["method"]) == {"auto"}
    monkeypatch.setattr(seqkern.EventModel, "fit", None)
    pd.testing.assert_frame_equal(seqkern.evaluate(songs, **asked).predictions, result.predictions)


def test_a_background_that_gives_the_events_away_is_reported(tmp_path):
    for seed in range(24):
        samples, events = calls(seed, 8000, n=3, pauses=(0.3, 0.5))
        hiss = np.random.default_rng(seed).normal(0, 0.015 * (seed % 2), len(samples))
        soundfile.write(tmp_path / f"{seed}.wav", samples + hiss, 8000)
        (tmp_path / f"{seed}.txt").write_text("".join(f"{a}\t{b}\tbird{seed % 2}\n" for a, b, _ in events))
    notes = seqkern.evaluate(tmp_path, events=True, methods="chance").notes
    assert notes[0].startswith("Possible confound: the background")


@pytest.mark.parametrize("given", [{"groups": range(7)}, {"y": range(7)}, {"sample_rate": 8000}])
def test_a_folder_of_events_takes_no_facts_from_python(songs, given):
    with pytest.raises(SeqkernError, match="brings its own"):
        seqkern.train(songs, events=True, **given)


def test_each_channel_has_its_own_events(tmp_path):
    sides, rows = [calls(seed, 8000) for seed in (1, 2)], []
    length = min(len(samples) for samples, _ in sides)
    soundfile.write(tmp_path / "a.wav", np.column_stack([samples[:length] for samples, _ in sides]), 8000)
    for channel, (_, events) in enumerate(sides):
        rows += [("a.wav", channel, *event) for event in events if event.end < length / 8000]
    pd.DataFrame(rows, columns=["path", "audio_channel", "start", "end", "label"]).to_csv(
        tmp_path / "m.csv", index=False
    )
    model = seqkern.train(tmp_path / "m.csv", events=True, n_copies=0)
    summary = seqkern.score(model, tmp_path / "m.csv").summary
    assert (summary["n_true"][0], summary["recall"][0] > 90) == (len(rows), True)
