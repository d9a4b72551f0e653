"""Missing values in frames: padding is taken off, and short gaps are bridged."""

import numpy as np

from seqkern.core.errors import SeqkernError
from seqkern.core.messages import count_of
from seqkern.core.records import Array

# A gap is short if it is within either of these, and most of its column is there.
_SHORT_FRAMES, _SHORT_SHARE = 5, 0.05


def unpadded(values: Array) -> Array:
    """The sequence without the frames at its end that are NaN throughout, unless all are."""
    if values.dtype.kind != "f" or values.size == 0 or not np.isnan(values[-1]).all():
        return values
    present = np.flatnonzero(~np.isnan(values).reshape(len(values), -1).all(axis=1))
    return values[: present[-1] + 1] if len(present) else values


def mended(values: Array) -> tuple[Array, int]:
    """The sequence with no padding and no gaps, and the number of values that were interpolated."""
    values = unpadded(values)
    if values.dtype.kind != "f" or not (missing := np.isnan(values)).any():
        return values, 0
    frames, steps = values.reshape(len(values), -1).copy(), np.arange(len(values))
    most = max(_SHORT_FRAMES, int(_SHORT_SHARE * len(values)))
    for column, absent in zip(frames.T, missing.reshape(frames.shape).T, strict=True):
        longest = np.diff(np.r_[-1, steps[~absent], len(values)]).max() - 1
        if longest > most or absent.mean() > 0.5:
            raise SeqkernError(
                f"holds NaN or missing values in {absent.sum():,} of {count_of(len(values), 'frame')}, "
                f"{longest:,} in a row: too many to interpolate."
            )
        column[absent] = np.interp(steps[absent], steps[~absent], column[~absent])
    return frames.reshape(values.shape), int(missing.sum())


def gap_notes(counts: list[int]) -> list[str]:
    """What to say, given the number of values that were interpolated in each sequence."""
    values, sequences = count_of(sum(counts), "missing value"), count_of(len(counts), "sequence")
    note = f"Interpolated {values}, in {np.count_nonzero(counts):,} of {sequences}."
    return [note] if any(counts) else []
