"""Decoding with FFmpeg what libsndfile can't read, or reads only a part of."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from itertools import chain, groupby
from pathlib import Path
from typing import IO, Any

import av
import numpy as np

from seqkern.core.errors import SeqkernError
from seqkern.core.records import Array

# Containers that hold their own sound. Playlists, which name other files or addresses, are not among them.
_CONTAINERS = "aac,ac3,aiff,amr,ape,asf,au,avi,caf,flac,matroska,mov,mp3,nistsphere,ogg,shn,w64,wav,wv"
# The others' durations are guessed from the file's size, or checked in decoders.py.
_STATE_THEIR_LENGTH = ("mov", "matroska", "flac", "wv", "ape")
_OPTIONS = {"format_whitelist": _CONTAINERS, "protocol_whitelist": "none"}
_LENGTH_TOLERANCE_SECONDS = 0.03
_SAMPLES_A_FRAME = 2**16


class Stream:
    """The first audio stream of a container, which can only be read from its start."""

    def __init__(self, container: Any) -> None:
        if not container.streams.audio:
            raise SeqkernError("has no sound track.")
        self._container, self._stream = container, container.streams.audio[0]
        self.stated_seconds = self._stated_seconds()
        # A header's rate may be half the real one, as in HE-AAC, so the first frame has the say.
        frames = self._decoded()
        if (first := next(frames, None)) is None:
            raise SeqkernError("empty." if container.format.name == "wav" else "cut short, or has no sound.")
        self._frames, self._layout = chain([first], frames), first.layout
        self.rate: int = first.sample_rate
        self.channels: int = first.layout.nb_channels

    def blocks(self, length: int) -> Iterator[Array]:
        """`(n_samples, n_channels)` float32 blocks of about `length` samples."""
        pieces: list[Array] = []
        for frame in self._converted():
            pieces.append(frame.to_ndarray().reshape(-1, self.channels))
            if len(pieces) * _SAMPLES_A_FRAME >= length:
                yield np.concatenate(pieces)
                pieces = []
        if pieces:
            yield np.concatenate(pieces)

    def _converted(self) -> Iterator[Any]:
        """Frames in the first one's rate and layout, which the parts of a joined file need not share."""
        for _, run in groupby(self._frames, lambda f: (f.sample_rate, f.layout.name, f.format.name)):
            converter = av.AudioResampler("flt", self._layout, self.rate, _SAMPLES_A_FRAME)
            for frame in chain(run, [None]):
                yield from converter.resample(frame)

    def _decoded(self) -> Iterator[Any]:
        reached = 0.0
        for packet in self._container.demux(self._stream):
            try:
                frames = packet.decode()
            except av.InvalidDataError:
                # Tags and their pictures lie after an MP3's frames, and between files that were joined.
                if self._container.format.name != "mp3" or bytes(packet)[:2] >= b"\xff\xe0":
                    raise
                continue
            for frame in frames:
                reached = max(reached, frame.time or 0.0) + frame.samples / frame.sample_rate
                frame.pts = None
                yield frame
        delay = self._stream.codec_context.frame_size / (self._stream.rate or 1)
        if reached < (self.stated_seconds or 0) - max(delay, _LENGTH_TOLERANCE_SECONDS) * 1.01:
            raise SeqkernError("cut short.")

    def _stated_seconds(self) -> float | None:
        container, stream = self._container, self._stream
        if not container.format.name.startswith(_STATE_THEIR_LENGTH):
            return None
        if stream.duration and not container.format.name.startswith("matroska"):
            return float(stream.duration * stream.time_base)
        # With a picture beside it, the container may last longer than its sound.
        return (
            container.duration / av.time_base if container.duration and len(container.streams) == 1 else None
        )


@contextmanager
def opened(file: IO[bytes], *, to_the_end: bool = False) -> Iterator[Stream]:
    """The sound in an open file. With `to_the_end`, the length in a WAV header is not believed."""
    options = _OPTIONS | ({"ignore_length": "1"} if to_the_end else {})
    try:
        with av.open(file, "r", container_options=options, metadata_errors="ignore") as container:
            yield Stream(container)
    except (av.FFmpegError, OSError) as error:
        raise SeqkernError("cut short, damaged or not audio.") from error


def has_picture(path: Path) -> bool:
    with (
        suppress(av.FFmpegError, OSError),
        path.open("rb") as file,
        av.open(file, "r", container_options=_OPTIONS, metadata_errors="ignore") as container,
    ):
        return bool(container.streams.video)
    return False
