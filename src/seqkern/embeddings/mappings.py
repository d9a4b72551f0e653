"""Fixed-length patterns: a set number of frames, or their outer products, end to end in one float32 vector."""

import heapq
from copy import deepcopy
from dataclasses import KW_ONLY
from functools import partial
from typing import Any, Self

import numpy as np
from sklearn.utils.validation import check_is_fitted

from seqkern.core.arrays import frame_arrays
from seqkern.core.base import SequenceTransformer, StatelessTransformer
from seqkern.core.parameters import Count, Positive, Whole, check_parameters, with_init
from seqkern.core.records import Array, Sequences, Utterance, with_data
from seqkern.core.threads import one_blas_thread
from seqkern.features.base_front_end import BaseFrontEnd
from seqkern.features.mfcc import MFCC
from seqkern.features.onset import anchor_seconds, anchors_of, timing_of
from seqkern.io.audio import waveforms
from seqkern.io.inputs import as_known_records


@with_init
class _FrameSelection(SequenceTransformer):
    """Drops or repeats frames to reach `n_frames`: by default, the training sequences' mean length."""

    n_frames: Count | None = None

    def fit(self, X: Sequences, y: Any = None) -> Self:
        check_parameters(self)
        arrays = frame_arrays(X)
        self.n_features_in_ = arrays[0].shape[1]
        self.n_frames_ = self.n_frames or round(sum(map(len, arrays)) / len(arrays))
        return self

    def transform(self, X: Sequences) -> Any:
        check_is_fitted(self)
        return as_patterns(X, [frames[self._rows(frames)] for frames in frame_arrays(X, self.n_features_in_)])

    def _rows(self, frames: Array) -> Array:
        raise NotImplementedError


class LinearCompaction(_FrameSelection):
    """Frames to one vector, by dropping or repeating them evenly to a fixed number.

    The pattern's frame p is the sequence's frame ⌊p · length / n_frames⌋, and the frames are laid end to end.

    Parameters
    ----------
    n_frames : int, optional
        The number of frames in a pattern. By default, the training sequences' mean length.

    Attributes
    ----------
    n_frames_ : int
        The number of frames in a pattern.

    References
    ----------
    Chandra Sekhar and Chandrakala, "Temporal Pattern Classification using Kernel Methods for Speech
    Recognition and Speech Emotion Recognition".

    Examples
    --------
    >>> seqkern.LinearCompaction(10).fit_transform(X).shape
    (24, 20)
    """

    def _rows(self, frames: Array) -> Array:
        return np.arange(self.n_frames_) * len(frames) // self.n_frames_


class LeastVaryingFrames(_FrameSelection):
    """Frames to one vector, by dropping or repeating those that differ least from their neighbours.

    Distances are measured again after each frame that is dropped. Frames are repeated in turn, the least
    varying first.

    Parameters
    ----------
    n_frames : int, optional
        The number of frames in a pattern. By default, the training sequences' mean length.

    Attributes
    ----------
    n_frames_ : int
        The number of frames in a pattern.

    References
    ----------
    Chandra Sekhar and Chandrakala, "Temporal Pattern Classification using Kernel Methods for Speech
    Recognition and Speech Emotion Recognition".

    Examples
    --------
    >>> seqkern.LeastVaryingFrames(10).fit_transform(X).shape
    (24, 20)
    """

    def _rows(self, frames: Array) -> Array:
        if len(frames) > self.n_frames_:
            return _without_least_varying(frames, self.n_frames_)
        steps = np.linalg.norm(np.diff(frames, axis=0), axis=1) if len(frames) > 1 else np.zeros(1)
        variation = (np.append(steps[0], steps) + np.append(steps, steps[-1]))[: len(frames)]
        return np.sort(np.resize(variation.argsort(kind="stable"), self.n_frames_))


