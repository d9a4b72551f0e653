"""What every front end shares: reading audio, settling its rate, and keeping each recording's features."""

import hashlib
from collections.abc import Sequence
from dataclasses import replace
from functools import cache, partial
from typing import Any, ClassVar, Self

import numpy as np

from seqkern.core.arrays import frame_arrays
from seqkern.core.base import StatelessTransformer
from seqkern.core.errors import SeqkernError
from seqkern.core.keys import code_key, has_code_key, key_of, named_file_states, texts_in
from seqkern.core.messages import doing, some
from seqkern.core.parameters import Count, check_parameters, plain
from seqkern.core.records import (
    Array,
    Frames,
    Framing,
    Kind,
    Recording,
    Sequences,
    Utterance,
    Waveform,
    column_names,
    records_of,
)
from seqkern.core.threads import blocks, thread_map
from seqkern.features.degradation import degrade, seed_from
from seqkern.features.levels import level_of, rate_for_band
from seqkern.io.audio import waveforms
from seqkern.io.folders import cache_folder
from seqkern.io.inputs import (
    as_known_records,
    as_records,
    check_same_kind,
    plain_array_rate,
    refuse_plain_arrays,
)
from seqkern.io.store import Store

_CLIPS_A_TASK = 8
# A larger corpus needs no more degraded copies than this, so only a share of its recordings gets any.
_MOST_COPIES = 4000


