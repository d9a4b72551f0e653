"""What phones, browsers and recorders write is read whole, and cut the same way wherever it is read."""

import io
import struct

import numpy as np
import pytest
import soundfile
from recorders import babble, encode, shortened_sphere

import seqkern
from seqkern import Recording, SeqkernError, Waveform
from seqkern.io import limits
from seqkern.io.audio import decoders, waveforms

RATE = 16_000
SPEECH = babble(0, seconds=3)
ENCODED = [
    ("a.m4a", "ipod", "aac", {}),
    ("a.m4a", "ipod", "alac", {}),
    ("a.mp4", "mp4", "aac", {"streamed": True, "movflags": "frag_keyframe+empty_moov"}),
    ("a.3gp", "3gp", "aac", {}),
    ("a.aac", "adts", "aac", {}),
    ("a.webm", "webm", "libopus", {}),
    ("a.wav", "webm", "libopus", {"streamed": True}),
    ("a.caf", "caf", "alac", {}),
    ("a.caf", "caf", "adpcm_ima_qt", {}),
    ("a.wma", "asf", "wmav2", {}),
    ("a.wav", "wav", "pcm_s16le", {"streamed": True}),
    ("a.mp3", "mp3", "libmp3lame", {"streamed": True}),
]


def written(samples, rate=RATE, **settings):
    stream = io.BytesIO()
    soundfile.write(stream, samples, rate, **settings)
    return stream.getvalue()


@pytest.fixture
def load(tmp_path):
    def write_and_load(content, name="a.wav"):
        (tmp_path / "yes").mkdir(exist_ok=True)
        (tmp_path / "yes" / name).write_bytes(content)
        return seqkern.load_corpus(tmp_path)

    return write_and_load


def heard(corpus):
    return waveforms.samples_of(corpus.sequences()[0], RATE)


@pytest.mark.parametrize(("name", "container", "codec", "options"), ENCODED, ids=str)
def test_a_file_is_read_whole_whatever_its_name(load, name, container, codec, options):
    corpus = load(encode(SPEECH, RATE, container, codec, **options), name)
    assert corpus.table.duration[0] == pytest.approx(3, abs=0.11)
    samples = heard(corpus)
    likeness = np.correlate(samples, SPEECH[20_000:24_000]).max() / np.sum(SPEECH[20_000:24_000] ** 2)
    assert likeness == pytest.approx(1, abs=0.1)


@pytest.mark.parametrize(("name", "container", "codec"), [case[:3] for case in ENCODED[:7] if not case[3]])
def test_a_container_cut_short_is_refused(load, name, container, codec):
    whole = encode(SPEECH, RATE, container, codec)
    with pytest.raises(SeqkernError, match=f"{name}: cut short"):
        load(whole[: int(0.6 * len(whole))], name)


def test_amr_and_shortened_sphere(load, tmp_path):
    rng = np.random.default_rng(0)
    frames = b"".join(b"\x3c" + rng.bytes(31) for _ in range(50))  # 20 ms each, at 12.2 kbit/s
    assert load(b"#!AMR\n" + frames).table.duration[0] == 1
    integers = np.round(SPEECH[:25_600] * 32767).astype(int)
    np.testing.assert_array_equal(heard(load(shortened_sphere(integers, RATE))) * 32768, integers)
    with pytest.raises(SeqkernError, match="cut short"):
        load(shortened_sphere(integers, RATE)[:20_000])


@pytest.mark.parametrize("stated", [0, 2000, 2 * len(SPEECH) + 2, 0xFFFFFF00])
def test_a_wav_is_read_to_its_end_whatever_its_header_says(load, stated):
    whole = written(SPEECH, format="WAV")
    misstated = (
        whole[:4] + struct.pack("<I", stated + 36) + whole[8:40] + struct.pack("<I", stated) + whole[44:]
    )
    assert load(misstated).table.digest[0] == load(whole).table.digest[0]


