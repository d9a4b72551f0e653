import os
import shutil

import numpy as np
import pytest

from seqkern.core.errors import SeqkernError
from seqkern.corpus.loader import is_single_file, load_corpus, load_files
from seqkern.corpus.options import DataOptions


@pytest.fixture
def load(sound, tmp_path):
    def write_and_load(names, **options):
        for name in names:
            sound(f"data/{name}")
        return load_corpus(tmp_path / "data", DataOptions(**options))

    return write_and_load


def rows(corpus, *columns):
    return [" ".join(row) for row in corpus.table[list(columns)].to_numpy()]


def test_subfolders_are_classes_and_clutter_is_passed_over(load, sound, tmp_path):
    sound("data/__MACOSX/yes/a.wav")
    sound("data/.trash/a.wav")
    sound("data/yes/._a.wav")
    (tmp_path / "data/yes/notes.txt").write_text("hello")
    (tmp_path / "data/index.csv").write_text("a,b\n")
    (tmp_path / "data/yes/loop").symlink_to(tmp_path / "data")
    corpus = load(["yes/a b.WAV", "yes/deeper/c.flac", "нет/语音.wav"])
    assert rows(corpus, "name", "label") == ["yes/a b.WAV yes", "yes/deeper/c.flac yes", "нет/语音.wav нет"]
    assert (corpus.name, corpus.title, corpus.synthetic) == ("data", "data", False)
    assert corpus.describe().splitlines()[:4] == [
        "data: 3 recordings of 0.20 s, 0.6 s in all, analysed at 8,000 Hz",
        "Classes: 2, from folder names",
        "  yes (2), нет (1)",
        "Speakers: unknown",
    ]
    assert {str(tmp_path / "data/yes/deeper"), *corpus.table.path} < set(corpus.sources)


@pytest.mark.parametrize(
    ("names", "expected"),
    [
        (["Train/a/1.wav", "test/b/2.wav", "valid/a/3.wav"], ["a  train", "b  test", "a  dev"]),
        (["a/train/1.wav", "b/test/2.wav"], ["a  train", "b  test"]),
        (["wrapper/a/1.wav", "wrapper/b/2.wav"], ["a  ", "b  "]),
        (["car/1.wav", "train/2.wav"], ["car  ", "train  "]),
        (["sad/1.wav", "spin/2.wav"], ["sad  ", "spin  "]),
        (["Actor_01/a/1.wav", "Actor_02/b/2.wav"], ["a Actor_01 ", "b Actor_02 "]),
        (["a/spk3/1.wav", "b/spk4/2.wav"], ["a spk3 ", "b spk4 "]),
    ],
)
def test_each_level_of_folders_gets_its_meaning(load, names, expected):
    assert rows(load(names), "label", "speaker", "split") == expected


def test_speaker_folders_are_classes_only_when_asked(load):
    names = ["audio/Actor_01/sad-1.wav", "audio/Actor_02/glad-1.wav"]
    with pytest.raises(SeqkernError, match=r"Actor_01, Actor_02.*speakers.*folders_are_classes=True"):
        load(names)
    assert rows(load(names, folders_are_classes=True), "label", "speaker") == ["Actor_01 ", "Actor_02 "]
    assert rows(load(names, pattern="{label}-*"), "label", "speaker") == ["sad Actor_01", "glad Actor_02"]


@pytest.mark.parametrize(
    "pattern",
    [
        "{speaker:2}{text:3}{label:1}{}.wav",
        "{Speaker:2}???{label:1}*",
        "**/{speaker:2}{_:3}{emotion:1}{_}",
        r"(?P<speaker>\d\d)...(?P<label>[A-Z])",
    ],
)
def test_patterns_take_adjacent_and_ignored_fields(load, pattern):
    corpus = load(["x/03a01Fa.wav", "y/16b10Wb.WAV"], pattern=pattern)
    assert rows(corpus, "label", "speaker") == ["F 03", "W 16"]
    assert corpus.origins == {"classes": "the pattern", "speakers": "the pattern", "unit": "speaker"}


def test_a_pattern_spans_folders_and_lists_what_it_does_not_match(load):
    names = ["ann/ann_up_1.wav", "bo/bo_down_1.wav", "bo/ann_up_2.wav", "bo/odd.wav"]
    pattern = "{speaker}/{speaker}_{label}_*"
    with pytest.raises(
        SeqkernError, match=r"bo/ann_up_2.wav: does not match.*\n.*bo/odd.wav: does not match"
    ):
        load(names, pattern=pattern)
    assert rows(load(names, pattern=pattern, skip_unusable=True), "label", "speaker") == ["up ann", "down bo"]


