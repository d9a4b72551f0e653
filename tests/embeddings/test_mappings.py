import numpy as np
import pytest

from seqkern.core.errors import SeqkernError
from seqkern.core.records import Utterance, Waveform
from seqkern.embeddings.mappings import (
    AnchorWindow,
    AugmentedPattern,
    LeastVaryingFrames,
    LinearCompaction,
    MultipleOuterProducts,
    MultipleVaryingShift,
    OuterProduct,
    SplitAverage,
    VaryingShift,
)
from seqkern.features.mfcc import MFCC

FRAMES = np.random.default_rng(0).normal(size=(30, 3))
SOUND = np.random.default_rng(0).normal(size=6400).astype(np.float32)
MAPPINGS = [
    LinearCompaction(4),
    LeastVaryingFrames(4),
    SplitAverage(),
    AnchorWindow(),
    VaryingShift(3),
    MultipleVaryingShift(2, 3),
    OuterProduct(),
    MultipleOuterProducts(average=True),
    AugmentedPattern(),
]


def pattern(mapping, frames, anchor=None, sound=None):
    audio = None if sound is None else Waveform(sound, 16000)
    frames = np.reshape(frames, (len(frames), -1))
    return mapping.fit_transform([Utterance(frames, audio, anchor=anchor)])[0].data


def triangle(frames):
    width = frames.shape[1]
    return sum((np.outer(frame, frame) for frame in frames), np.zeros((width, width)))[np.triu_indices(width)]


def static_frames_at(starts):
    return [MFCC(deltas=0)._frames_from(SOUND, 16000, np.array([start]))[0] for start in starts]


@pytest.mark.parametrize(
    ("mapping", "values", "anchor", "expected"),
    [
        (LinearCompaction(4), range(10), None, [0, 2, 5, 7]),
        (LinearCompaction(5), range(2), None, [0, 0, 0, 1, 1]),
        (SplitAverage(3), range(7), None, [0.5, 2.5, 5]),
        (SplitAverage(4), [1, 5], None, [1, 1, 5, 5]),
        (LeastVaryingFrames(6), [0, 9, 10, 12], None, [0, 9, 10, 10, 12, 12]),
        (LeastVaryingFrames(3), [7], None, [7, 7, 7]),
        (AnchorWindow(2, 3), range(10), 5, [3, 4, 5, 6, 7]),
        (AnchorWindow(2, 3), range(3), 1, [0, 0, 1, 2, 2]),
    ],
)
def test_worked_examples(mapping, values, anchor, expected):
    np.testing.assert_array_equal(pattern(mapping, values, anchor), expected)


@pytest.mark.parametrize("mapping", [LinearCompaction, LeastVaryingFrames])
def test_the_default_length_is_the_training_mean(mapping):
    assert mapping().fit([FRAMES[:4], FRAMES[:10]]).transform([FRAMES]).shape == (1, 7 * 3)


@pytest.mark.parametrize("n_frames", [1, 2, 12])
def test_dropping_least_varying_frames_matches_the_naive_loop(n_frames):
    kept = FRAMES
    while len(kept) > n_frames:
        steps = np.linalg.norm(np.diff(kept, axis=0), axis=1)
        kept = np.delete(kept, np.nanmean([[np.nan, *steps], [*steps, np.nan]], axis=0).argmin(), axis=0)
    np.testing.assert_allclose(pattern(LeastVaryingFrames(n_frames), FRAMES), kept.ravel(), rtol=1e-6)


@pytest.mark.parametrize("anchor", [0, 11])
def test_outer_products_match_their_sums(anchor):
    extended = np.c_[FRAMES, np.ones(30)]
    both = np.append(triangle(extended[:anchor]), triangle(extended[anchor:]))
    np.testing.assert_allclose(pattern(OuterProduct(constant=False), FRAMES), triangle(FRAMES), rtol=1e-6)
    np.testing.assert_allclose(
        pattern(OuterProduct(average=True), FRAMES), triangle(extended) / 30, rtol=1e-6
    )
    np.testing.assert_allclose(pattern(MultipleOuterProducts(), FRAMES, anchor), both, rtol=1e-6)
    augmented = np.append(both, FRAMES[[max(anchor - 1, 0), anchor, anchor + 1]])
    np.testing.assert_allclose(pattern(AugmentedPattern(1, 2), FRAMES, anchor), augmented, rtol=1e-6)


def test_varying_shift_spreads_frames_over_the_clip():
    frames = pattern(VaryingShift(4), FRAMES, sound=SOUND).reshape(4, 39)
    np.testing.assert_allclose(frames[:, :13], static_frames_at([600, 2200, 3800, 5400]), atol=1e-4)


def test_multiple_varying_shift_spreads_frames_on_each_side_of_the_onset():
    # Frame 10 puts the onset at sample 1,720: the parts are 860 samples long before it and 1,560 after.
    frames = pattern(MultipleVaryingShift(2, 3), FRAMES, 10, SOUND).reshape(5, 39)
    np.testing.assert_allclose(frames[:, :13], static_frames_at([230, 1090, 2300, 3860, 5420]), atol=1e-4)


@pytest.mark.parametrize("mapping", MAPPINGS, ids=repr)
def test_one_frame_gives_a_finite_pattern_of_the_usual_length(mapping):
    short, usual = pattern(mapping, FRAMES[:1], 0, SOUND[:50]), pattern(mapping, FRAMES, 10, SOUND)
    assert (short.shape, short.dtype) == (usual.shape, np.float32)
    assert np.isfinite(short).all()


@pytest.mark.parametrize("mapping", [VaryingShift(), MultipleVaryingShift()], ids=repr)
def test_frames_alone_are_refused_where_a_waveform_is_needed(mapping):
    with pytest.raises(SeqkernError, match="needs audio"):
        pattern(mapping, FRAMES, anchor=3)


def test_a_missing_anchor_names_the_detector():
    with pytest.raises(SeqkernError, match="OnsetDetector"):
        pattern(AnchorWindow(), FRAMES)
