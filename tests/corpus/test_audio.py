import numpy as np
import pytest

from seqkern.core.errors import SeqkernError
from seqkern.core.records import Recording, Utterance
from seqkern.corpus.loader import load_corpus, load_files
from seqkern.corpus.options import DataOptions
from seqkern.io.audio import decoders, waveforms

UNLABELLED = DataOptions(labelled=False)
SAMPLES = np.random.default_rng(0).integers(-9000, 9000, 24_000) / 32768
LOSSLESS = [
    ("a.wav", "WAV", "PCM_16"),
    ("a.WAV", "WAVEX", "PCM_24"),
    ("a.wav", "WAV", "PCM_32"),
    ("a.wav", "WAV", "DOUBLE"),
    ("a.wav", "RF64", "FLOAT"),
    ("a.wav", "NIST", "PCM_16"),
    ("a.w64", "W64", "PCM_16"),
    ("a.aiff", "AIFF", "PCM_16"),
    ("a.au", "AU", "PCM_16"),
    ("a.flac", "FLAC", "PCM_16"),
]
LOSSY = [
    ("a.ogg", "OGG", "VORBIS"),
    ("a.opus", "OGG", "OPUS"),
    ("a.mp3", "MP3", None),
    ("a.wav", "WAV", "PCM_U8"),
]


@pytest.mark.parametrize(("name", "container", "subtype"), LOSSLESS)
def test_lossless_copies_have_the_same_samples_and_digest(sound, name, container, subtype):
    original = sound("original.wav", samples=SAMPLES)
    copy = sound(name, samples=np.column_stack([SAMPLES, SAMPLES]), format=container, subtype=subtype)
    corpus = load_files([original, copy, sound("other.wav")], UNLABELLED)
    np.testing.assert_array_equal(waveforms.read(corpus.utterances()[1].audio).samples, SAMPLES)
    assert corpus.table.digest[0] == corpus.table.digest[1] != corpus.table.digest[2]
    assert f"original.wav = {name}" in corpus.describe()


@pytest.mark.parametrize("kept", [0.6, 0.97])
@pytest.mark.parametrize(("name", "container", "subtype"), LOSSLESS + LOSSY)
def test_a_file_cut_short_is_found(sound, name, container, subtype, kept):
    path = sound(name, samples=SAMPLES, format=container, subtype=subtype)
    assert load_corpus(path, UNLABELLED).table.duration[0] == 3.0
    path.write_bytes(path.read_bytes()[: int(path.stat().st_size * kept)])
    with pytest.raises(SeqkernError, match="cut short"):
        load_corpus(path, UNLABELLED)


def test_a_wav_written_to_a_pipe_is_whole(sound):
    path = sound("a.wav", samples=SAMPLES)
    raw = bytearray(path.read_bytes())
    raw[4:8] = raw[40:44] = b"\xff" * 4
    path.write_bytes(raw)
    assert load_corpus(path, UNLABELLED).table.duration[0] == 3.0


def test_an_mp3_with_a_tag_in_front_is_still_checked(sound):
    path = sound("a.mp3", samples=SAMPLES)
    tagged = b"ID3\3\0\0\0\0\1\2" + bytes(130) + path.read_bytes()
    path.write_bytes(tagged)
    assert load_corpus(path, UNLABELLED).table.duration[0] == 3.0
    path.write_bytes(tagged[:-1000])
    with pytest.raises(SeqkernError, match="cut short"):
        load_corpus(path, UNLABELLED)


def test_segments_are_read_and_hashed_across_blocks(sound, tmp_path, monkeypatch):
    monkeypatch.setattr(decoders, "_BLOCK_VALUES", 1000)
    path = sound("long.wav", samples=SAMPLES)
    sound("piece.wav", samples=SAMPLES[2400:10_000])
    np.testing.assert_array_equal(
        waveforms.read(Recording(str(path), 0.3, 1.25)).samples, SAMPLES[2400:10_000]
    )
    np.testing.assert_array_equal(waveforms.read(Recording(str(path), 2.0, 3.02)).samples, SAMPLES[16_000:])
    (tmp_path / "m.csv").write_text("path,start,end\nlong.wav,0.3,1.25\npiece.wav,,\nlong.wav,,\n")
    table = load_corpus(tmp_path / "m.csv", UNLABELLED).table
    assert table.digest[0] == table.digest[1]
    assert table.file_digest[0] == table.digest[2] != table.digest[0]


def test_channels_are_averaged_and_resampled(sound):
    tone = np.sin(2 * np.pi * 440 * np.arange(48_000) / 48_000)
    path = sound("a.wav", rate=48_000, samples=np.column_stack([0.8 * tone, 0.2 * tone]), subtype="FLOAT")
    samples = waveforms.samples_of(Utterance(audio=Recording(str(path))), 16_000)
    np.testing.assert_allclose(samples[500:-500], 0.5 * tone[::3][500:-500], atol=1e-3)


def test_unreadable_audio_and_frames_get_the_projects_error(tmp_path):
    (tmp_path / "text.wav").write_text("not audio")
    with pytest.raises(SeqkernError, match=r"text\.wav: .*not audio"):
        waveforms.read(Recording(str(tmp_path / "text.wav")))
    with pytest.raises(SeqkernError, match=r"gone\.wav: No such file"):
        waveforms.read(Recording(str(tmp_path / "gone.wav")))
    with pytest.raises(SeqkernError, match="needs audio"):
        waveforms.samples_of(Utterance(np.ones((5, 3))), 16_000)


@pytest.mark.parametrize(("rates", "expected"), [((44_100, 48_000), 16_000), ((48_000, 8000), 8000)])
def test_the_analysis_rate_is_the_lowest_up_to_16_khz(sound, rates, expected):
    corpus = load_files([sound(f"{rate}.wav", rate=rate) for rate in rates], UNLABELLED)
    assert corpus.sample_rate == expected
    assert corpus.table.sample_rate.tolist() == list(rates)
    assert "Sample rates are mixed" in corpus.describe()
