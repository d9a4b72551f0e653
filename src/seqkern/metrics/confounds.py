"""Whether the label can be told from what shouldn't matter, in the same folds as the methods."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import PurePath
from typing import Any

import numpy as np
import pandas as pd
import scipy.fft

from seqkern.core.folds import Fold
from seqkern.core.records import Array, Recording, Utterance
from seqkern.core.threads import thread_map
from seqkern.corpus.corpus import GIVEN, Corpus
from seqkern.io.audio import waveforms
from seqkern.io.tables.names import LABEL_HEADERS, number_in
from seqkern.metrics.intervals import mean_difference
from seqkern.metrics.significance import tallies

COLUMNS = ["cue", "tells", "uar", "chance", "p", "found"]
# A cue is reported if it gets this share of the way from chance to a perfect score: for all classes, or for one
# against the rest. Weaker ones are common, since a class often is a little longer or louder.
_FOR_ALL, _FOR_ONE = 0.5, 0.8
_SIGNIFICANCE = 0.01
_MOST_RECORDINGS, _MOST_CATEGORIES, _FEWEST_TESTED = 2000, 10, 8
_SHRINKAGE = 0.01

_FRAME_SECONDS, _MOST_FRAMES, _MOST_SECONDS = 0.032, 1000, 120
_BAND_EDGES_HZ = [0, 125, 250, 500, 1000, 2000, 4000, 8000]
_QUIETEST_SHARE = 0.05
# A recording has a background outside its sound if its quietest frames lie this many dB below its loudest.
PAUSE_DB = 15.0
# The band ends where the mean spectrum has fallen this many dB below its level between 300 and 3,000 Hz.
_BAND_END_DB = 50.0


def check_confounds(corpus: Corpus, folds: list[Fold], asked: dict[str, Array]) -> pd.DataFrame:
    """One row for each cue, with the held-out `uar` that it gives alone for what it `tells` best.

    `asked` has each thing to tell, in words, with a label for each row of the corpus. An empty one leaves it out.
    """
    if not asked:
        return pd.DataFrame(columns=COLUMNS)
    labelled = np.flatnonzero(np.all([labels.astype(str) != "" for labels in asked.values()], axis=0))
    rows = np.sort(np.random.default_rng(0).permutation(labelled)[:_MOST_RECORDINGS])
    sample = corpus.subset(rows)
    folds = [
        (np.flatnonzero(np.isin(rows, train)), np.flatnonzero(np.isin(rows, test))) for train, test in folds
    ]
    folds = [(train, test) for train, test in folds if len(train) and len(test)]
    if sum(len(test) for _, test in folds) < _FEWEST_TESTED:
        return pd.DataFrame(columns=COLUMNS)
    tested_rows = np.concatenate([test for _, test in folds])
    speakers = sample.table["speaker"].to_numpy()[tested_rows]
    questions = [
        (tells, labels[rows], pd.DataFrame({"speaker": speakers, "label": labels[rows][tested_rows]}))
        for tells, labels in asked.items()
    ]
    lines = []
    for cue, values in _cues(sample):
        for tells, labels, tested in questions:
            guess = _by_numbers if values.ndim == 2 else _by_category
            guesses = np.concatenate(
                [guess(values[train], labels[train], values[test]) for train, test in folds]
            )
            # A column such as the speaker or a file's name says nothing about values that training lacks.
            if pd.notna(guesses).mean() > 0.5:
                lines.append({"cue": cue} | _judged(tested, guesses, tells))
    return pd.DataFrame(lines, columns=COLUMNS)


def confound_notes(checked: pd.DataFrame) -> list[str]:
    notes = []
    for line in checked[checked["found"].astype(bool)].itertuples():
        if line.cue.startswith("the column"):
            advice = "Unless it is another name for the label, a model may learn it in place of the label."
        else:
            advice = "Unless that belongs to the labels, the scores may only show how the data was gathered."
        notes.append(
            f"Possible confound: {line.cue} alone tells {line.tells}, with a UAR of {line.uar:.0f} where chance "
            f"is {line.chance:.0f}. {advice}"
        )
    return notes


def _cues(corpus: Corpus) -> Iterator[tuple[str, Array]]:
    """Each cue's name and values: a matrix of numbers, or a vector of categories."""
    table = corpus.table
    if corpus.sample_rate:
        conditions = pd.DataFrame(
            thread_map(
                lambda pair: recording_conditions(*pair),
                list(zip(corpus.sequences(), corpus.seconds, strict=True)),
            )
        )
        # In a sound that never pauses, the background is the sound.
        if conditions["depth"].groupby(table["label"]).median().min() > PAUSE_DB:
            yield "the background outside the sound", np.vstack(conditions["background"])
        yield "the bandwidth", conditions[["bandwidth"]].to_numpy()
        yield "the level", conditions[["level"]].to_numpy()
        yield "the file format", conditions["format"].to_numpy()
    yield "the length", table[["duration"]].to_numpy()
    own = {"split", "fold", *LABEL_HEADERS, *corpus.targets.values()}
    for column in (
        column for column in corpus.facts if column not in own and not table[column].equals(table["label"])
    ):
        numbers = table[column].map(number_in)
        is_measure = (
            column != "speaker"
            and numbers.nunique() > _MOST_CATEGORIES
            and numbers[table[column] != ""].notna().all()
        )
        values = (
            numbers.fillna(numbers.median()).to_numpy()[:, None] if is_measure else table[column].to_numpy()
        )
        yield f"the column {column.removeprefix(GIVEN)}", values


