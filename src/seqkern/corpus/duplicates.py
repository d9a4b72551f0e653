"""Which sequences are the same sound: in whole or in part, rescaled or encoded again."""

from collections import Counter
from collections.abc import Callable
from dataclasses import replace
from functools import cache, lru_cache
from itertools import compress
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from seqkern.core.folds import joined_groups
from seqkern.core.messages import some
from seqkern.core.records import Array, Frames, Recording, Waveform
from seqkern.core.threads import thread_map
from seqkern.io import sketches
from seqkern.io.audio import waveforms
from seqkern.io.rows import SKETCH, TIE
from seqkern.io.series import Series, picked

if TYPE_CHECKING:
    from seqkern.corpus.corpus import Corpus

# How far a copy's sketch may lie from its original's. Codecs also add up to a third of a second.
_SOUND_REACH, _FRAMES_REACH, _SECONDS_REACH = 0.06, 0.003, 0.5
_NEIGHBOURS, _MOST_ROUNDS = 2, 4


def with_copies_tied(corpus: "Corpus") -> "Corpus":
    """The corpus with such copies tied together, and a note that names them."""
    table = corpus.table
    if SKETCH not in table:
        return corpus
    groups = _without_whole_classes(_copy_groups(corpus), corpus)
    copied = table["digest"].groupby(groups).transform("nunique") > 1
    if not copied.any():
        return corpus
    earlier = table[TIE].where(table[TIE] != "", table["digest"]) if TIE in table else table["digest"]
    ties = table["digest"].groupby(joined_groups(groups, earlier)).transform("first")
    sets = [some(names.tolist(), 3, " = ") for _, names in table["name"][copied].groupby(groups[copied])]
    note = f"Copies of one another, rescaled or encoded again: {some(sets, 3, '; ')}."
    return replace(corpus, table=table.assign(**{TIE: ties}), notes=[*corpus.notes, note])


def _copy_groups(corpus: "Corpus") -> Array:
    """A number for each row. Each round compares one row of each group with its nearest neighbours."""
    table = corpus.table
    groups, sketched = table["digest"].factorize()[0], np.flatnonzero(table[SKETCH] != "")
    if len(sketched) < 2:
        return groups
    points = sketches.from_texts(table[SKETCH].iloc[sketched].tolist())
    reach, lengths = _FRAMES_REACH, table["duration"].to_numpy()[sketched]
    if corpus.sample_rate:
        reach, lengths = _SOUND_REACH, lengths * _SOUND_REACH / _SECONDS_REACH
    points, same = np.c_[points, lengths], cache(_comparison(corpus))
    for _ in range(_MOST_ROUNDS):
        leaders = np.unique(groups[sketched], return_index=True)[1]
        pairs = sketched[leaders[_neighbours(points[leaders], reach)]].tolist()
        alike = list(thread_map(lambda pair: same(*pair), pairs))
        if not (links := list(compress(pairs, alike))):
            break
        ends = np.array(links).T
        # Each link is a further row, which belongs to one end's group and to the other's.
        groups = joined_groups(np.r_[groups, groups[ends[0]]], np.r_[groups, groups[ends[1]]])[: len(table)]
    return groups


def _neighbours(points: Array, reach: float) -> Array:
    """Pairs of indices, the smaller first."""
    from scipy.spatial import KDTree

    found = KDTree(points).query(
        points, _NEIGHBOURS + 1, eps=0.5 * (len(points) > 2000), distance_upper_bound=reach
    )[1]
    pairs = np.c_[np.arange(len(points)).repeat(_NEIGHBOURS + 1), found.ravel()]
    return np.unique(np.sort(pairs[(pairs[:, 1] < len(points)) & (pairs[:, 0] != pairs[:, 1])]), axis=0)


def _comparison(corpus: "Corpus") -> Callable[[int, int], bool]:
    records = cache(corpus.sequences)

    @lru_cache(maxsize=256)
    def opening(row: int) -> Waveform:
        record = records()[row]
        if (
            isinstance(sound := record.audio, Recording)
            and corpus.table["duration"].iat[row] > sketches.SKETCH_SECONDS
        ):
            record = replace(record, audio=replace(sound, end=(sound.start or 0) + sketches.SKETCH_SECONDS))
        return waveforms.sound_of(record)

    def frames(row: int) -> Array:
        record = records()[row]
        return picked(Series(np.asarray(Frames(record.data), float), record.framing.columns), corpus.columns)

    def same(one: int, other: int) -> bool:
        if corpus.sample_rate:
            return sketches.same_sound(opening(one), opening(other))
        return sketches.same_frames(frames(one), frames(other))

    return same


def _without_whole_classes(groups: Array, corpus: "Corpus") -> Array:
    """Where most of a class is one shape, as with test tones, that shape is the class and not a leak."""
    labels, exact = corpus.table["label"].tolist(), corpus.table["digest"].factorize()[0]
    sizes = Counter(labels)
    whole = [
        group
        for (group, label), n in Counter(zip(groups.tolist(), labels, strict=True)).items()
        if label and 2 * n > sizes[label] > 2
    ]
    return np.where(np.isin(groups, whole), groups.max() + 1 + exact, groups)


def tie_groups(table: pd.DataFrame) -> Array:
    """A number for each row, shared by copies of a recording and by segments that overlap."""
    spans = table.assign(
        start=table["start"].fillna(0.0), end=table["end"].fillna(np.inf), item=table["item"].fillna(-1)
    )
    spans = spans.sort_values(["file_digest", "item", "start"])
    reached = spans.groupby(["file_digest", "item"])["end"].cummax()
    before = reached.groupby([spans["file_digest"], spans["item"]]).shift(fill_value=-np.inf)
    overlapping = (spans["start"] >= before - 1e-9).cumsum().sort_index()
    ties = joined_groups(table["digest"], overlapping)
    return joined_groups(ties, table[TIE].where(table[TIE] != "", table["digest"])) if TIE in table else ties


def fold_groups(table: pd.DataFrame) -> Array:
    """The same, and where no speakers keep them together, shared by the segments of one recording too.

    Those have a room, a microphone and a voice in common. A class that lies in one recording is exempt, since
    holding that out would leave nothing to learn the class from.
    """
    ties = tie_groups(table)
    if table["speaker"].nunique() > 1 or table["file_digest"].is_unique:
        return ties
    recordings = pd.Series(joined_groups(ties, table["file_digest"]), table.index)
    spread = recordings.groupby(table["label"]).transform("nunique") > 1
    return joined_groups(ties, np.where(spread, recordings, -1 - ties))


def fold_ties(table: pd.DataFrame) -> pd.Series:
    """The same as names, which records carry."""
    return table["digest"].groupby(fold_groups(table)).transform("first")