@with_init
class SplitAverage(StatelessTransformer):
    """Frames to one vector, which holds the mean frame of each of several equal parts.

    In a sequence with fewer frames than parts, parts share frames.

    Parameters
    ----------
    n_parts : int, default=5
        The number of parts.

    References
    ----------
    Chandra Sekhar and Chandrakala, "Temporal Pattern Classification using Kernel Methods for Speech
    Recognition and Speech Emotion Recognition".

    Examples
    --------
    >>> seqkern.SplitAverage(2).transform([np.array([[1.0], [3.0], [10.0], [20.0]])])
    array([[ 2., 15.]], dtype=float32)
    """

    n_parts: Count = 5

    def transform(self, X: Sequences) -> Any:
        return as_patterns(X, [self._means(frames) for frames in frame_arrays(X)])

    def _means(self, frames: Array) -> Array:
        edges = np.arange(self.n_parts + 1) * len(frames) // self.n_parts
        return np.add.reduceat(frames, edges[:-1], dtype=np.float64) / np.maximum(np.diff(edges), 1)[:, None]


@with_init
class AnchorWindow(StatelessTransformer):
    """Frames to one vector, which holds those around the vowel onset.

    It follows `OnsetDetector`. Where the window runs over an end, the end frame is repeated.

    Parameters
    ----------
    before : int, default=10
        The number of frames taken ahead of the vowel onset.
    after : int, default=10
        The number of frames taken from the vowel onset on.

    References
    ----------
    Chandra Sekhar and Chandrakala, "Temporal Pattern Classification using Kernel Methods for Speech
    Recognition and Speech Emotion Recognition".

    Examples
    --------
    >>> anchored = [seqkern.Utterance(frames, anchor=10) for frames in X]
    >>> seqkern.AnchorWindow(3, 5).transform(anchored)[0].data.shape
    (16,)
    """

    before: Whole = 10
    after: Count = 10

    def transform(self, X: Sequences) -> Any:
        pairs = zip(frame_arrays(X), anchors_of(X), strict=True)
        return as_patterns(
            X, [frames_around(frames, anchor, self.before, self.after) for frames, anchor in pairs]
        )


@with_init
class VaryingShift(StatelessTransformer):
    """Audio to one vector, by analysing it again at the shift that gives a fixed number of MFCC frames.

    It takes audio, or records that still have theirs.

    Parameters
    ----------
    n_frames : int, default=40
        The number of frames, spread evenly over the recording.
    sample_rate : int, optional
        The rate in Hz, for audio that came through no front end. The default is 16,000.
    window : float, optional
        A frame's length in seconds. By default the front end's.
    follow_front_end : bool, default=True
        Analyse with the settings of the `MFCC` that made the frames. Otherwise, with its defaults.

    References
    ----------
    Chandra Sekhar and Chandrakala, "Temporal Pattern Classification using Kernel Methods for Speech
    Recognition and Speech Emotion Recognition".

    Examples
    --------
    >>> seqkern.VaryingShift(10).fit_transform([seqkern.Waveform(tone, 16000)]).shape
    (1, 390)
    """

    stage = "embed"

    n_frames: Count = 40
    sample_rate: Count | None = None
    _: KW_ONLY
    window: Positive | None = None
    follow_front_end: bool = True

    def transform(self, X: Sequences) -> Any:
        records, mfcc = _second_analysis(self, X)
        return as_patterns(
            X, [mfcc.analyse_at(r, lambda n, _: _spread(0, n, self.n_frames)) for r in records]
        )