@pytest.mark.parametrize(
    ("pattern", "message"),
    [
        ("{speaker}{label}", "widths"),
        ("*.wav", "names no field"),
        ("{label", "write a field as"),
        ("{start}_{label}", "can't be called start"),
        ("(?P<label>", "unterminated"),
    ],
)
def test_a_bad_pattern_is_explained(load, pattern, message):
    with pytest.raises(SeqkernError, match=message):
        load(["a/1.wav"], pattern=pattern)


def test_map_merges_and_where_selects_before_files_are_read(load, tmp_path):
    names = ["a/spk1/1.wav", "b/spk1/2.wav", "c/spk1/3.wav", "a/spk2/4.wav"]
    load(names)
    (tmp_path / "data/c/spk1/empty.wav").touch()
    corpus = load(names, relabel={"a": "b", "b": "x", "z": "x"}, where=["label=b,x", "Speaker!=spk2"])
    assert rows(corpus, "name", "label") == ["a/spk1/1.wav b", "b/spk1/2.wav x"]
    assert "no sequence has: z" in corpus.describe()
    for condition, message in [
        ("label=q", "holds: a, b, c"),
        ("age=3", "path, speaker, label"),
        ("label", "COLUMN="),
    ]:
        with pytest.raises(SeqkernError, match=message):
            load(names, where=[condition])


def test_every_unusable_file_is_listed_at_once(load, sound, tmp_path):
    sound("data/a/silent.wav", samples=np.zeros(800))
    sound("data/a/nan.wav", samples=np.array([0.1, np.nan, 0.2]), subtype="FLOAT")
    sound("data/a/header.wav", samples=np.zeros(0))
    sound("data/a/slow.wav", 1, rate=100)
    sound("data/loose.wav")
    (tmp_path / "data/a/empty.wav").touch()
    (tmp_path / "data/a/text.m4a").write_text("hello")
    (tmp_path / "data/a/gone.wav").symlink_to(tmp_path / "nowhere")
    os.mkfifo(tmp_path / "data/a/pipe.wav")
    with pytest.raises(SeqkernError) as refusal:
        load(["a/good.wav", "b/good.wav"])
    corpus = load([], skip_unusable=True)
    assert rows(corpus, "name") == ["a/good.wav", "b/good.wav"]
    assert str(tmp_path / "data/a/empty.wav") in corpus.sources
    for text in (str(refusal.value), corpus.describe()):
        assert "9 of 11" in text
        for line in ["silent.wav: silent", "nan.wav: holds NaN", "header.wav: empty", "empty.wav: empty"]:
            assert f"a/{line}" in text
        for line in ["gone.wav: missing", "loose.wav: has no label", "not audio", "rate is 100 Hz"]:
            assert line in text


def test_unlabelled_folders_and_files_serve_for_prediction(load, sound, tmp_path):
    with pytest.raises(SeqkernError, match="gives no labels"):
        load(["b.wav", "a.wav"])
    assert load([], labelled=False).table.label.tolist() == ["", ""]
    files = [tmp_path / "data/b.wav", tmp_path / "data/a.wav", tmp_path / "data/b.wav"]
    assert rows(load_files(files, DataOptions(labelled=False)), "name") == ["b.wav", "a.wav", "b.wav~2"]
    assert rows(load_files(files, DataOptions(pattern="{speaker}/{label}")), "label") == ["b", "a", "b"]
    assert is_single_file(files[0])
    assert not is_single_file(tmp_path / "data")


@pytest.mark.parametrize("kind", ["zip", "gztar"])
def test_an_archive_gives_the_same_corpus_as_its_folder(load, tmp_path, isolated, kind):
    corpus = load(["a/1.wav", "b/2.wav"])
    packed = load_corpus(shutil.make_archive(tmp_path / "my data", kind, tmp_path, "data"))
    assert (packed.name, packed.digest) == ("my data", corpus.digest)


def test_what_is_not_data_is_named(tmp_path):
    with pytest.raises(SeqkernError, match=r"emodbb: no such file.*emodb, an4-eset"):
        load_corpus("emodbb")
    with pytest.raises(SeqkernError, match="holds no audio"):
        load_corpus(tmp_path)
    (tmp_path / "sheet.xls").touch()
    with pytest.raises(SeqkernError, match="as CSV"):
        load_corpus(tmp_path / "sheet.xls")
