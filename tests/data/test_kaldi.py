import pytest

from seqkern.core.errors import SeqkernError
from seqkern.data.loading import load_corpus
from seqkern.data.options import DataOptions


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
