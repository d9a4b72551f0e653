from dataclasses import replace

import numpy as np
import pytest

from seqkern.core.records import Utterance
from seqkern.features.front_end import FrontEnd
from seqkern.features.onset import OnsetDetector, anchor_seconds

ONSETS = np.random.default_rng(0).integers(3, 20, size=70)


def syllables(scale=1.0, mean=0.0):
    """Noise, with a step in one feature at the onset. The last feature is constant."""
    frames = np.random.default_rng(1).normal(scale=0.2, size=(len(ONSETS), 25, 3)) * [1, 1, 0]
    frames[:, :, 0] += 4 * (np.arange(25) >= ONSETS[:, None])
    return list((scale * frames + mean).astype(np.float32))


def marked(sequences, onsets):
    return [
        Utterance(x, onset=anchor_seconds(k, 0.025, 0.01)) for x, k in zip(sequences, onsets, strict=True)
    ]


def anchors(records):
    return np.array([record.anchor for record in records])


@pytest.mark.parametrize(("scale", "mean"), [(1, 0), (1e-6, 0), (1, 1e6)])
def test_learns_the_given_onsets_even_away_from_the_step(scale, mean):
    X = marked(syllables(scale, mean), ONSETS + 2)
    found = OnsetDetector(n_epochs=40).fit(X[:60]).transform(X[60:])
    np.testing.assert_array_equal(anchors(found), ONSETS[60:] + 2)
    assert found[0].data is X[60].data


def test_a_known_onset_is_never_used_after_fitting():
    X = marked(syllables(), ONSETS)
    detector = OnsetDetector()
    expected = anchors(detector.fit_transform(X))
    np.testing.assert_array_equal(anchors(detector.transform([replace(x, onset=0.0) for x in X])), expected)


def test_frames_without_onsets_are_marked_at_their_change():
    X = syllables()
    np.testing.assert_array_equal(
        anchors(OnsetDetector(n_epochs=40).fit(X[:60]).transform(X[60:])), ONSETS[60:]
    )


def test_audio_without_onsets_is_marked_where_the_vowel_starts():
    rng, seconds, onsets = np.random.default_rng(0), np.arange(1600) / 8000, np.linspace(0.05, 0.15, 12)
    clips = [0.01 * rng.normal(size=1600) + np.sin(4000 * seconds) * (seconds > onset) for onset in onsets]
    found = OnsetDetector(n_epochs=60).fit_transform(FrontEnd(8000).transform(clips))
    np.testing.assert_allclose(anchor_seconds(anchors(found), 0.025, 0.01), onsets, atol=0.02)


def test_onsets_all_at_the_start_and_sequences_of_one_frame():
    detector = OnsetDetector(n_epochs=40).fit(marked(syllables(), 0 * ONSETS))
    assert not anchors(detector.transform(syllables())).any()
    assert OnsetDetector().fit_transform([np.ones((1, 3))])[0].anchor == 0
