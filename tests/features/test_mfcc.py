import librosa
import numpy as np
import pytest
import scipy.fft
import soundfile
from threadpoolctl import threadpool_limits

from seqkern.core.errors import SeqkernError
from seqkern.core.records import Recording, Utterance
from seqkern.features.front_end import FrontEnd
from seqkern.features.mfcc import MFCC
from seqkern.features.spectra import band_powers, fft_size, mel_filters

NOISE = (0.1 * np.random.default_rng(0).normal(size=6000)).astype(np.float32)
CLIP = NOISE[:2000] * np.linspace(0.1, 1, 2000, dtype=np.float32)


def analysed(samples, *arguments, **settings):
    return MFCC(*arguments, **settings).transform([samples])[0]


def emphasised(samples):
    return samples - 0.97 * np.append(samples[0], samples[:-1])


@pytest.mark.parametrize("window", [2, 3, 8, 100, 256, 400])
@pytest.mark.parametrize("starts", [np.arange(0, 2000, 29), np.arange(5), np.array([9, 0, 0, 700])])
def test_spectra_match_numpys(window, starts):
    size = fft_size(window)
    frames = np.pad(emphasised(CLIP), (0, window))[starts[:, None] + np.arange(window)]
    expected = np.abs(np.fft.rfft(frames * np.hamming(window), size)) ** 2
    powers = band_powers(CLIP, starts, window, np.eye(size // 2 + 1, dtype=np.float32))
    whole = starts + window <= len(CLIP)
    np.testing.assert_allclose(powers[whole], expected[whole], rtol=1e-3, atol=1e-7)


@pytest.mark.parametrize(
    ("rate", "low", "high"), [(16000, 0, 8000), (16000, 20, 3000), (8000, 0, 4000), (44100, 0, 22050)]
)
def test_static_cepstra_match_librosas(rate, low, high):
    window, shift = round(0.025 * rate), round(0.01 * rate)
    size = fft_size(window)
    bands = librosa.feature.melspectrogram(
        y=np.pad(emphasised(NOISE), (size - window) // 2),
        sr=rate,
        n_fft=size,
        hop_length=shift,
        win_length=window,
        window=np.hamming(window),
        center=False,
        n_mels=26,
        fmin=low,
        fmax=high,
        htk=True,
        norm=None,
    )
    expected = librosa.feature.mfcc(S=np.log(np.sqrt(bands)), n_mfcc=13)[1:].T
    frames = analysed(NOISE, rate, low_hz=low, high_hz=high, lifter=0, deltas=0, normalize=False)
    np.testing.assert_allclose(frames[:, :12], expected, atol=1e-4)


def test_lifter_energy_and_deltas_match_their_formulas():
    frames, plain = analysed(CLIP, normalize=False), analysed(CLIP, lifter=0, normalize=False)
    assert (frames.shape, frames.dtype) == ((11, 39), np.float32)
    lifter = 1 + 11 * np.sin(np.pi * np.arange(1, 13) / 22)
    np.testing.assert_allclose(frames[:, :12], plain[:, :12] * lifter, atol=1e-4)
    energies = [400 * CLIP[start : start + 400].var() for start in range(0, 1601, 160)]
    np.testing.assert_allclose(frames[:, 12], np.log(energies), atol=1e-5)
    padded = np.pad(frames[:, :26], ((2, 2), (0, 0)), mode="edge")
    slopes = (padded[3:-1] - padded[1:-3] + 2 * (padded[4:] - padded[:-4])) / 10
    np.testing.assert_allclose(frames[:, 13:], slopes, atol=1e-5)


@pytest.mark.parametrize(("n_samples", "n_frames"), [(1, 1), (399, 1), (559, 1), (560, 2)])
def test_short_clips(n_samples, n_frames):
    frames = analysed(NOISE[:n_samples], denoise=True)
    assert frames.shape == (n_frames, 39)
    assert np.isfinite(frames).all()


def test_digital_silence_has_flat_spectra_at_the_floor():
    inside = analysed(np.concatenate([CLIP[:500], np.zeros(1000), CLIP[:500]]))
    silence = [0] * 12 + [np.log(1e-10)]
    np.testing.assert_allclose(inside[5, :13], silence, atol=1e-3)
    np.testing.assert_allclose(analysed(np.zeros(400))[0, :13], silence, atol=1e-3)


@pytest.mark.parametrize("gain", [1e-6, 32768])
def test_level_changes_nothing(gain):
    np.testing.assert_allclose(analysed(gain * CLIP), analysed(CLIP), atol=1e-3)


def test_denoising_subtracts_the_bands_of_the_quietest_frames():
    # One period repeats in every frame: quietly at first, then with three times the power.
    period = np.append(NOISE[:159], 0)
    clip = np.concatenate([np.tile(period, 8), np.sqrt(3) * np.tile(period, 8)]).astype(np.float32)
    tone = np.sin(np.arange(len(clip)) * np.pi / 8, dtype=np.float32) * (np.arange(len(clip)) >= 1280)
    bands = band_powers(clip + tone, np.array([160, 1920]), 400, mel_filters(16000, 400, 26, 0, 8000))
    expected = scipy.fft.dct(np.log(np.maximum(bands[1] - bands[0], bands[1] / 10)) / 2, norm="ortho")[1:13]
    np.testing.assert_allclose(analysed(clip + tone, lifter=0, denoise=True)[12, :12], expected, atol=1e-3)


def test_threads_and_company_change_no_bit():
    clips = [NOISE[start : start + 500] for start in range(0, 1000, 100)]
    with threadpool_limits(2):
        np.testing.assert_array_equal(MFCC().transform(clips), [analysed(clip) for clip in clips])


@pytest.mark.parametrize(
    ("settings", "X", "cause"),
    [
        ({"low_hz": 9000}, [CLIP], "low_hz"),
        ({"n_cepstra": 26}, [CLIP], "n_filters"),
        ({"shift": 0}, [CLIP], "shift"),
        ({}, [np.ones((5, 39))], "waveforms"),
        ({}, [], "no sequences"),
    ],
)
def test_errors_name_their_cause(settings, X, cause):
    with pytest.raises(SeqkernError, match=cause):
        MFCC(**settings).transform(X)


def test_front_end_analyses_sound_keeps_its_audio_and_passes_frames(tmp_path):
    soundfile.write(tmp_path / "clip.wav", CLIP, 16000, "FLOAT")
    recording, ready = Recording(str(tmp_path / "clip.wav")), np.ones((4, 39))
    plain, read = FrontEnd(16000).fit_transform([CLIP, Utterance(audio=recording, speaker="s")])
    [passed] = FrontEnd().fit_transform([ready])
    np.testing.assert_array_equal([plain.data, read.data], [analysed(CLIP)] * 2)
    np.testing.assert_array_equal(plain.audio.samples, CLIP)
    assert (read.audio, read.speaker) == (recording, "s")
    assert passed.data is ready


@pytest.mark.parametrize(
    ("X", "cause"),
    [
        ([np.arange(90.0)], "too short for audio"),
        ([CLIP, np.ones((4, 39))], "mixes"),
        ([[[1, 2], [3]]], "rectangular"),
        ([np.ones((2, 2, 2))], "shape"),
    ],
)
def test_front_end_refuses_what_is_neither_sound_nor_frames(X, cause):
    with pytest.raises(SeqkernError, match=cause):
        FrontEnd(16000).fit_transform(X)
