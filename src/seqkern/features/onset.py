"""Finding where a syllable's vowel starts."""

from dataclasses import KW_ONLY, replace
from typing import Any, Self

import numpy as np
from sklearn.utils.validation import check_is_fitted

from seqkern.core.arrays import frame_arrays
from seqkern.core.base import SequenceTransformer
from seqkern.core.errors import SeqkernError
from seqkern.core.parameters import Count, Positive, Seed, Whole, check_parameters, with_init
from seqkern.core.records import Array, Sequences, Utterance, records_of
from seqkern.core.threads import one_blas_thread
from seqkern.features.spectra import band_powers, frame_starts, mel_filters
from seqkern.io.audio.waveforms import samples_of
from seqkern.mixtures.scaling import scaling_of

_MAX_SEQUENCES = 4000
_MAX_FRAMES = 24_000
_USUAL_WINDOW, _USUAL_SHIFT = 0.025, 0.01
_RULE_RATE = 8000
_VOWEL_BAND_HZ = (100.0, 1000.0)
_VOWEL_POWER_SHARE = 0.1


@with_init
class OnsetDetector(SequenceTransformer):
    """Find the frame at which a syllable's vowel starts, and note it as the record's `anchor`.

    A multilayer perceptron sees a window of frames and its place in the sequence, and says whether the middle
    frame comes after the onset. The anchor is the cut that agrees best with those answers. It learns from the
    records that have an `onset`. If none has, a rule marks them: for audio, the start of the main stretch
    whose power below 1 kHz is within 10 dB of its peak; for ready-made frames, the best cut into two constant
    parts.

    Parameters
    ----------
    context : int, default=3
        How many frames it sees on each side of the middle one, two frames apart.
    n_hidden : int, default=64
        The number of units in the hidden layer.
    n_epochs : int, default=12
        The number of passes over the training frames.
    window : float, optional
        The length of the frames in seconds. By default the front end's, or 0.025 where that is unknown.
    shift : float, optional
        Their spacing in seconds. By default the front end's, or 0.01 where that is unknown.
    random_state : int, RandomState or None, default=0
        Seeds every random choice, so that a fit can be repeated.

    Attributes
    ----------
    weights_, biases_ : list of array
        The perceptron's two layers.

    References
    ----------
    Chandra Sekhar and Chandrakala, "Temporal Pattern Classification using Kernel Methods for Speech
    Recognition and Speech Emotion Recognition".

    Examples
    --------
    >>> steps = [np.repeat([[0.0], [5.0]], [k, 30 - k], axis=0) for k in range(5, 25)]
    >>> seqkern.OnsetDetector(n_epochs=100).fit_transform(steps)[7].anchor
    12
    """

    stage = "embed"

    _: KW_ONLY
    context: Whole = 3
    n_hidden: Count = 64
    n_epochs: Count = 12
    window: Positive | None = None
    shift: Positive | None = None
    random_state: Seed = 0

    def fit(self, X: Sequences, y: Any = None) -> Self:
        from sklearn.neural_network import MLPClassifier

        check_parameters(self)
        self.mean_, self.scale_ = scaling_of(frame_arrays(X))
        inputs, is_vowel = self._examples(records_of(X))
        network = MLPClassifier(
            (self.n_hidden,),
            alpha=0.1,
            batch_size=min(256, len(inputs)),
            learning_rate_init=0.002,
            random_state=self._seed,
        )
        with one_blas_thread():
            # The classes are named, since every onset may fall on the first frame.
            for _ in range(self.n_epochs):
                network.partial_fit(inputs, is_vowel, classes=[False, True])
        self.weights_, self.biases_ = list(network.coefs_), list(network.intercepts_)
        return self

    def transform(self, X: Sequences) -> list[Utterance]:
        check_is_fitted(self)
        with one_blas_thread():
            anchors = [self._detect(frames) for frames in frame_arrays(X, len(self.mean_))]
        return [replace(record, anchor=anchor) for record, anchor in zip(records_of(X), anchors, strict=True)]

    def _examples(self, records: list[Utterance]) -> tuple[Array, Array]:
        """A sample of the network's inputs, and for each whether its frame is in the vowel or after it."""
        rng = np.random.default_rng(self._seed)
        usable = [record for record in records if record.onset is not None] or records
        chosen = [usable[index] for index in rng.permutation(len(usable))[:_MAX_SEQUENCES]]
        arrays = frame_arrays(chosen)
        share = min(_MAX_FRAMES / sum(map(len, arrays)), 1)
        inputs, is_vowel = [], []
        for record, frames in zip(chosen, arrays, strict=True):
            rows = rng.permutation(len(frames))[: max(round(share * len(frames)), 1)]
            inputs.append(self._windows(frames, rows))
            is_vowel.append(rows >= self._marked_onset(record, frames))
        return np.concatenate(inputs), np.concatenate(is_vowel)

    def _marked_onset(self, record: Utterance, frames: Array) -> int:
        window, shift = timing_of(record, self.window, self.shift)
        if record.onset is not None:
            return round((record.onset - anchor_seconds(0, window, shift)) / shift)
        if record.audio is not None:
            return _loud_onset(samples_of(record, _RULE_RATE), window, shift)
        return _change_point((frames - self.mean_) / self.scale_)

    def _windows(self, frames: Array, rows: Array) -> Array:
        scaled = ((frames - self.mean_) / self.scale_).astype(np.float32)
        neighbours = rows[:, None] + 2 * np.arange(-self.context, self.context + 1)
        windows = scaled.take(neighbours, axis=0, mode="clip").reshape(len(rows), -1)
        # From -2 to 2: about as wide as a standardised feature.
        places = 4 * (rows + 0.5) / len(frames) - 2
        return np.column_stack([windows, places.astype(np.float32)])

    def _detect(self, frames: Array) -> int:
        hidden = np.maximum(
            self._windows(frames, np.arange(len(frames))) @ self.weights_[0] + self.biases_[0], 0
        )
        log_odds = (hidden @ self.weights_[1] + self.biases_[1])[:, 0]
        return int(log_odds[::-1].cumsum(dtype=np.float64)[::-1].argmax())


