"""Fixed-length patterns: a set number of frames from each sequence, end to end in one float32 vector."""

import heapq
from typing import Any, Self

import numpy as np
from sklearn.utils.validation import check_is_fitted

from seqkern.audio import samples_of
from seqkern.estimators import SequenceTransformer, StatelessTransformer
from seqkern.features.mfcc import MFCC
from seqkern.features.onset import anchor_seconds, anchors_of
from seqkern.parameters import Count, Positive, Whole, check_parameters
from seqkern.sequences import Array, Sequences, carry, frame_arrays


class _FrameSelection(SequenceTransformer):
    """Drops or repeats frames to reach `n_frames`: by default, the training sequences' mean length."""

    def __init__(self, n_frames: Count | None = None) -> None:
        self.n_frames = n_frames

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
    """Linear compaction and elongation: the pattern's frame `p` is frame `⌊p · length / n_frames⌋`."""

    def _rows(self, frames: Array) -> Array:
        return np.arange(self.n_frames_) * len(frames) // self.n_frames_


class LeastVaryingFrames(_FrameSelection):
    """Drop or repeat the frames whose mean distance from their neighbours is least.

    Distances are measured again after each frame dropped. Frames are repeated in turn, the least varying first.
    """

    def _rows(self, frames: Array) -> Array:
        if len(frames) > self.n_frames_:
            return _without_least_varying(frames, self.n_frames_)
        steps = np.linalg.norm(np.diff(frames, axis=0), axis=1) if len(frames) > 1 else np.zeros(1)
        variation = (np.append(steps[0], steps) + np.append(steps, steps[-1]))[: len(frames)]
        return np.sort(np.resize(variation.argsort(kind="stable"), self.n_frames_))


class SplitAverage(StatelessTransformer):
    """The mean frame of each of `n_parts` equal parts. In too short a sequence, parts share frames."""

    def __init__(self, n_parts: Count = 5) -> None:
        self.n_parts = n_parts

    def transform(self, X: Sequences) -> Any:
        return as_patterns(X, [self._means(frames) for frames in frame_arrays(X)])

    def _means(self, frames: Array) -> Array:
        edges = np.arange(self.n_parts + 1) * len(frames) // self.n_parts
        return np.add.reduceat(frames, edges[:-1], dtype=np.float64) / np.maximum(np.diff(edges), 1)[:, None]


class AnchorWindow(StatelessTransformer):
    """The `before` frames ahead of the vowel onset and the `after` frames from it on."""

    def __init__(self, before: Whole = 10, after: Count = 10) -> None:
        self.before = before
        self.after = after

    def transform(self, X: Sequences) -> Any:
        pairs = zip(frame_arrays(X), anchors_of(X), strict=True)
        return as_patterns(
            X, [frames_around(frames, anchor, self.before, self.after) for frames, anchor in pairs]
        )


class VaryingShift(StatelessTransformer):
    """Analyse the waveform again, at the shift that gives `n_frames` MFCC frames of `window` seconds."""

    def __init__(self, n_frames: Count = 40, sample_rate: Count = 16000, *, window: Positive = 0.025) -> None:
        self.n_frames = n_frames
        self.sample_rate = sample_rate
        self.window = window

    def transform(self, X: Sequences) -> Any:
        mfcc, patterns = MFCC(self.sample_rate, window=self.window), []
        for item in X:
            samples = samples_of(item, self.sample_rate)
            patterns.append(_frames_at(mfcc, samples, _spread(0, len(samples), self.n_frames)))
        return as_patterns(X, patterns)


class MultipleVaryingShift(StatelessTransformer):
    """Analyse the waveform again: `n_before` frames ahead of the vowel onset and `n_after` from it on.

    `window` and `shift` are those of the frames in which the onset was found, in seconds.
    """

    def __init__(
        self,
        n_before: Count = 15,
        n_after: Count = 25,
        sample_rate: Count = 16000,
        *,
        window: Positive = 0.025,
        shift: Positive = 0.01,
    ) -> None:
        self.n_before = n_before
        self.n_after = n_after
        self.sample_rate = sample_rate
        self.window = window
        self.shift = shift

    def transform(self, X: Sequences) -> Any:
        mfcc, patterns = MFCC(self.sample_rate, window=self.window), []
        for item, anchor in zip(X, anchors_of(X), strict=True):
            samples = samples_of(item, self.sample_rate)
            onset = anchor_seconds(anchor, self.window, self.shift) * self.sample_rate
            centres = np.append(_spread(0, onset, self.n_before), _spread(onset, len(samples), self.n_after))
            patterns.append(_frames_at(mfcc, samples, centres))
        return as_patterns(X, patterns)


def as_patterns(X: Sequences, arrays: list[Array]) -> Any:
    """Arrays of one shape as the rows of a float32 matrix, in `X`'s records if it has them."""
    return carry(X, np.array(arrays, dtype=np.float32).reshape(len(arrays), -1))


def frames_around(frames: Array, anchor: int, before: int, after: int) -> Array:
    """`frames[anchor - before : anchor + after]`, with the end frames repeated where it runs over."""
    return frames.take(np.arange(anchor - before, anchor + after), axis=0, mode="clip")


def _spread(start: float, end: float, count: int) -> Array:
    """The middles of `count` equal parts of an interval."""
    return start + (np.arange(count) + 0.5) * (end - start) / count


def _frames_at(mfcc: MFCC, samples: Array, centres: Array) -> Array:
    starts = np.rint(centres - mfcc.window_samples / 2).astype(np.int64)
    return mfcc.analyse(samples, starts.clip(0, max(len(samples) - mfcc.window_samples, 0)))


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