def test_a_tag_after_a_wav_is_not_sound(load):
    whole = written(SPEECH, format="WAV")
    assert load(whole + b"ID3\3" + bytes(range(256)) * 8).table.duration[0] == 3


def test_a_flac_without_its_length(load):
    whole = written(SPEECH, format="FLAC")
    assert load(whole[:22] + bytes(20) + whole[42:]).table.digest[0] == load(whole).table.digest[0]


def test_a_variable_rate_mp3_without_a_header(load):
    loud_first = np.r_[np.random.default_rng(0).normal(0, 0.3, 4000), np.zeros(30_000), SPEECH[:14_000]]
    whole = written(loud_first, format="MP3", bitrate_mode="VARIABLE", compression_level=0.2)
    second_frame = whole.index(whole[:2], 100)
    assert load(whole[second_frame:], "a.mp3").table.duration[0] == pytest.approx(3, abs=0.15)


@pytest.mark.parametrize("settings", [("MP3", None), ("OGG", "VORBIS"), ("OGG", "OPUS")], ids=str)
def test_joined_files_are_read_to_the_last_part(load, settings):
    parts = [written(x, format=settings[0], subtype=settings[1]) for x in (SPEECH, babble(1, seconds=2))]
    assert load(b"".join(parts)).table.duration[0] == pytest.approx(5, abs=0.2)


def test_tags_among_mp3_frames_are_not_damage(load):
    cover = np.random.default_rng(0).bytes(2**14)
    part = b"ID3\3\0\0\0\1\0\0" + cover + written(SPEECH, format="MP3")
    assert load(part + part + b"LYRICSBEGIN" + bytes(900), "a.mp3").table.duration[0] == pytest.approx(
        6, abs=0.3
    )


@pytest.mark.parametrize(
    "content",
    [
        lambda: written(SPEECH, format="MP3"),
        lambda: written(SPEECH, format="OGG", subtype="VORBIS"),
        lambda: written(SPEECH, format="WAV", subtype="GSM610"),
        lambda: encode(SPEECH, RATE, "ipod", "aac"),
    ],
)
def test_segments_are_spans_of_the_whole_and_cost_one_decoding(tmp_path, monkeypatch, content):
    (tmp_path / "a.wav").write_bytes(content())
    (tmp_path / "m.csv").write_text("path,label,start,end\na.wav,x,2.1,2.9\na.wav,x,0.5,1\na.wav,x,1.3,\n")
    whole = waveforms.read(Recording(str(tmp_path / "a.wav"))).samples
    corpus, decodings, decode = seqkern.load_corpus(tmp_path / "m.csv"), [], waveforms.mono_blocks
    monkeypatch.setattr(waveforms, "mono_blocks", lambda *given: decodings.append(given) or decode(*given))
    spans = [whole[33_600:46_400], whole[8000:16_000], whole[20_800:]]
    for record, span in zip(corpus.sequences(), spans, strict=True):
        np.testing.assert_array_equal(waveforms.sound_of(record).samples, span)
    assert len(decodings) == 1
    in_memory = seqkern.make_corpus([Waveform(span, RATE) for span in spans])
    assert corpus.table.digest.tolist() == in_memory.table.digest.tolist()


def test_a_stereo_sphere_cut_short_is_refused(load):
    whole = written(np.c_[SPEECH, SPEECH[::-1]], format="NIST")
    with pytest.raises(SeqkernError, match="cut short"):
        load(whole[: int(0.8 * len(whole))])


@pytest.mark.parametrize("block", [2**22, 3000])
def test_channels_in_opposite_phase_add_up(load, monkeypatch, block):
    monkeypatch.setattr(decoders, "_BLOCK_VALUES", block)
    both = np.c_[SPEECH, -SPEECH] + np.random.default_rng(0).normal(0, 0.001, (len(SPEECH), 2))
    corpus = load(written(both, format="WAV"))
    np.testing.assert_allclose(heard(corpus), SPEECH, atol=0.004)
    segment = waveforms.read(Recording(corpus.table.path[0], 0.01, 0.02)).samples
    np.testing.assert_array_equal(segment, heard(corpus)[160:320])
    np.testing.assert_allclose(
        waveforms.sound_of(seqkern.Utterance(audio=Waveform(both.T, RATE))).samples, SPEECH, atol=0.004
    )