def timing_of(record: Utterance, window: float | None, shift: float | None) -> tuple[float, float]:
    """The window and shift of the record's frames: as given, or else as the record knows them, or the usual."""
    return window or record.framing.window or _USUAL_WINDOW, shift or record.framing.shift or _USUAL_SHIFT


def anchor_seconds(anchor: Any, window: float, shift: float) -> Any:
    """The time of an onset at frame `anchor`: halfway between that frame's centre and the one before."""
    return anchor * shift + (window - shift) / 2


def anchors_of(X: Sequences) -> list[int]:
    """Every record's anchor, for the steps that come after the detector."""
    anchors = [record.anchor for record in records_of(X) if record.anchor is not None]
    if len(anchors) < len(X):
        raise SeqkernError("This step needs each sequence's vowel onset: put OnsetDetector before it.")
    return anchors


def _loud_onset(samples: Array, window: float, shift: float) -> int:
    width = max(round(window * _RULE_RATE), 2)
    starts = frame_starts(len(samples), width, max(round(shift * _RULE_RATE), 1))
    powers = band_powers(samples, starts, width, mel_filters(_RULE_RATE, width, 1, *_VOWEL_BAND_HZ))[:, 0]
    # Loud frames score 1 and others -1; the stretch with the best total starts at the lowest point before its end.
    totals = np.append(0, np.where(powers >= _VOWEL_POWER_SHARE * powers.max(), 1, -1).cumsum())
    end = (totals - np.minimum.accumulate(totals)).argmax()
    return int(totals[: end + 1].argmin())


def _change_point(frames: Array) -> int:
    if len(frames) == 1:
        return 0
    sums = (frames - frames.mean(axis=0)).cumsum(axis=0)[:-1]
    before = np.arange(1, len(frames))
    return 1 + int(((sums**2).sum(axis=1) / (before * (len(frames) - before))).argmax())
