"""Finding events in long recordings, and writing them as label files."""

from collections import Counter
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from seqkern.core.errors import SeqkernError
from seqkern.core.messages import doing, make_room, unknown
from seqkern.core.records import Array, Event, Recording, Utterance, Waveform
from seqkern.corpus.annotations import recordings_among
from seqkern.corpus.listing import settle_problems, walk
from seqkern.corpus.loader import apply_options, existing, is_single_file, load_files
from seqkern.corpus.options import DataOptions, data_options
from seqkern.corpus.readers.manifest import read_manifest
from seqkern.detection.cuts import COLUMNS
from seqkern.detection.detector import check_can_detect, followed
from seqkern.io.audio import waveforms
from seqkern.io.audio.decoders import STANDARD_INPUT, piped_blocks
from seqkern.io.frame_files import is_frames
from seqkern.io.inputs import as_records, check_same_kind, is_path
from seqkern.io.label_files import ENDINGS, LabelFormat, write_labels
from seqkern.io.tables.columns import with_features
from seqkern.models.heads import Found
from seqkern.models.model import ClipModel
from seqkern.models.model_files import trained_model


class Source(NamedTuple):
    """A recording or series: its `path` as the user would type it, the `stem` of its label file, and its content."""

    path: str
    stem: Path
    data: Any


def detect(
    model: Any,
    X: Any,
    *,
    window: float | None = None,
    hop: float | None = None,
    reject: float | None = None,
    format: LabelFormat | None = None,
    out: str | Path | None = None,
    sample_rate: float | None = None,
    **reading: Any,
) -> pd.DataFrame:
    """Find and label the events in recordings of any length, which are read in blocks.

    Parameters
    ----------
    model : EventModel, Model, RegressionModel, str or path
        A model of events; or one of clips, which then labels the sounds between pauses.
    X : str, path, array, Waveform, Frames, or a list of these
        Files, folders or manifests, or recordings in memory. "-" is audio on standard input.
    window, hop : float, optional
        For a model of clips: label every stretch of `window` seconds instead, one every `hop`, which is by default
        half a window. Each row then has every class's probability, or a regression model's numbers.
    reject : float, optional
        For a model of clips: give no label to what is stranger than all but this share of held-out training data.
        By default, sounds that are very strange are left out.
    format : {"audacity", "raven", "textgrid"}, optional
        The kind of label file to write for each recording. With `out`, the default is "audacity".
    out : str or path, optional
        The folder for those files. None that exists is replaced.
    sample_rate : float, optional
        The rate of plain arrays of audio, or of raw 16-bit audio on standard input, in Hz. For a series it is the
        number of frames a second; by default, times count frames unless training had a rate.
    **reading
        How to read manifests and tables of frames, as in `load_corpus`.

    Returns
    -------
    DataFrame
        One row an event, in order of time within each recording: `path`, `start`, `end`, `label` and `probability`.

    Examples
    --------
    >>> model = seqkern.train(X, y, method="vq")
    >>> seqkern.detect(model, np.vstack([x[:20] for x in X[:2]]), window=20, hop=20)[["start", "end", "label"]]
       start   end label
    0    0.0  20.0    up
    1   20.0  40.0  down
    """
    rows = [
        row
        for rows in detections(model, X, window, hop, reject, format, out, sample_rate, reading)
        for row in rows
    ]
    return pd.DataFrame(rows, columns=None if rows else COLUMNS)


