import numpy as np
import pytest

from seqkern.core.errors import SeqkernError
from seqkern.corpus.loader import load_corpus
from seqkern.corpus.options import DataOptions
from seqkern.io.audio import waveforms
from seqkern.io.tables.csv_files import write_csv


@pytest.fixture
def write(sound, tmp_path):
    sound("recipe/audio/one two.wav", 2)

    def write_folder(part="train", **files):
        folder = tmp_path / "recipe/data" / part
        folder.mkdir(parents=True)
        for name, text in ({"scp": "r1 audio/one two.wav\n"} | files).items():
            (folder / name.replace("scp", "wav.scp")).write_text(text)
        return folder

    return write_folder


def test_segments_speakers_and_labels_are_joined_by_id(write):
    folder = write(
        segments="u1 r1 0 0.5\nu2\tr1 1.25 -1\n", text="u2 turn left\nu1 stop\n", utt2spk="u1 03\nu2 NA"
    )
    corpus = load_corpus(folder)
    assert corpus.table[["label", "speaker", "duration"]].to_numpy().tolist() == [
        ["stop", "03", 0.5],
        ["turn left", "NA", 0.75],
    ]
    assert str(folder / "utt2spk") in corpus.sources


def test_data_folders_named_for_splits_are_read_together(write):
    write("train", text="r1 a", utt2spk="r1 r1")
    table = load_corpus(write("test", text="r1 b", utt2spk="r1 r1").parent).table
    assert table[["label", "split", "speaker"]].to_numpy().tolist() == [["b", "test", ""], ["a", "train", ""]]


def test_audio_root_overrides_the_recipe(write, sound, tmp_path):
    other = sound("elsewhere/audio/one two.wav")
    options = DataOptions(audio_root=str(tmp_path / "elsewhere"), labelled=False)
    assert load_corpus(write(), options).table.path.tolist() == [str(other)]


def test_a_pipe_is_refused_and_never_run(write, tmp_path):
    folder = write(scp=f"r1 touch {tmp_path}/ran |\n", text="r1 a\n")
    with pytest.raises(SeqkernError, match="r1 is a pipe"):
        load_corpus(folder, DataOptions(skip_unusable=True))
    assert not (tmp_path / "ran").exists()


@pytest.mark.parametrize(
    ("files", "message"),
    [
        ({}, "a file called text"),
        ({"text": "r1 a\nr1 b"}, "line 2: r1 is listed twice"),
        (
            {"segments": "u1 r9 0 1\nu2 r1 0\nu3 r1 nan 1"},
            "no recording r9.\n.*u2: expected.*\n.*u3: its start",
        ),
    ],
)
def test_faults_are_named(write, files, message):
    with pytest.raises(SeqkernError, match=message):
        load_corpus(write(**files))


def test_parts_such_as_dev_clean_are_read_and_others_named(write):
    for part in ("train_clean_100", "dev_clean", "test_other", "local"):
        folder = write(part, text="r1 a")
    corpus = load_corpus(folder.parent)
    assert corpus.table.split.tolist() == ["dev", "test", "train"]
    assert "not named for train, dev or test: local" in corpus.describe()


def test_channels_languages_and_overshoot(write, sound, tmp_path):
    sides = np.random.default_rng(0).integers(-9000, 9000, (16_000, 2)) / 32768
    sound("recipe/call.wav", samples=sides)
    folder = write(scp="r1 call.wav", segments="u1 r1 0 1 0\nu2 r1 1 2.4 1\n", utt2lang="u1 en\nu2 fi\n")
    corpus = load_corpus(folder)
    assert corpus.labels.tolist() == ["en", "fi"]
    write_csv(corpus.manifest(tmp_path), tmp_path / "m.csv")
    for read in (corpus, load_corpus(tmp_path / "m.csv")):
        heard = [waveforms.sound_of(record).samples.tolist() for record in read.utterances()]
        assert heard == [sides[:8000, 0].tolist(), sides[8000:, 1].tolist()]
    (folder / "segments").write_text("u1 r1 0 1 2\nu2 r1 1 2.6\n")
    with pytest.raises(SeqkernError, match=r"(?s)has no channel 2.*ends at 2.000 s"):
        load_corpus(folder)
