"""Telling audio, frames, symbols and vectors apart, once, on the way in."""

import os
from collections.abc import Callable, Mapping, Sequence, Sized
from contextlib import suppress
from dataclasses import replace
from typing import Any, NoReturn

import numpy as np

from seqkern.core.arrays import kind_of
from seqkern.core.errors import SeqkernError
from seqkern.core.messages import count_of, say_notes
from seqkern.core.records import Array, Frames, Framing, Recording, Sequences, Utterance, Waveform, records_of
from seqkern.io.audio import waveforms
from seqkern.io.series import gap_notes, mended, unpadded
from seqkern.io.tables.columns import is_dataframe, with_features

# Arrays shorter than this are no audio. From there up to the second length, they could be either.
_SHORTEST_AUDIO_SECONDS, _SURELY_AUDIO_SECONDS = 0.05, 0.2
_LOWEST_PITCH_HZ = 20
# An array with no more rows than this, and many columns, may have a row for each channel.
FEW_CHANNELS = 9

_AUDIO_WAY = "For audio, pass sample_rate=, or wrap each array as seqkern.Waveform(x, rate)."
_SERIES_WAY = "For a series or frames, wrap each as seqkern.Frames(x)."


def as_records(X: Sequences, sample_rate: int | None = None) -> list[Utterance]:
    """Records that say what they hold, for data that is seen for the first time.

    Paths, `Waveform`, `Frames`, DataFrames and `(samples, rate)` pairs speak for themselves. Plain arrays are
    judged together, and refused where they could be read in two ways. `sample_rate` is theirs.
    """
    records = _self_described(X)
    arrays = [record.data for record in records if record.kind is None]
    audible = bool(arrays) and _are_audio(arrays, sample_rate, getattr(X, "ndim", 1) == 3)
    return _settled(records, (sample_rate or waveforms.DEFAULT_RATE) if audible else None)


def as_known_records(
    X: Sequences, audible: bool | None, array_rate: Callable[[], int], columns: Sequence[str] | None = None
) -> list[Utterance]:
    """The same for an estimator that knows whether it takes audio. If it doesn't, one dimension means audio.

    `array_rate` is asked for the sample rate only if some audio comes as a plain array. `columns` are the
    features that it was trained on, which are then taken from tables by name.
    """
    records = _self_described(X, columns)
    arrays = [record.data for record in records if record.kind is None]
    is_sound = _is_sound_shaped if audible else lambda array: np.ndim(array) == 1
    sounds = audible is not False and bool(arrays) and all(map(is_sound, arrays))
    return _settled(records, array_rate() if sounds else None)


def plain_array_rate(X: Sequences, records: list[Utterance]) -> int | None:
    """The rate that `records` give to the audio that came in `X` as plain arrays, if any did."""
    pairs = zip(records_of(X), records, strict=True)
    heard = ((old, new) for old, new in pairs if old.data is not None and isinstance(new.audio, Waveform))
    sounds = (new.audio for old, new in heard if _described(old).kind is None)
    return next((sound.sample_rate for sound in sounds if isinstance(sound, Waveform)), None)


def refuse_plain_arrays(trained_rate: int) -> NoReturn:
    """For a model that learned from files, whose rate its user may never have seen."""
    raise SeqkernError(
        f"Plain arrays don't say their sample rate, and the model's is {trained_rate:,} Hz. "
        "Give paths, or wrap each array as seqkern.Waveform(x, rate)."
    )


def check_same_kind(trained_on_audio: bool, is_audio: bool, subject: str) -> None:
    if trained_on_audio != is_audio:
        trained, given = ("audio" if each else "ready-made frames" for each in (trained_on_audio, is_audio))
        raise SeqkernError(f"The model was trained on {trained}, but {subject} holds {given}.")


def is_path(item: Any) -> bool:
    return isinstance(item, str | os.PathLike)


def check_is_list(X: Sequences) -> None:
    if is_path(X) or is_dataframe(X) or not isinstance(X, Sized):
        raise SeqkernError(f"X must be a list of sequences, not one {type(X).__name__}.")
    if len(X) == 0:
        raise SeqkernError("X holds no sequences.")


def _self_described(X: Sequences, columns: Sequence[str] | None = None) -> list[Utterance]:
    check_is_list(X)
    records, notes = with_features(records_of(X), wanted=columns)
    say_notes(notes)
    return [_described(record) for record in records]


def _described(record: Utterance) -> Utterance:
    """The record with its kind, unless all that it holds is a plain array."""
    item = record.data
    if item is None:
        if record.audio is None:
            raise SeqkernError("A sequence holds neither data nor audio.")
        return replace(record, kind="audio")
    if record.kind not in (None, "audio"):
        return record
    if is_path(item):
        item = Recording(os.fspath(item))
    elif isinstance(item, tuple) and len(item) == 2 and np.isscalar(item[0]) != np.isscalar(item[1]):
        # soundfile and librosa give the rate last, SciPy first.
        item = Waveform(*(item[::-1] if np.isscalar(item[0]) else item))
    if isinstance(item, Recording | Waveform):
        return replace(record, data=None, audio=item, kind="audio")
    if isinstance(item, Frames):
        framing = Framing(item.rate and 1 / item.rate, item.rate and 1 / item.rate, item.columns)
        return replace(record, data=np.asarray(item), kind="frames", framing=framing)
    if isinstance(item, Mapping):
        return replace(record, kind="parts")
    return replace(record, data=unpadded(_numbers(item)), kind=None)