@with_init
class MultipleVaryingShift(StatelessTransformer):
    """Audio to one vector, by analysing it again with one shift before the vowel onset and one after.

    It follows `OnsetDetector`, and needs records that still have their audio.

    Parameters
    ----------
    n_before : int, default=15
        The number of frames spread ahead of the onset.
    n_after : int, default=25
        The number of frames spread from the onset on.
    sample_rate : int, optional
        The rate in Hz, for audio that came through no front end. The default is 16,000.
    window : float, optional
        A frame's length in seconds. By default the front end's.
    shift : float, optional
        The spacing in seconds of the frames in which the onset was found. By default the front end's.
    follow_front_end : bool, default=True
        Analyse with the settings of the `MFCC` that made the frames. Otherwise, with its defaults.

    References
    ----------
    Chandra Sekhar and Chandrakala, "Temporal Pattern Classification using Kernel Methods for Speech
    Recognition and Speech Emotion Recognition".

    Examples
    --------
    >>> syllable = seqkern.Utterance(audio=seqkern.Waveform(tone, 16000), anchor=10)
    >>> seqkern.MultipleVaryingShift(2, 3).transform([syllable])[0].data.shape
    (195,)
    """

    n_before: Count = 15
    n_after: Count = 25
    sample_rate: Count | None = None
    _: KW_ONLY
    window: Positive | None = None
    shift: Positive | None = None
    follow_front_end: bool = True

    def transform(self, X: Sequences) -> Any:
        records, mfcc = _second_analysis(self, X)
        onsets = anchor_seconds(np.array(anchors_of(X)), *timing_of(records[0], self.window, self.shift))
        pairs = zip(records, onsets, strict=True)
        return as_patterns(
            X, [mfcc.analyse_at(record, partial(self._centres, onset)) for record, onset in pairs]
        )

    def _centres(self, onset_seconds: float, n_samples: int, sample_rate: int) -> Array:
        onset = onset_seconds * sample_rate
        return np.append(_spread(0, onset, self.n_before), _spread(onset, n_samples, self.n_after))


def as_patterns(X: Sequences, arrays: list[Array]) -> Any:
    """Arrays of one shape as the rows of a float32 matrix, in `X`'s records if it has them."""
    return with_data(X, np.array(arrays, dtype=np.float32).reshape(len(arrays), -1), "vector")


def frames_around(frames: Array, anchor: int, before: int, after: int) -> Array:
    """`frames[anchor - before : anchor + after]`, with the end frames repeated where it runs over."""
    return frames.take(np.arange(anchor - before, anchor + after), axis=0, mode="clip")


def _spread(start: float, end: float, count: int) -> Array:
    """The middles of `count` equal parts of an interval."""
    return start + (np.arange(count) + 0.5) * (end - start) / count


def _second_analysis(step: VaryingShift | MultipleVaryingShift, X: Sequences) -> tuple[list[Utterance], MFCC]:
    """The records, and the MFCC that analyses them again: the front end's own, where they came through one."""
    records = as_known_records(X, None, lambda: step.sample_rate or waveforms.DEFAULT_RATE)
    front_end = records[0].framing.front_end if step.follow_front_end else None
    if isinstance(front_end, MFCC):
        mfcc = deepcopy(front_end)
    else:
        fitted_rate = front_end.sample_rate_ if isinstance(front_end, BaseFrontEnd) else None
        mfcc = MFCC(fitted_rate or step.sample_rate)
    return records, mfcc.set_params(window=step.window or mfcc.window)


def _without_least_varying(frames: Array, n_kept: int) -> Array:
    """The rows left once the least varying frame has been dropped, again and again."""
    # Each remaining frame's distance from its remaining neighbours.
    gaps: dict[int, dict[int, float]] = {row: {} for row in range(len(frames))}
    for row, step in enumerate(np.linalg.norm(np.diff(frames, axis=0), axis=1).tolist()):
        gaps[row][row + 1] = gaps[row + 1][row] = step

    def entry(row: int) -> tuple[float, int]:
        return sum(gaps[row].values()) / max(len(gaps[row]), 1), row

    queue = sorted(map(entry, gaps))
    while len(gaps) > n_kept:
        variation, row = heapq.heappop(queue)
        if row not in gaps or (variation, row) != entry(row):
            continue
        neighbours = list(gaps.pop(row))
        if len(neighbours) == 2:
            left, right = neighbours
            gaps[left][right] = gaps[right][left] = float(np.linalg.norm(frames[left] - frames[right]))
        for neighbour in neighbours:
            del gaps[neighbour][row]
            heapq.heappush(queue, entry(neighbour))
    return np.array(list(gaps))


