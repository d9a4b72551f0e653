"""The records that carry a sequence, and what is known about it, from step to step."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Any, Literal, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

Array: TypeAlias = NDArray[Any]
# A list of arrays, paths or records; an array stands for the list of its rows.
Sequences: TypeAlias = Sequence[Any] | Array
# "parts" is a dict of named arrays, such as one vector for each kernel.
Kind: TypeAlias = Literal["audio", "frames", "symbols", "vector", "parts"]


@dataclass(frozen=True)
class Recording:
    """An audio file, or a segment of one, that is read when it is needed.

    Parameters
    ----------
    path : str
        The file. Its format is taken from its content.
    start, end : float, optional
        The segment's limits in seconds. By default it is the whole recording.

    Examples
    --------
    >>> seqkern.Recording("talk.wav", start=1.5, end=2.25).end
    2.25
    """

    path: str
    start: float | None = None
    end: float | None = None


@dataclass(frozen=True, eq=False)
class Waveform:
    """Audio in memory, with its sample rate.

    Parameters
    ----------
    samples : array of shape (n_samples,), (n_samples, n_channels) or (n_channels, n_samples)
        The sound, at any level. Channels lie along the shorter axis, and are averaged.
    sample_rate : int
        Samples a second.

    Examples
    --------
    >>> stereo = np.random.default_rng(0).normal(size=(8000, 2))
    >>> seqkern.MFCC().transform([seqkern.Waveform(stereo, 8000)])[0].shape
    (98, 39)
    """

    samples: Array
    sample_rate: int


@dataclass(frozen=True, eq=False)
class Frames:
    """A series or ready-made features, marked as such so that their shape need not say so.

    Parameters
    ----------
    values : array of shape (n_frames, n_features) or (n_frames,)
        One row for each moment. For aeon's ``(n_channels, n_frames)``, pass ``values.T``.
    rate : float, optional
        Frames a second. Only the steps that work with times, such as `OnsetDetector`, need it.
    columns : sequence of str, optional
        The features' names. Where sequences have them, columns are matched by name and not by place.

    Examples
    --------
    >>> channels_first = np.zeros((20, 3, 150))
    >>> X = [seqkern.Frames(case.T) for case in channels_first]
    >>> X[0].values.shape
    (150, 3)
    """

    values: Array
    rate: float | None = None
    columns: Sequence[str] | None = None

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> Array:
        values = np.asarray(self.values, dtype, copy=copy)
        return values[:, None] if values.ndim == 1 else values


@dataclass(frozen=True, eq=False)
class Framing:
    """How a record's frames came about. Each field is None where it is not known.

    Attributes
    ----------
    shift, window : float
        From one frame to the next, and the length of one, in seconds.
    columns : sequence of str
        The features' names.
    front_end : estimator
        What made the frames from audio, for the steps that analyse it again.
    """

    shift: float | None = None
    window: float | None = None
    columns: Sequence[str] | None = None
    front_end: Any = None


@dataclass(frozen=True, eq=False)
class Utterance:
    """One sequence with what is known about it. Steps replace `data` and pass the rest along.

    Given these records, every step that tunes itself keeps speakers apart in its inner folds, in any pipeline or
    search.

    Parameters
    ----------
    data : array, optional
        Frames of shape (n_frames, n_features), symbols, one vector, or a dict of named arrays.
    audio : Recording or Waveform, optional
        The sound, for steps that analyse it.
    speaker : str, optional
        Who made the sequence. Only `fit` may read it.
    onset : float, optional
        The known vowel onset, in seconds from the sequence's start. Only `fit` may read it.
    anchor : int, optional
        The frame at which a detector put the vowel onset.
    kind : {"audio", "frames", "symbols", "vector", "parts"}, optional
        What the record holds. The first step settles it, and each later one says what it made.
    framing : Framing, optional
        The frames' timing and column names.
    tie : str, optional
        Records with the same tie, such as copies of one recording, are never split between folds.
    copy : int, default=0
        Above 0 for a degraded copy that a front end made for training.
    level : float, optional
        How loud the recording was, in dB, where the front end has taken that out of `data`.
    cohort : str, optional
        The group whose other sequences an adapting classifier may look at, without their labels.

    Examples
    --------
    >>> seqkern.Utterance(np.zeros((20, 3)), speaker="ann").speaker
    'ann'
    """

    data: Any = None
    audio: Recording | Waveform | None = None
    speaker: str | None = None
    onset: float | None = None
    anchor: int | None = None
    kind: Kind | None = None
    framing: Framing = Framing()
    tie: str | None = None
    copy: int = 0
    level: float | None = None
    cohort: str | None = None


class Event(NamedTuple):
    """A labelled stretch of a recording. Times are seconds from its start."""

    start: float
    end: float
    label: str


def records_of(X: Sequences) -> list[Utterance]:
    """Each sequence in a record, whose kind is still open if it came without one."""
    return [item if isinstance(item, Utterance) else Utterance(item) for item in X]


def column_names(X: Iterable[Utterance]) -> list[str] | None:
    """The names of the frames' columns, from the first record that has any."""
    return next((list(record.framing.columns) for record in X if record.framing.columns is not None), None)


def with_data(X: Sequences, outputs: Any, kind: Kind | None, **changes: Any) -> Any:
    """A step's `outputs`, which are of this `kind`, put back in the records if `X` came in records."""
    if not isinstance(X[0], Utterance):
        return outputs
    pairs = zip(records_of(X), outputs, strict=True)
    return [replace(record, data=output, kind=kind, **changes) for record, output in pairs]


def anonymous(X: Iterable[Utterance]) -> list[Utterance]:
    """The records without what only `fit` may read, so that no step can."""
    return [replace(record, speaker=None, onset=None, tie=None) for record in X]


def identified(X: Iterable[Utterance], originals: Iterable[Utterance]) -> list[Utterance]:
    """Anonymous records, with what only `fit` may read taken again from their `originals`."""
    pairs = zip(X, originals, strict=True)
    return [replace(record, speaker=old.speaker, onset=old.onset, tie=old.tie) for record, old in pairs]


def take(X: Sequences, indices: Iterable[int]) -> list[Any]:
    return [X[index] for index in indices]