def _by_numbers(train: Array, labels: Array, test: Array) -> Array:
    """Linear discriminant analysis of the values' ranks, with equal priors."""
    ordered = np.sort(train, axis=0).T
    train, test = (
        np.column_stack(
            [
                own.searchsorted(x) + own.searchsorted(x, "right")
                for own, x in zip(ordered, side.T, strict=True)
            ]
        )
        / len(labels)
        for side in (train, test)
    )
    classes, targets = np.unique(labels, return_inverse=True)
    means = pd.DataFrame(train).groupby(targets).mean().to_numpy()
    within = train - means[targets]
    directions = np.linalg.solve(
        within.T @ within / len(train) + _SHRINKAGE * np.eye(train.shape[1]), means.T
    )
    return classes[(test @ directions - (means.T * directions).sum(axis=0) / 2).argmax(axis=1)]


def _by_category(train: Array, labels: Array, test: Array) -> Array:
    """The class that has the category most often. One that training lacked gets no class."""
    shares = pd.Series(train).groupby(labels).value_counts(normalize=True).sort_values(kind="stable")
    best = {category: label for label, category in shares.index}
    return np.array([best.get(category) for category in test], dtype=object)


def _judged(tested: pd.DataFrame, guesses: Array, tells: str) -> dict[str, Any]:
    """The cue's score for all classes, or for the one that it tells from the rest if only that is a finding."""
    classes = tested["label"].unique()
    whole = _beyond_chance(tested, tested["label"] == guesses, _FOR_ALL, 1) | {"tells": tells}
    each = [
        _beyond_chance(tested.assign(label=own), own == (guesses == label), _FOR_ONE, len(classes))
        | {"tells": f"{label} from the rest"}
        for label in (classes if len(classes) > 2 and not whole["found"] else [])
        if ((own := tested["label"] == label) & (guesses == label)).sum()
        >= max(_FOR_ONE * own.sum(), _FEWEST_TESTED)
    ]
    return max((line for line in each if line["found"]), key=lambda line: line["uar"], default=whole)


def _beyond_chance(tested: pd.DataFrame, right: pd.Series, share: float, n_tests: int) -> dict[str, Any]:
    chance = 1 / tested["label"].nunique()
    gain = mean_difference(*tallies(tested, "uar", right - chance, (right - chance) ** 2))
    p = min(n_tests * (1 - gain.p_below(0)), 1.0)
    found = p < _SIGNIFICANCE and gain.value >= 100 * share * (1 - chance)
    return {
        "uar": round(gain.value + 100 * chance, 1),
        "chance": round(100 * chance, 1),
        "p": p,
        "found": found,
    }


def recording_conditions(record: Utterance, seconds: float) -> dict[str, Any]:
    """`background` has each band's quietest power and `depth` the whole's, in dB below the loudest frame."""
    if isinstance(source := record.audio, Recording):  # which may last for hours
        last = (source.start or 0) + _MOST_SECONDS
        record = replace(record, audio=replace(source, end=last)) if seconds > _MOST_SECONDS else record
    sound = waveforms.sound_of(record)
    width = max(min(round(_FRAME_SECONDS * sound.sample_rate), len(sound.samples)), 1)
    frames = sound.samples[: len(sound.samples) // width * width].reshape(-1, width)
    frames = frames[:: -(-len(frames) // _MOST_FRAMES)]
    frames = (frames - frames.mean(axis=1, keepdims=True)) * np.hanning(width + 2)[1:-1].astype(np.float32)
    power = np.abs(scipy.fft.rfft(frames) / width) ** 2
    hertz = scipy.fft.rfftfreq(width, 1 / sound.sample_rate)
    totals = _decibels(power.sum(axis=1))
    bands = power @ (
        np.searchsorted(_BAND_EDGES_HZ, hertz, "right")[:, None] == np.arange(1, len(_BAND_EDGES_HZ))
    )
    spectrum = _decibels(power.mean(axis=0))
    usual = np.median(
        spectrum[(hertz >= 300) & (hertz <= 3000)] if hertz[-1] > 600 and width > 32 else spectrum
    )
    path = source.path if isinstance(source, Recording) else ""
    return {
        "background": _decibels(np.quantile(bands, _QUIETEST_SHARE, axis=0)) - totals.max(),
        "depth": totals.max() - np.quantile(totals, _QUIETEST_SHARE),
        "bandwidth": hertz[spectrum > usual - _BAND_END_DB].max(),
        "level": totals.max(),
        "format": f"{PurePath(path).suffix.lower()} {path and waveforms.coding_of(path)} {sound.sample_rate}",
    }


def _decibels(power: Array) -> Array:
    return 10 * np.log10(power.astype(float) + 1e-20)
