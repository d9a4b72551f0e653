"""Statistics of a pretrained speech encoder's frames, cached by content."""

import hashlib
import importlib
import json
from collections.abc import Sequence
from functools import cache, lru_cache
from pathlib import Path
from types import ModuleType
from typing import Annotated, Any, Self

import numpy as np
from pydantic import Field

from seqkern.audio import samples_of
from seqkern.errors import SeqkernError
from seqkern.estimators import StatelessTransformer
from seqkern.features.trimming import trim_and_level
from seqkern.files import atomic, cache_folder
from seqkern.parameters import Count, check_parameters
from seqkern.sequences import Array, Sequences, Utterance, Waveform, carry

ENCODER_RATE = 16000
# Raise this when the same samples and weights come to give other statistics.
CACHE_VERSION = 1


class EncoderStatistics(StatelessTransformer):
    """Audio to a dict of vectors: the mean and deviation of the frames of each of an encoder's layers.

    Clips are trimmed and levelled first. Results are kept under `encoder/` in the cache folder.

    Args:
        encoder: A Whisper or wav2vec 2.0 model with safetensors weights: a folder, or a name on the hub.
        layers: Counted from 1. By default those from a third to two thirds of the way up.
        sample_rate: That of plain arrays, in Hz. Recordings are resampled to it, and then to the encoder's.

    Attributes:
        digest_: SHA-256 of the encoder's files when `fit` was called. `transform` refuses any others.
    """

    def __init__(
        self,
        encoder: str = "openai/whisper-small",
        *,
        layers: Annotated[Sequence[Count], Field(min_length=1)] | None = None,
        sample_rate: Count = 16000,
    ) -> None:
        self.encoder = encoder
        self.layers = layers
        self.sample_rate = sample_rate

    def fit(self, X: Sequences, y: Any = None) -> Self:
        check_parameters(self)
        self.digest_ = _digest(_locate(self.encoder))
        return self

    def transform(self, X: Sequences) -> Any:
        check_parameters(self)
        folder = _locate(self.encoder)
        digest = _digest(folder)
        if digest != getattr(self, "digest_", digest):
            raise SeqkernError(
                f"The encoder {self.encoder} is not the one that this model was trained with: its digest is "
                f"{digest[:12]}, not {self.digest_[:12]}. Restore those weights, or train again."
            )
        layers = self._layers(folder)
        names = [f"layer{layer}" for layer in layers]
        return carry(
            X, [dict(zip(names, self._statistics(item, folder, digest, layers), strict=True)) for item in X]
        )

    def _layers(self, folder: Path) -> tuple[int, ...]:
        config = json.loads((folder / "config.json").read_bytes())
        kind = config.get("model_type")
        if kind not in ("whisper", "wav2vec2"):
            raise SeqkernError(f"The encoder {self.encoder} is a {kind} model, not Whisper or wav2vec 2.0.")
        depth = config["encoder_layers" if kind == "whisper" else "num_hidden_layers"]
        middle = range(-(-depth // 3), -(-2 * depth // 3) + 1)
        layers = tuple(map(int, middle if self.layers is None else self.layers))
        if max(layers) > depth:
            raise SeqkernError(f"The encoder {self.encoder} has {depth} layers, so no layer {max(layers)}.")
        return layers

    def _statistics(self, item: Any, folder: Path, digest: str, layers: tuple[int, ...]) -> Array:
        """`(n_layers, 2 * width)`."""
        sound = trim_and_level(samples_of(item, self.sample_rate), self.sample_rate)
        samples = samples_of(Utterance(audio=Waveform(sound, self.sample_rate)), ENCODER_RATE)
        key = hashlib.sha256(repr((CACHE_VERSION, digest, layers)).encode() + samples.tobytes()).hexdigest()
        path = cache_folder() / "encoder" / key[:2] / f"{key}.npy"
        try:
            return np.load(path)
        except (OSError, ValueError, EOFError):  # Not there yet, or damaged.
            frames = _network(folder, digest, layers).frames(samples)
        statistics = np.hstack([frames.mean(axis=1), frames.std(axis=1)])
        with atomic(path) as draft:
            np.save(draft, statistics)
        return statistics


def _extra(module: str) -> ModuleType:
    try:
        return importlib.import_module(module)
    except ImportError as error:
        raise SeqkernError(
            f'The encoder method needs {error.name}. In seqkern\'s folder, run: pip install ".[encoder]"'
        ) from error


def _locate(encoder: str) -> Path:
    folder = Path(encoder) if Path(encoder).is_dir() else _download(encoder)
    if not (folder / "config.json").exists() or not any(folder.glob("*.safetensors")):
        raise SeqkernError(
            f"The encoder {encoder} needs config.json and .safetensors weights; pickles are not read."
        )
    return folder


@cache
def _download(name: str) -> Path:
    hub = _extra("huggingface_hub")
    try:
        wanted = ["config.json", "model.safetensors", "model-*.safetensors", "model.safetensors.index.json"]
        return Path(hub.snapshot_download(name, allow_patterns=wanted))
    except (OSError, ValueError) as error:
        raise SeqkernError(
            f"The encoder {name} is neither a folder nor a model that could be fetched: {error}"
        ) from error


def _digest(folder: Path) -> str:
    files = [folder / "config.json", *sorted(folder.glob("*.safetensors"))]
    return hashlib.sha256(b"".join(_file_digest(file, file.stat().st_ctime_ns) for file in files)).hexdigest()


@cache
def _file_digest(path: Path, changed: int) -> bytes:
    """`changed` only keys the cache."""
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").digest()


@lru_cache(maxsize=1)
def _network(folder: Path, digest: str, layers: tuple[int, ...]) -> Any:
    """Loaded only when a clip is not in the cache, since importing PyTorch takes seconds."""
    return _extra("seqkern.features.pretrained").PretrainedEncoder(folder, layers)