def detections(
    model: Any,
    X: Any,
    window: float | None,
    hop: float | None,
    reject: float | None,
    kind: LabelFormat | None,
    out: str | Path | None,
    sample_rate: float | None,
    reading: dict[str, Any],
) -> Iterator[list[Found]]:
    """What `detect` gives, as it is found."""
    model = trained_model(model)
    settings: dict[str, Any] = {"window": window, "hop": hop, "reject": reject}
    check_can_detect(model, sample_rate, **settings)
    options = data_options(model.reading, reading)
    sources = [source for item in (X if isinstance(X, list) else [X]) for source in _sources(item, options)]
    files = _label_files(model, sources, kind, out)
    for number, (source, file) in enumerate(zip(sources, files, strict=True), 1):
        events: list[Event] = []
        detector, blocks = None, _blocks(model, source.data, sample_rate, options)
        with doing() as say:
            for detector, found in followed(model, blocks, **settings):
                events += [
                    Event(row["start"], row["end"], row["label"])
                    for row in found
                    if file and row["label"] is not None
                ]
                make_room()
                yield [{"path": source.path} | row for row in found]
                say(f"Recording {number:,} of {len(sources):,}, at {detector.seconds:,.0f} s")
        if file and detector:
            write_labels(file, events, kind or "audacity", detector.seconds, (model.sample_rate_ or 0) / 2)


def _sources(item: Any, options: DataOptions) -> list[Source]:
    if not is_path(item):
        return [Source("", Path("events"), item)]
    if item == STANDARD_INPUT:
        return [Source(item, Path("stream"), item)]
    path = existing(item)
    if path.is_dir():
        if not (files := [file.relative_to(path) for file in recordings_among(walk(path))]):
            raise SeqkernError(f"{item} holds no recordings.")
        return [Source(str(Path(item, file)), file.with_suffix(""), path / file) for file in files]
    if is_single_file(path, options):
        return [Source(str(item), Path(path.stem), path)]
    listing = read_manifest(path, options)
    apply_options(listing, options)
    settle_problems(listing, options.skip_unusable)
    names = {row["path"]: Path(listing.relative(row)) for row in listing.rows}
    return [Source(file, _label_stem(name), Path(file)) for file, name in names.items()]


def _label_stem(name: Path) -> Path:
    """A recording outside the manifest's folder, or on another drive, must not lead out of the labels' folder."""
    return Path(name.stem) if ".." in name.parts or name.is_absolute() else name.with_suffix("")


def _blocks(
    model: Any, data: Any, sample_rate: float | None, options: DataOptions
) -> Iterable[tuple[Array, Any]]:
    is_audio = bool(model.sample_rate_)
    if isinstance(data, str):
        check_same_kind(is_audio, True, "standard input")
        return piped_blocks(sample_rate)
    if isinstance(data, Path):
        check_same_kind(is_audio, not is_frames(data), str(data))
        return (
            waveforms.blocks_of(Recording(str(data)))
            if is_audio
            else [(_only_series(data, options), sample_rate)]
        )
    if isinstance(data, Waveform | tuple):
        check_same_kind(is_audio, True, "X")
        sound = waveforms.sound_of(as_records([data])[0])
        return [(sound.samples, sound.sample_rate)]
    [record], _ = with_features([Utterance(data)], wanted=options.trained_columns)
    return [(np.asarray(record.data), getattr(data, "rate", None) or sample_rate)]


def _only_series(path: Path, options: DataOptions) -> Array:
    first, *others = load_files([path], options).sequences()
    if others:
        raise SeqkernError(f"{path} holds several series. Give each a file.")
    return first.data


def _label_files(
    model: Any, sources: list[Source], kind: LabelFormat | None, out: str | Path | None
) -> list[Path | None]:
    if out is None:
        if kind:
            raise SeqkernError(
                "--format writes a label file for each recording, so it needs a folder: --out DIR."
            )
        return [None] * len(sources)
    if kind not in (None, *ENDINGS):
        raise SeqkernError(unknown("format", str(kind), ENDINGS))
    if isinstance(model, ClipModel) and not model.head_.gives_labels:
        raise SeqkernError("A model of numbers gives no labels to write. Go without --out.")
    files = [Path(out, f"{source.stem}{ENDINGS[kind or 'audacity']}") for source in sources]
    if taken := [file for file in files if file.exists()]:
        raise SeqkernError(
            f"{taken[0]} exists, and may hold your own labels. Move it, or choose another folder."
        )
    if twice := [file for file, count in Counter(files).items() if count > 1]:
        raise SeqkernError(f"Two recordings would both get {twice[0]}. Give each its own --out.")
    return list(files)
