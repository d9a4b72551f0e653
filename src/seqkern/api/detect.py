"""Finding events in long recordings, and writing them as label files."""

from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import pandas as pd

from seqkern.core.errors import SeqkernError
from seqkern.core.messages import doing, make_room, say_notes, unknown
from seqkern.core.records import Event
from seqkern.corpus.long_recordings import LongRecording, list_recordings
from seqkern.corpus.options import data_options
from seqkern.detection.cuts import COLUMNS
from seqkern.detection.detector import check_can_detect, followed
from seqkern.io.label_files import ENDINGS, LabelFormat, write_labels
from seqkern.io.rows import CHANNEL
from seqkern.models.heads import Found
from seqkern.models.model import ClipModel
from seqkern.models.model_files import trained_model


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
    frame_rate: float | None = None,
    **reading: Any,
) -> pd.DataFrame:
    """Find and label the events in recordings of any length, which are read in blocks.

    Parameters
    ----------
    model : EventModel, Model, RegressionModel, str or path
        A model of events; or one of clips, which then labels the sounds between pauses.
    X : str, path, array, Recording, Waveform, Frames, or a list of these
        Files, folders, archives or manifests, or recordings in memory. "-" is audio on standard input. Of a
        manifest's recordings, only its segments and channels are searched.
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
        The rate of plain arrays of audio, or of raw 16-bit audio on standard input, in Hz. It is refused for audio
        that says its own rate. For a series it does what `frame_rate` does.
    frame_rate : float, optional
        The frames a second of a series. By default, times count frames unless training had a rate.
    **reading
        How to read and select the files, as in `load_corpus`.

    Returns
    -------
    DataFrame
        One row an event, in order of time within each recording: `path`, `start`, `end`, `label` and `probability`.
        Times count from the recording's start. Where a manifest names channels, `audio_channel` comes last.

    Examples
    --------
    >>> model = seqkern.train(X, y, method="vq")
    >>> seqkern.detect(model, np.vstack([x[:20] for x in X[:2]]), window=20, hop=20)[["start", "end", "label"]]
       start   end label
    0    0.0  20.0    up
    1   20.0  40.0  down
    """
    found = detections(model, X, window, hop, reject, format, out, sample_rate, reading, frame_rate)
    rows = [row for rows in found for row in rows]
    table = pd.DataFrame(rows, columns=None if rows else COLUMNS)
    if "label" in table and table["label"].hasnans:
        table["label"] = pd.Series([row["label"] for row in rows], dtype=object)
    return table.astype({CHANNEL: "Int64"}) if CHANNEL in table else table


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
    frame_rate: float | None = None,
) -> Iterator[list[Found]]:
    """What `detect` gives, as it is found."""
    model = trained_model(model)
    settings: dict[str, Any] = {"window": window, "hop": hop, "reject": reject}
    rate = sample_rate if frame_rate is None else frame_rate
    check_can_detect(model, rate, **settings)
    options = data_options(model.reading, reading)
    is_audio = bool(model.sample_rate_)
    recordings = list_recordings(X, is_audio, options, reading)
    _check_rates(recordings, is_audio, sample_rate, frame_rate)
    files = _label_files(model, recordings, kind, out)
    has_channels = any(recording.channel is not None for recording in recordings)
    n_left = sum(len(recording.parts) for recording in recordings)
    for number, (recording, file) in enumerate(zip(recordings, files, strict=True), 1):
        events: list[Event] = []
        seconds, channel = 0.0, {CHANNEL: recording.channel} if has_channels else {}
        for part in recording.parts:
            start = reached = float(part.get("start", 0))
            try:
                with doing() as say:
                    blocks = recording.blocks(part, is_audio, rate, options)
                    for detector, found in followed(model, blocks, **settings):
                        rows = [{"path": recording.path} | _later(row, start) | channel for row in found]
                        events += _labelled(rows) if file else []
                        make_room()
                        yield rows
                        reached = start + detector.seconds
                        say(f"Recording {number:,} of {len(recordings):,}, at {reached:,.0f} s")
            except SeqkernError as error:
                n_left, file = n_left - 1, None  # Its labels would pass for those of all the recording.
                cause = str(error).removeprefix(f"{part['path']}: ")
                where = recording.name_of(part) + (f", after {reached:,.1f} s" if reached > start else "")
                _skip_or_refuse(f"{where}: {cause}", n_left, options.skip_unusable)
            seconds = float(part.get("_seconds", reached))
        if file and not recording.lacks_a_part:
            write_labels(file, events, kind or "audacity", seconds, (model.sample_rate_ or 0) / 2)


def _check_rates(
    recordings: list[LongRecording], is_audio: bool, sample_rate: float | None, frame_rate: float | None
) -> None:
    if frame_rate is not None and is_audio:
        raise SeqkernError("--frame-rate is for series of frames, and the model was trained on audio.")
    if frame_rate is not None and sample_rate is not None:
        raise SeqkernError("For a series, --sample-rate and --frame-rate say the same. Give one.")
    if (sample_rate, frame_rate) != (None, None) and recordings and all(r.says_its_rate for r in recordings):
        flag, name = "--sample-rate" if frame_rate is None else "--frame-rate", recordings[0].path or "X"
        raise SeqkernError(f"{name} says its own rate, and {flag} is for data that doesn't. Go without it.")


def _later(row: Found, seconds: float) -> Found:
    return row | {name: round(row[name] + seconds, 6) for name in ("start", "end")}


def _labelled(rows: list[Found]) -> list[Event]:
    return [Event(row["start"], row["end"], row["label"]) for row in rows if row["label"] is not None]


def _skip_or_refuse(problem: str, n_others: int, skip_unusable: bool) -> None:
    """For a fault that shows only as the recording is decoded."""
    if not n_others:
        raise SeqkernError(problem) from None
    if not skip_unusable:
        raise SeqkernError(f"{problem} Mend it, or pass --skip-unusable to go on without it.") from None
    say_notes([f"Skipped as unusable: {problem}"])


def _label_files(
    model: Any, recordings: list[LongRecording], kind: LabelFormat | None, out: str | Path | None
) -> list[Path | None]:
    if out is None:
        if kind:
            raise SeqkernError(
                "--format writes a label file for each recording, so it needs a folder: --out DIR."
            )
        return [None] * len(recordings)
    if kind not in (None, *ENDINGS):
        raise SeqkernError(unknown("format", str(kind), ENDINGS))
    if isinstance(model, ClipModel) and not model.head_.gives_labels:
        raise SeqkernError("A model of numbers gives no labels to write. Go without --out.")
    files = [Path(out, f"{each.stem}{ENDINGS[kind or 'audacity']}") for each in recordings]
    if taken := [file for file in files if file.exists()]:
        raise SeqkernError(
            f"{taken[0]} exists, and may hold your own labels. Move it, or choose another folder."
        )
    if twice := [file for file, count in Counter(files).items() if count > 1]:
        raise SeqkernError(f"Two recordings would both get {twice[0]}. Give each its own --out.")
    return list(files)