def _numbers(item: Any) -> Array:
    try:
        array = np.asarray(item)
        array = array if array.dtype.kind in "biuf" else array.astype(float)
    except (TypeError, ValueError) as error:
        raise SeqkernError("A sequence is not a rectangular array of numbers.") from error
    if array.ndim not in (1, 2):
        raise SeqkernError(
            f"A sequence has shape {array.shape}. X is a list of arrays of one or two dimensions."
        )
    return array


def _settled(records: list[Utterance], array_rate: int | None) -> list[Utterance]:
    """The plain arrays as audio at `array_rate`, or without one as what their dimensions say."""
    rows = [row for row, record in enumerate(records) if record.kind is None]
    kind = kind_of([records[row].data for row in rows]) if rows and not array_rate else "audio"
    for row in rows:
        sound = {"data": None, "audio": Waveform(records[row].data, array_rate)} if array_rate else {}
        records[row] = replace(records[row], kind=kind, **sound)  # type: ignore[arg-type]
    if len({record.kind == "audio" for record in records}) > 1:
        raise SeqkernError("X mixes audio with frames. Give one kind.")
    counts = [0] * len(records)
    for row, record in enumerate(records):
        if record.kind in ("frames", "vector") and isinstance(record.data, np.ndarray):
            with suppress(SeqkernError):  # whoever uses the sequence refuses it, and says which it is
                values, counts[row] = mended(record.data)
                records[row] = record if values is record.data else replace(record, data=values)
    say_notes(gap_notes(counts))
    return records


def _are_audio(arrays: list[Array], sample_rate: int | None, in_one_block: bool) -> bool:
    if len({array.ndim for array in arrays}) > 1:
        if sample_rate and all(map(_is_sound_shaped, arrays)):
            return True
        raise SeqkernError(f"X mixes arrays of one dimension and of two. {_AUDIO_WAY} {_SERIES_WAY}")
    lengths = [max(array.shape) for array in arrays]
    rate = waveforms.checked_rate(sample_rate) if sample_rate else waveforms.DEFAULT_RATE
    too_short = max(lengths) < _SHORTEST_AUDIO_SECONDS * rate
    if arrays[0].ndim == 2:
        if sample_rate and not too_short and all(map(_is_sound_shaped, arrays)):
            return True
        _refuse_doubtful_frames(arrays, in_one_block, rate)
        return False
    if sample_rate and too_short:
        raise SeqkernError(
            f"The longest array has {count_of(max(lengths), 'value')}: too short for audio at {rate:,} Hz. "
            f"{_SERIES_WAY}"
        )
    if sample_rate:
        return True
    if too_short or kind_of(arrays) == "symbols":
        return False
    if np.median(lengths) < _SURELY_AUDIO_SECONDS * rate or not _sound_like(arrays, rate):
        raise SeqkernError(
            f"Arrays of up to {max(lengths):,} values could be audio or a series. {_AUDIO_WAY} {_SERIES_WAY}"
        )
    say_notes([f"One-dimensional arrays are taken for audio at {rate:,} Hz. {_AUDIO_WAY} {_SERIES_WAY}"])
    return True


def _refuse_doubtful_frames(arrays: list[Array], in_one_block: bool, rate: int) -> None:
    heights, widths = ({array.shape[axis] for array in arrays} for axis in (0, 1))
    height, width = arrays[0].shape
    wide = width > height if in_one_block else height <= FEW_CHANNELS and width > 4 * height
    if len(heights) == 1 and len(arrays) > 1 and (len(widths) > 1 or wide):
        raise SeqkernError(
            f"Arrays of shape {arrays[0].shape} look like (n_channels, n_frames), as aeon has them, but seqkern "
            "takes (n_frames, n_features). Pass [seqkern.Frames(x.T) for x in X] to turn them, or "
            f"[seqkern.Frames(x) for x in X] if each row is a frame. {_AUDIO_WAY}"
        )
    long = np.median([len(array) for array in arrays]) >= _SURELY_AUDIO_SECONDS * rate
    if widths == {2} and long and _sound_like([array[:, 0] for array in arrays], rate):
        raise SeqkernError(
            f"Arrays of shape {arrays[0].shape} could be stereo audio or frames. {_AUDIO_WAY} {_SERIES_WAY}"
        )


def _is_sound_shaped(array: Array) -> bool:
    return array.ndim == 1 or min(array.shape) <= 2


def _sound_like(arrays: list[Array], rate: int) -> bool:
    """Whether most of some arrays swing about zero as fast as something audible does."""

    def swings(values: Array) -> bool:
        crossings = np.count_nonzero(np.diff(values > values.mean()))
        return bool(
            abs(values.mean()) <= values.std() and crossings * rate >= 2 * _LOWEST_PITCH_HZ * len(values)
        )

    return bool(np.mean([swings(array) for array in arrays[:: len(arrays) // 20 + 1] if array.size]) >= 0.5)