@with_init
class OuterProduct(StatelessTransformer):
    """Frames to one vector, which is the upper triangle of the sum of each frame's outer product with itself.

    Parameters
    ----------
    average : bool, default=False
        Divide by the number of frames, so that length does not count.
    constant : bool, default=True
        Append a 1 to every frame, which adds the frames' sum. Without it, x and -x look the same.

    References
    ----------
    Chandra Sekhar and Chandrakala, "Temporal Pattern Classification using Kernel Methods for Speech
    Recognition and Speech Emotion Recognition".

    Examples
    --------
    >>> seqkern.OuterProduct(constant=False).transform([np.array([[1.0, 2.0], [3.0, 0.0]])])
    array([[10.,  2.,  4.]], dtype=float32)
    """

    _: KW_ONLY
    average: bool = False
    constant: bool = True

    def transform(self, X: Sequences) -> Any:
        return as_patterns(X, list(self._triangles(frame_arrays(X))))

    def _triangles(self, regions: list[Array]) -> Array:
        upper = np.triu_indices(regions[0].shape[1] + self.constant)
        triangles = np.empty((len(regions), len(upper[0])), dtype=np.float32)
        with one_blas_thread():
            for row, region in enumerate(regions):
                frames = np.hstack([region, np.ones((len(region), int(self.constant)))])
                triangles[row] = (frames.T @ frames)[upper] / (max(len(frames), 1) if self.average else 1)
        return triangles


class MultipleOuterProducts(OuterProduct):
    """Frames to one vector, which holds an `OuterProduct` before the vowel onset and one from it on.

    It follows `OnsetDetector`. A region with no frames gives zeros.

    Parameters
    ----------
    average : bool, default=False
        Divide by the number of frames, so that length does not count.
    constant : bool, default=True
        Append a 1 to every frame, which adds the frames' sum. Without it, x and -x look the same.

    References
    ----------
    Chandra Sekhar and Chandrakala, "Temporal Pattern Classification using Kernel Methods for Speech
    Recognition and Speech Emotion Recognition".

    Examples
    --------
    >>> anchored = [seqkern.Utterance(frames, anchor=10) for frames in X]
    >>> seqkern.MultipleOuterProducts().transform(anchored)[0].data.shape
    (12,)
    """

    def transform(self, X: Sequences) -> Any:
        return as_patterns(X, list(self._two_triangles(frame_arrays(X), anchors_of(X))))

    def _two_triangles(self, arrays: list[Array], anchors: list[int]) -> Array:
        pairs = zip(arrays, anchors, strict=True)
        regions = [part for frames, anchor in pairs for part in np.split(frames, [anchor])]
        return self._triangles(regions).reshape(len(arrays), -1)


@with_init
class AugmentedPattern(MultipleOuterProducts):
    """Frames to one vector, which holds `MultipleOuterProducts` and then the frames around the vowel onset.

    It follows `OnsetDetector`.

    Parameters
    ----------
    before : int, default=10
        The number of frames taken ahead of the vowel onset.
    after : int, default=10
        The number of frames taken from the vowel onset on.
    average : bool, default=False
        Divide by the number of frames, so that length does not count.
    constant : bool, default=True
        Append a 1 to every frame, which adds the frames' sum. Without it, x and -x look the same.

    References
    ----------
    Chandra Sekhar and Chandrakala, "Temporal Pattern Classification using Kernel Methods for Speech
    Recognition and Speech Emotion Recognition".

    Examples
    --------
    >>> anchored = [seqkern.Utterance(frames, anchor=10) for frames in X]
    >>> seqkern.AugmentedPattern(3, 5).transform(anchored)[0].data.shape
    (28,)
    """

    before: Whole = 10
    after: Count = 10
    _: KW_ONLY
    average: bool = False
    constant: bool = True

    def transform(self, X: Sequences) -> Any:
        arrays, anchors = frame_arrays(X), anchors_of(X)
        parts = zip(self._two_triangles(arrays, anchors), arrays, anchors, strict=True)
        patterns = [
            np.append(products, frames_around(frames, anchor, self.before, self.after))
            for products, frames, anchor in parts
        ]
        return as_patterns(X, patterns)
