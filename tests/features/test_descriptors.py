import numpy as np
import pytest

from seqkern.features.descriptors import Descriptors, voice_frames
from seqkern.features.levels import trim_and_level


def buzz(pitch=150.0, rate=16000):
    time = np.arange(rate // 2) / rate
    return sum(0.1 / k * np.cos(2 * np.pi * k * pitch * time) for k in range(1, 9)).astype(np.float32)


@pytest.mark.parametrize("rate", [8000, 16000])
@pytest.mark.parametrize("pitch", [80, 150, 400])
def test_the_pitch_of_a_buzz(pitch, rate):
    frames = voice_frames(buzz(pitch, rate), np.arange(500, 3500, 100), rate, 1e-7)
    np.testing.assert_allclose(np.exp(frames[:, 0]), pitch, rtol=0.03)


def test_noise_is_less_periodic_than_a_buzz():
    noise = np.random.default_rng(0).normal(size=8000).astype(np.float32)
    voiced, unvoiced = (voice_frames(s, np.arange(500, 7500, 500), 16000, 1e-7) for s in (buzz(), noise))
    assert voiced[:, 2].min() > 0.7
    assert unvoiced[:, 2].max() < 0.5


@pytest.mark.parametrize("deviation", [0, 1e-5, 3e-3])
def test_level_and_padding_change_nothing(deviation):
    before, after = np.split(deviation * np.random.default_rng(0).normal(size=9000), [3333])
    padded = 0.1 * np.concatenate([before, buzz(), after])
    original, copy = Descriptors().transform([buzz(), padded])
    assert original.shape == (50, 25)
    np.testing.assert_allclose(copy, original, atol=1e-3)


def test_silence_inside_a_clip_stays():
    clip = np.concatenate([buzz(), np.zeros(5000, np.float32), buzz()])
    assert len(trim_and_level(clip, 16000)) == len(clip)
    assert np.isfinite(Descriptors().transform([clip])[0]).all()


@pytest.mark.parametrize("clip", [np.zeros(900), np.full(900, 0.5), np.array([0.3]), np.array([0.3, -0.1])])
def test_degenerate_clips_give_one_finite_frame(clip):
    frames = Descriptors().analyse(clip, 16000)
    assert frames.shape == (1, 25)
    assert np.isfinite(frames).all()


def test_frames_pass_unchanged():
    frames = np.arange(6.0).reshape(3, 2)
    np.testing.assert_array_equal(Descriptors().transform([frames])[0], frames)