class BaseFrontEnd(StatelessTransformer):
    """The base class of front ends, which turn audio into features. A subclass writes `analyse`.

    It is handed each recording as mono samples at one rate, whether that came as a path, a segment or an array.
    `evaluate` and the workflow keep its features for each recording. Decorate the class with `register`, and
    model files can hold it. Store each parameter of `__init__` under its own name, as scikit-learn asks.

    Parameters
    ----------
    sample_rate : int, optional
        The rate at which audio is analysed, and that of plain arrays, in Hz. By default it is the lowest rate
        among the training recordings, or 16,000 if that is lower.

    Attributes
    ----------
    shift, window : float or None
        From one frame to the next, and the length of one, in seconds. Set them, as parameters or on the class,
        and later steps learn the frames' timing.
    output : {"frames", "vector", "parts"}
        What `analyse` returns. "parts" is a dict of vectors, for `KernelSumSVM`.
    thread_safe : bool
        Whether `analyse` may run for several recordings at once. False by default.
    slow : bool
        Keep the features in the user's cache folder, where `train`, `predict` and pipelines find them too.
    n_copies : int
        How many degraded copies of each recording a method trains on as well. It is 0 by default.
    widen : bool
        Raise the rate above 16 kHz where the training sounds lie above 8 kHz. It is False by default.
    sample_rate_ : int
        The rate at which audio is analysed.
    lowest_rate_ : int
        The training recordings' lowest rate. No recording is analysed with a wider band than it allows.

    Examples
    --------
    >>> class Loudness(seqkern.BaseFrontEnd):
    ...     shift = window = 0.02
    ...     def analyse(self, samples, sample_rate):
    ...         size = round(self.shift * sample_rate)
    ...         frames = samples[: len(samples) // size * size].reshape(-1, size)
    ...         return np.log(frames.var(axis=1, keepdims=True))
    >>> Loudness().fit_transform([seqkern.Waveform(tone, 16000)])[0].shape
    (25, 1)
    """

    stage = "features"
    output: ClassVar[Kind] = "frames"
    thread_safe: ClassVar[bool] = False
    slow: ClassVar[bool] = False
    _passes_frames: ClassVar[bool] = False
    _refuses_silence: ClassVar[bool] = True
    _measures_level: ClassVar[bool] = False

    n_copies: int = 0
    widen: bool = False
    sample_rate: int | None = None
    shift: float | None = None
    window: float | None = None

    # A front end needs no `fit`, and an older model lacks some of what `fit` settles. These then stand.
    in_records_ = False
    audible_: bool | None = None
    columns_: list[str] | None = None
    lowest_rate_: int | None = None
    sample_rate_ = 0
    copy_every_ = 1

    def __init__(self, sample_rate: Count | None = None) -> None:
        self.sample_rate = sample_rate

    def analyse(self, samples: Array, sample_rate: int) -> Any:
        """Compute the features of one recording, from that recording alone.

        Parameters
        ----------
        samples : float32 array of shape (n_samples,)
            Mono audio.
        sample_rate : int
            Its rate, in Hz.

        Returns
        -------
        array of shape (n_frames, n_features)
            Or one vector, or a dict of vectors, if the class's `output` says so.
        """
        raise NotImplementedError

    def fit(self, X: Sequences, y: Any = None) -> Self:
        """Note whether the data is audio, and settle the sample rate. Nothing else is learned.

        Parameters
        ----------
        X : list of sequences
            Paths, `Waveform`, `Recording` or `Utterance` records, or plain arrays.
        y : ignored
            Front ends see no labels.

        Returns
        -------
        self
        """
        check_parameters(self)
        records = self._first_records(X)
        # Steps that were fitted on records may need what only those carry, such as the level.
        self.in_records_ = isinstance(next(iter(X)), Utterance)
        self.audible_ = records[0].kind == "audio"
        self.array_rate_ = self.sample_rate or plain_array_rate(X, records)
        self.columns_ = None if self.audible_ else column_names(records)
        self.lowest_rate_ = waveforms.lowest_rate(records) if self.audible_ else None
        self.sample_rate_ = self.sample_rate or waveforms.analysis_rate(
            self.lowest_rate_ or waveforms.DEFAULT_RATE
        )
        if self.widen and self.lowest_rate_ and self._usual_rate >= waveforms.DEFAULT_RATE:
            self.sample_rate_ = rate_for_band(records, self._usual_rate, self.lowest_rate_)
        self.copy_every_ = max(-(-len(records) * self.n_copies // _MOST_COPIES), 1)
        return self

    def transform(self, X: Sequences, store: Store | None = None) -> Any:
        """Compute each recording's features.

        Parameters
        ----------
        X : list of sequences
            As for `fit`. Audio at another rate is resampled.
        store : Store, optional
            Where the engine keeps features, each under a hash of its recording and of this front end.

        Returns
        -------
        list
            What `analyse` gives for each recording, in a record if it came in one, or if `fit` was given records.
        """
        records = self._transformed(X, store)[0]
        in_records = isinstance(next(iter(X)), Utterance) or self.in_records_
        return records if in_records else [record.data for record in records]

    def transform_with_copies(
        self, X: Sequences, store: Store | None = None
    ) -> tuple[list[Utterance], Array]:
        """Compute the features to train on: each recording's, followed by those of its degraded copies.

        Parameters
        ----------
        X : list of sequences
            As for `transform`.
        store : Store, optional
            As for `transform`.

        Returns
        -------
        records : list of Utterance
            A copy has its original's speaker and tie.
        rows : array of shape (n_records,)
            The place in `X` that each record came from.
        """
        if not self.n_copies:  # A subclass may have a `transform` of its own.
            return self.transform(records_of(X), store), np.arange(len(X))
        return self._transformed(X, store, self.n_copies)

    def _transformed(
        self, X: Sequences, store: Store | None, n_copies: int = 0
    ) -> tuple[list[Utterance], Array]:
        check_parameters(self)
        self._check_sources()
        records = self._records(X)
        if records[0].kind != "audio":
            return self._passed(records), np.arange(len(records))
        store = Store(cache_folder() / "features") if self.slow else store
        identity = self._identity() if store else None
        analyse = partial(
            self._analysed, store=store if identity else None, identity=identity, n_copies=n_copies
        )

        def analyse_some(clips: slice) -> list[list[Utterance]]:
            return [analyse(row, records[row]) for row in range(len(records))[clips]]

        batches = (thread_map if self.thread_safe else map)(analyse_some, blocks(len(records), _CLIPS_A_TASK))
        versions: list[list[Utterance]] = []
        with doing() as say:
            for batch in batches:
                versions += batch
                say(f"{len(versions):,} of {len(records):,} recordings")
        rows = np.repeat(np.arange(len(records)), [len(each) for each in versions])
        return [record for each in versions for record in each], rows

    @property
    def band_(self) -> tuple[int, int]:
        """The rate at which audio is analysed, and the rate that limits its band. `fit` settles both."""
        return self._rate, self._band_rate

    @property
    def chooses_band(self) -> bool:
        """Whether other training recordings, at the same sample rates, could have led to another `band_`."""
        return self.widen and (self.lowest_rate_ or 0) > waveforms.DEFAULT_RATE

    @property
    def feature_groups(self) -> dict[str, range]:
        """The columns of the frames under names that a report can use. It is empty by default."""
        return {}

    @property
    def notes(self) -> list[str]:
        if not self.widen or self._rate <= self._usual_rate:
            return []
        return [
            f"Many sounds lie above {self._usual_rate // 2:,} Hz, so they are analysed at {self._rate:,} Hz."
        ]

    @property
    def _usual_rate(self) -> int:
        """The rate unless the sounds need a wider band."""
        return self.sample_rate or min(self._rate, waveforms.DEFAULT_RATE)

    def _check_sources(self) -> None:
        """Refuse to go on if what the front end was fitted with, such as an encoder's weights, has changed."""

    @property
    def _slowing(self) -> float:
        """By how much `analyse` slows the audio down, which shortens the frames' real timing."""
        return 1.0

    @property
    def _rate(self) -> int:
        return self.sample_rate_ or self.sample_rate or waveforms.DEFAULT_RATE

    @property
    def _band_rate(self) -> int:
        return min(self.lowest_rate_ or self._rate, self._rate)

    def _samples(self, sound: Waveform) -> Array:
        """The sound at the analysis rate, with no wider a band than the training recordings all had."""
        return waveforms.resampled(
            waveforms.resampled(sound, min(self._band_rate, sound.sample_rate)), self._rate
        ).samples

    def _first_records(self, X: Sequences) -> list[Utterance]:
        if self._passes_frames:
            return as_records(X, self.sample_rate)
        return as_known_records(X, True, lambda: self.sample_rate or waveforms.DEFAULT_RATE)

    def _records(self, X: Sequences) -> list[Utterance]:
        if self.audible_ is not None:
            records = as_known_records(
                X, self.audible_, lambda: self.array_rate_ or refuse_plain_arrays(self._rate), self.columns_
            )
            check_same_kind(self.audible_, records[0].kind == "audio", "X")
            return records
        if self.sample_rate and self._passes_frames:
            return as_known_records(X, None, lambda: self._rate)
        return self._first_records(X)

    def _passed(self, records: list[Utterance]) -> list[Utterance]:
        """Ready-made frames, checked, with their columns in the order that training had."""
        if not self._passes_frames:
            raise SeqkernError(f"{type(self).__name__} needs audio (files or waveforms), not frames.")
        names = self.columns_
        arrays = frame_arrays(
            [_in_order(np.asarray(Frames(record.data)), record.framing.columns, names) for record in records]
        )
        return [
            replace(record, data=frames, kind="frames", framing=replace(record.framing, columns=names))
            for record, frames in zip(records, arrays, strict=True)
        ]

    def _analysed(
        self, row: int, record: Utterance, *, store: Store | None, identity: str | None, n_copies: int
    ) -> list[Utterance]:
        """The record with its features, and then any degraded copies of it."""
        sound = waveforms.sound_of(record)
        if self._refuses_silence and sound.samples.min() == sound.samples.max():
            subject = record.audio.path if isinstance(record.audio, Recording) else f"Sequence {row}"
            raise SeqkernError(f"{subject}: silent.")
        name = (
            store and f"{identity}/{sound.sample_rate}-{hashlib.sha256(sound.samples.data).hexdigest()[:32]}"
        )
        samples = cache(lambda: self._samples(sound))
        seed = seed_from(sound.samples) if n_copies else 0

        def features(copy: int) -> Any:
            if not store or (found := store.load(f"{name}-{copy}")) is None:
                rate, rng = round(self._rate / self._slowing), copy and np.random.default_rng([seed, copy])
                found = self.analyse(degrade(samples(), rate, rng) if rng else samples(), self._rate)
                if store:
                    store.save(f"{name}-{copy}", found)
            return found

        shift, window = (seconds and seconds / self._slowing for seconds in (self.shift, self.window))
        facts: dict[str, Any] = {"kind": self.output, "framing": Framing(shift, window, front_end=self)}
        facts["level"] = level_of(sound.samples, sound.sample_rate) if self._measures_level else None
        count = n_copies if seed % self.copy_every_ == 0 else 0
        return [replace(record, data=features(copy), copy=copy, **facts) for copy in range(1 + count)]

    def _identity(self) -> str | None:
        """A hash of all that the features depend on besides the recording, or None if that can't be known."""
        kind = type(self)
        try:
            params = plain(self.get_params(deep=False) | {"sample_rate": self._rate})
        except TypeError:
            return None
        if not has_code_key(kind.__module__) or "<locals>" in kind.__qualname__:
            return None
        files = named_file_states([*texts_in(params), *self.source_files()])
        return key_of(code_key(kind.__module__), kind.__qualname__, params, self._band_rate, files)


def _in_order(frames: Array, names: Sequence[str] | None, wanted: list[str] | None) -> Array:
    if names is None or wanted is None or list(names) == wanted:
        return frames
    if sorted(names) != sorted(wanted) or len(set(wanted)) < len(wanted):
        raise SeqkernError(f"A sequence has the columns {some(names)}, where training had {some(wanted)}.")
    return frames[:, [list(names).index(name) for name in wanted]]