@pytest.mark.parametrize(
    "playlist",
    [
        "#EXTM3U\n#EXT-X-TARGETDURATION:3\n#EXTINF:3,\n{}\n#EXT-X-ENDLIST\n",
        "ffconcat version 1.0\nfile '{}'\n",
    ],
)
def test_a_playlist_is_not_followed(load, tmp_path, monkeypatch, playlist):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "yes").mkdir()
    (tmp_path / "yes/whole.aac").write_bytes(encode(SPEECH, RATE, "adts", "aac"))
    with pytest.raises(SeqkernError, match=r"a\.m4a: cut short, damaged or not audio"):
        load(playlist.format("whole.aac").encode(), "a.m4a")


def test_a_stream_of_unknown_length_stops_at_the_limit(load, monkeypatch):
    monkeypatch.setattr(waveforms, "MAX_SECONDS", 1.5)
    with pytest.raises(SeqkernError, match="longer than the limit"):
        load(encode(SPEECH, RATE, "adts", "aac"))
    monkeypatch.setattr(limits, "MAX_RECORDING_HOURS", 1 / 3600)
    with pytest.raises(SeqkernError, match=r"limit of .* hours"):
        load(encode(SPEECH, RATE, "ipod", "aac"))


def test_no_file_vanishes_without_a_note(load, tmp_path):
    load(written(SPEECH, format="WAV"))
    (tmp_path / "yes/b.dss").write_bytes(b"from a dictaphone")
    load(encode(SPEECH, RATE, "webm", "libopus"), "a.webm")
    summary = load(encode(SPEECH, RATE, "mp4", "aac", picture=True), "a.mp4").describe()
    assert "2 recordings" in summary
    assert load(encode(SPEECH, RATE, "mp4", "aac", picture=True), "c.mp4").table.duration[2] == pytest.approx(
        3, abs=0.1
    )
    assert "Passed over, as not sequences like the rest: yes/a.mp4, yes/b.dss" in summary


def test_calls_above_the_usual_band_are_analysed(sound, tmp_path):
    rng, time = np.random.default_rng(0), np.arange(19_200) / 192_000
    for take in range(12):
        pitch = (30_000, 52_000)[take % 2] * rng.uniform(0.97, 1.03)
        call = 0.2 * np.sin(2 * np.pi * pitch * time) + rng.normal(0, 0.01, len(time))
        sound(f"bats/{'ab'[take % 2]}/{take}.wav", rate=192_000, samples=call)
    result = seqkern.evaluate(tmp_path / "bats", methods="gmm", n_folds=2)
    assert result.summary["uar"][0] == 100
    assert "analysed at 128,000 Hz" in str(result)


def test_silence_can_be_a_class(sound, tmp_path):
    for take in range(6):
        sound(f"data/word/{take}.wav", rate=RATE, samples=babble(take, 0.3))
        sound(f"data/quiet/{take}.wav", rate=RATE, samples=np.zeros(4800))
    with pytest.raises(SeqkernError, match="keep_silent=True"):
        seqkern.load_corpus(tmp_path / "data")
    assert (
        "nothing of these classes: quiet"
        in seqkern.load_corpus(tmp_path / "data", skip_unusable=True).describe()
    )
    assert (
        seqkern.evaluate(tmp_path / "data", methods="mean-svm", n_folds=2, keep_silent=True).summary["uar"][0]
        == 100
    )
    model = seqkern.train(tmp_path / "data", method="mean-svm", keep_silent=True)
    new = sound("new.wav", rate=RATE, samples=np.zeros(7000))
    assert seqkern.predict(model, new, keep_silent=True)["label"].tolist() == ["quiet"]
