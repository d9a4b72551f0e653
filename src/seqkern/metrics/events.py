"""Found events against true ones: the label error rate, precision, recall, F1 and false alarms."""

from collections import defaultdict
from collections.abc import Sequence

import numpy as np
import pandas as pd
from scipy.special import gammaincinv

from seqkern.core.records import Array, Event
from seqkern.metrics.intervals import SIGNIFICANCE, jackknife_reach, share_interval
from seqkern.metrics.significance import interval_columns, sign_flip_p, units_of

EVENT_MEASURES = {
    "label_error": "Label error",
    "precision": "Precision",
    "recall": "Recall",
    "f1": "F1",
    "false_alarms": "False alarms an hour",
}


def usual_tolerance(events: Sequence[Sequence[Event]]) -> float:
    """A quarter of the median event, to one digit: how far an onset may lie off, unless the user says otherwise."""
    lengths = [event.end - event.start for own in events for event in own]
    return float(f"{np.median(lengths or [0.8]) / 4:.1g}")


def event_counts(true: Sequence[Event], found: Sequence[Event], tolerance: float) -> dict[str, int]:
    """For one recording, whose events are in order of time. A false alarm overlaps no true event."""
    starts, ends = (np.sort([event[side] for event in true]) for side in (0, 1))
    return {
        "n_true": len(true),
        "n_found": len(found),
        "n_matched": int(matched(true, found, tolerance).sum()),
        "n_edits": edit_distance([event.label for event in true], [event.label for event in found]),
        "n_false": int(
            sum(starts.searchsorted(event.end) <= ends.searchsorted(event.start, "right") for event in found)
        ),
    }


def matched(true: Sequence[Event], found: Sequence[Event], tolerance: float) -> Array:
    """Which found events get a true one of their label whose onset is near theirs. None is used twice."""
    waiting = defaultdict(list)
    for event in reversed(true):
        waiting[event.label].append(event.start)
    hits = np.zeros(len(found), bool)
    # On a line, pairing each with the earliest that is still free makes the most pairs.
    for place, event in enumerate(found):
        onsets = waiting[event.label]
        while onsets and onsets[-1] < event.start - tolerance - 1e-9:
            onsets.pop()
        if onsets and onsets[-1] <= event.start + tolerance + 1e-9:
            hits[place] = True
            onsets.pop()
    return hits


def edit_distance(first: Sequence[str], second: Sequence[str]) -> int:
    """The fewest substitutions, insertions and deletions that turn one into the other."""
    codes = pd.factorize(np.array([*first, *second], object))[0]
    others, steps = codes[len(first) :], np.arange(len(second) + 1, dtype=np.int32)
    row = steps
    for code in codes[: len(first)]:
        row = np.append(row[0] + 1, np.minimum(row[1:] + 1, row[:-1] + (others != code)))
        row = np.minimum.accumulate(row - steps) + steps
    return int(row[-1])


def event_row(counts: pd.DataFrame) -> dict[str, float]:
    """The `EVENT_MEASURES`, from a line of `event_counts` for each recording, with its `speaker` and `seconds`.

    All but the false alarms are in per cent. Intervals are over speakers, or else recordings.
    """
    units = counts.groupby(units_of(counts["speaker"])).sum(numeric_only=True)
    true, found, hits = (units[name].to_numpy(float) for name in ("n_true", "n_found", "n_matched"))
    values = {
        "label_error": 100 * _rate(units["n_edits"].to_numpy(), true),
        "precision": _share(hits, found),
        "recall": _share(hits, true),
        "f1": _share(hits, (true + found) / 2),
        "false_alarms": _rate(units["n_false"].to_numpy(), units["seconds"].to_numpy() / 3600),
    }
    row = {
        column: round(float(value), 2)
        for name in EVENT_MEASURES
        for column, value in zip(interval_columns(name), values[name], strict=True)
    }
    return row | {"n_true": int(true.sum()), "n_found": int(found.sum())}


def f1_swapping_p(first: pd.DataFrame, second: pd.DataFrame) -> float:
    """The two-sided p of two methods' difference in F1, from swapping their counts by speaker or recording."""
    one, other = (
        counts.groupby(units_of(counts["speaker"]))[["n_matched", "n_true", "n_found"]].sum().to_numpy(float)
        for counts in (first, second)
    )
    middle = (one + other).sum(axis=0) / 2

    def f1(sums: Array) -> Array:
        return 2 * sums[:, 0] / np.maximum(sums[:, 1] + sums[:, 2], 1)

    return sign_flip_p((one - other) / 2, lambda sums: f1(middle + sums) - f1(middle - sums))


def _share(hits: Array, counts: Array) -> Array:
    return np.array(
        [*vars(share_interval(hits[:, None], counts[:, None])).values()] if counts.any() else [np.nan] * 3
    )


def _rate(counts: Array, exposures: Array) -> Array:
    """The ratio of the sums, with a jackknife's interval on a log scale that is never narrower than Poisson's."""
    total, exposure = counts.sum(), exposures.sum()
    if not exposure:
        return np.full(3, np.nan)
    low, high = (
        np.nan_to_num(gammaincinv([total, total + 1], [SIGNIFICANCE / 2, 1 - SIGNIFICANCE / 2])) / exposure
    )
    if total and np.count_nonzero(exposures) > 1:
        left_out = (total - counts) / (exposure - exposures)
        reach = jackknife_reach(left_out, len(counts) - 1) * exposure / total
        low = min(low, total / exposure * np.exp(-reach))
        high = max(high, total / exposure * np.exp(min(reach, 5)))
    return np.array([total / exposure, low, high])
