"""Which recordings `detect` goes through, and what it does with those that it can't use."""

import io
import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import soundfile
from toy import calls, strokes, write_calls

import seqkern
from seqkern import SeqkernError
from seqkern.io.audio import waveforms
from seqkern.io.label_files import read_labels

RATE = 11_025
LEFT, RIGHT = (calls(seed, RATE, pauses=(0.3, 0.5)) for seed in (50, 51))


@pytest.fixture(scope="module")
def finder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("calls")
    seqkern.train(write_calls(folder / "songs", RATE), events=True, out=folder / "finder")
    return folder / "finder"


@pytest.fixture(autouse=True)
def new(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("new").mkdir()
    soundfile.write("new/ann_1.wav", LEFT[0], RATE)
    soundfile.write("new/bob_1.flac", RIGHT[0], RATE)


def assert_same(found, true):
    assert list(found["label"]) == [event.label for event in true]
    np.testing.assert_allclose(found["start"], [event.start for event in true], atol=0.05)


def paths(found):
    return [Path(path).as_posix() for path in found["path"].unique()]


@pytest.mark.parametrize("data", ["new", ["new/ann_1.wav", "new/bob_1.flac"]])
def test_a_pattern_and_a_second_table_select_recordings(finder, data):
    Path("people.csv").write_text("speaker,site\nann,north\nbob,south\n")
    found = seqkern.detect(finder, data, pattern="{speaker}_*", join="people.csv", where="site=south")
    assert paths(found) == ["new/bob_1.flac"]
    assert_same(found, RIGHT[1])


def test_an_archive_is_searched_as_its_folder_is(finder):
    shutil.make_archive("packed", "zip", ".", "new")
    assert paths(seqkern.detect(finder, "packed.zip", out="out")) == [
        "packed.zip/ann_1.wav",
        "packed.zip/bob_1.flac",
    ]
    assert sorted(file.name for file in Path("out").iterdir()) == ["ann_1.txt", "bob_1.txt"]


def test_what_lies_beside_recordings_hides_none_of_them(finder, caplog):
    whole = seqkern.detect(finder, "new")
    Path("new/ann_1.txt").write_text("0\t1\tup\n")
    Path("new/events.csv").write_text("path,start,end,label\nann_1.wav,0,1,up\nbob_1.flac,0,1,up\n")
    for number in range(3):
        np.save(f"new/{number}.npy", np.ones((5, 2)))
    pd.testing.assert_frame_equal(seqkern.detect(finder, "new"), whole)
    assert "ann_1.txt" not in caplog.text


def test_a_split_may_have_any_name(finder):
    for split in ("train", "test", "later"):
        shutil.copytree("new", f"all/{split}")
    assert len(paths(seqkern.detect(finder, "all"))) == 6


@pytest.mark.parametrize("sought_seconds", [0, 120])
def test_segments_give_events_in_the_recordings_own_time(finder, monkeypatch, sought_seconds):
    monkeypatch.setattr("seqkern.corpus.long_recordings._SOUGHT_SECONDS", sought_seconds)
    true = LEFT[1]
    spans = [(true[first].start - 0.2, true[last].end + 0.2) for first, last in [(8, 9), (2, 4), (3, 5)]]
    pd.DataFrame(spans, columns=["start", "end"]).assign(path="new/ann_1.wav").to_csv("list.csv", index=False)
    found = seqkern.detect(finder, "list.csv", out="out", format="textgrid")
    assert list(found) == ["path", "start", "end", "label", "probability"]
    assert_same(found, true[2:6] + true[8:10])
    assert_same(pd.DataFrame(read_labels(Path("out/new/ann_1.TextGrid"))), true[2:6] + true[8:10])
    assert_same(seqkern.detect(finder, seqkern.Recording("new/ann_1.wav", *spans[0])), true[8:10])


def test_each_channel_has_its_own_rows_and_label_file(command, finder):
    length = max(len(LEFT[0]), len(RIGHT[0]))
    sides = [np.pad(samples, (0, length - len(samples)), "wrap") for samples, _ in (LEFT, RIGHT)]
    soundfile.write("call.wav", np.column_stack(sides), RATE)
    Path("list.csv").write_text("path,audio_channel\ncall.wav,0\ncall.wav,1\nnew/ann_1.wav,\n")
    printed = command("detect", finder, "list.csv", "--out", "out").out
    assert printed.startswith("path,start,end,label,probability,audio_channel\n")
    found = pd.read_csv(io.StringIO(printed), dtype={"audio_channel": "Int64"})
    pd.testing.assert_frame_equal(found, seqkern.detect(finder, "list.csv"))
    for channel, (_, true) in enumerate((LEFT, RIGHT)):
        assert_same(found[found["audio_channel"] == channel][:12], true)
        assert_same(pd.DataFrame(read_labels(Path(f"out/call_channel{channel}.txt")))[:12], true)


@pytest.mark.parametrize(
    ("row", "cause"),
    [
        ("bad.wav,,,", "bad.wav: .*not audio"),
        ("gone.wav,,,", "gone.wav: missing"),
        ("frames.npy,,,", "frames.npy: holds frames, but the model was trained on audio"),
        ("nan.wav,,,", "nan.wav: holds NaN"),
        ("new/bob_1.flac,1,500,", "bob_1.flac@1-500.*: the recording ends at"),
        ("late.ogg,500,510,", "late.ogg@500-510: it starts after the recording ends"),
        ("new/bob_1.flac,2,1,", "end after it starts"),
        ("new/bob_1.flac,,,3", "has no channel 3"),
        ("new/bob_1.flac,,,left", "its audio_channel is left"),
    ],
)
def test_an_unusable_recording_is_named_or_skipped(finder, caplog, row, cause):
    Path("bad.wav").write_text("not audio at all")
    np.save("frames.npy", np.ones((5, 2)))
    soundfile.write("nan.wav", np.full(RATE, np.nan), RATE, "FLOAT")
    soundfile.write("late.ogg", LEFT[0][:RATE], RATE)
    Path("list.csv").write_text(f"path,start,end,audio_channel\n{row}\nnew/ann_1.wav,,,\n")
    with pytest.raises(SeqkernError, match=cause) as refusal:
        seqkern.detect(finder, "list.csv")
    assert "skip_unusable=True" in str(refusal.value)
    assert_same(seqkern.detect(finder, "list.csv", skip_unusable=True, out="out"), LEFT[1])
    assert "Skipped" in caplog.text
    assert [file.name for file in Path("out").rglob("*.txt")] == ["ann_1.txt"]


def test_one_argument_may_be_skipped_whole_but_not_all(finder):
    soundfile.write("nan.wav", np.full(RATE, np.nan), RATE, "FLOAT")
    Path("bad.wav").write_text("not audio at all")
    assert len(paths(seqkern.detect(finder, ["bad.wav", "new"], skip_unusable=True))) == 2
    with pytest.raises(SeqkernError, match=r"nan\.wav: holds NaN or infinity\.$"):
        seqkern.detect(finder, ["bad.wav", "nan.wav"], skip_unusable=True)


def test_each_recording_is_decoded_once(finder, monkeypatch):
    decoded, mono_blocks = [], waveforms.mono_blocks
    monkeypatch.setattr(
        waveforms, "mono_blocks", lambda path, *rest: decoded.append(path) or mono_blocks(path, *rest)
    )
    seqkern.detect(finder, "new", skip_unusable=True)
    assert [Path(path).name for path in decoded] == ["ann_1.wav", "bob_1.flac"]


@pytest.mark.parametrize(
    ("data", "rates", "message"),
    [
        ("new", {"sample_rate": RATE}, "ann_1.wav says its own rate, and sample_rate= is for"),
        (seqkern.Waveform(LEFT[0], RATE), {"sample_rate": RATE}, "X says its own rate"),
        (seqkern.Frames(LEFT[0]), {"sample_rate": RATE}, "trained on audio, but it holds ready-made frames"),
        (LEFT[0], {"frame_rate": RATE}, "frame_rate= is for series"),
    ],
)
def test_a_rate_that_would_not_be_used_is_refused(finder, data, rates, message):
    with pytest.raises(SeqkernError, match=message):
        seqkern.detect(finder, data, **rates)


def test_a_series_takes_its_rate_under_either_name():
    X, y, _ = strokes()
    model = seqkern.train(X, y, method="chance")
    by_name = [
        seqkern.detect(model, X[0][:20], window=1, hop=1, **{name: 10})
        for name in ("sample_rate", "frame_rate")
    ]
    assert [list(found["end"]) for found in by_name] == [[1, 2], [1, 2]]
    with pytest.raises(SeqkernError, match="say the same"):
        seqkern.detect(model, X[0], window=1, sample_rate=10, frame_rate=10)
    with pytest.raises(SeqkernError, match="says its own rate"):
        seqkern.detect(model, seqkern.Frames(X[0], 20), window=1, frame_rate=10)


def test_one_series_of_a_long_table_can_be_picked():
    X, y, _ = strokes()
    model = seqkern.train(X, y, method="chance")
    pd.concat(pd.DataFrame(X[n][: 10 + 10 * n], columns=[*"xyz"]).assign(id=n) for n in range(2)).to_csv(
        "long.csv", index=False
    )
    with pytest.raises(SeqkernError, match="holds several series"):
        seqkern.detect(model, "long.csv", window=10, hop=10)
    assert list(seqkern.detect(model, "long.csv", window=10, hop=10, where="id=1")["end"]) == [10, 20]


@pytest.mark.parametrize(
    "files",
    [
        {"metadata.csv": "file_name,label\nann_1.wav,up\n"},
        {"train.csv": "path,label\nann_1.wav,up\nbob_1.flac,up\ngone.wav,up\n"},
        {
            "wav.scp": "a ann_1.wav\nb bob_1.flac\n",
            "segments": "a1 a 0 1\nb1 b 0 1\n",
            "text": "a1 up\nb1 up\n",
        },
    ],
    ids=lambda files: next(iter(files)),
)
def test_a_folders_own_lists_limit_nothing(finder, files):
    whole = seqkern.detect(finder, "new")
    for name, text in files.items():
        Path("new", name).write_text(text)
    pd.testing.assert_frame_equal(seqkern.detect(finder, "new"), whole)


def test_a_sheet_of_times_in_a_folder_selects_whole_recordings(finder):
    rows = ["ann_1.wav,0,1,north", "ann_1.wav,2,3,north", "bob_1.flac,0,1,south"]
    Path("new/events.csv").write_text("\n".join(["path,start,end,site", *rows]))
    assert_same(seqkern.detect(finder, "new", where="site=north"), LEFT[1])


def test_a_recording_that_lost_a_segment_gets_no_label_file(finder):
    Path("list.csv").write_text(
        "path,start,end\nnew/ann_1.wav,0,3\nnew/ann_1.wav,4,500\nnew/bob_1.flac,0,3\n"
    )
    seqkern.detect(finder, "list.csv", skip_unusable=True, out="out")
    assert [file.name for file in Path("out").rglob("*.txt")] == ["bob_1.txt"]
