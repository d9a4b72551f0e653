"""Statistics of a pretrained speech encoder's frames."""

import hashlib
import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import KW_ONLY
from functools import cache, lru_cache
from pathlib import Path
from typing import Annotated, Any, Literal, Self

import llvmlite.binding
import numpy as np
from pydantic import Field

from seqkern.core.errors import SeqkernError, blaming
from seqkern.core.keys import key_of, narrow_key
from seqkern.core.parameters import Count, Whole, with_init
from seqkern.core.records import Array, Sequences, Waveform
from seqkern.features.base_front_end import BaseFrontEnd
from seqkern.features.degradation import degrade
from seqkern.features.levels import trim_and_level
from seqkern.io.audio import waveforms

ENCODER_RATE = 16000
# A few degraded copies bring most of the gain under noise that a copy of every recording does.
_ENOUGH_COPIED, _WIDEST_SPACING = 150, 4
# What lies between a recording's samples and its statistics. Decoding doesn't, since the samples are hashed.
_SHAPING_MODULES = (
    __name__,
    "seqkern.features.pretrained",
    *(code.__module__ for code in (BaseFrontEnd, trim_and_level, degrade, waveforms.resampled)),
)
_SHAPING_LIBRARIES = ("numpy", "scipy", "soxr", "numba", "torch", "transformers")
# What transformers reads of an encoder's folder.
_READ = ["*config.json", "*.safetensors", "*.safetensors.index.json"]


@with_init
class EncoderStatistics(BaseFrontEnd):
    """Audio to the mean and deviation of the frames in each layer of a pretrained speech encoder.

    Each clip is trimmed and levelled, and becomes a dict with one vector a layer, for `KernelSumSVM`. Results
    are kept in the user's cache folder. It needs the `encoder` extra.

    Parameters
    ----------
    encoder : str, default="openai/whisper-small"
        A speech encoder of the transformers library, such as Whisper, wav2vec 2.0, HuBERT or WavLM, with
        safetensors weights: a folder, or a name on the Hugging Face hub.
    layers : sequence of int, optional
        The layers to use, counted from 1. By default, those from a third to two thirds of the way up.
    precision : {"auto", "float32", "bfloat16"}, default="auto"
        What a CPU multiplies in. "auto" is bfloat16, which is about three times as fast, where the processor has
        instructions for it. Each clip is encoded alone, so its result never depends on the others.
    n_copies : int, default=1
        How many degraded copies of a recording a method trains on as well, as in `Descriptors`. Since encoding is
        slow, only about 150 recordings get any, or a quarter of them where that is more.
    sample_rate : int, optional
        The rate at which audio is analysed, and that of plain arrays, in Hz. By default it is the lowest
        rate among the training recordings, or 16,000 if that is lower.

    Attributes
    ----------
    digest_ : str
        The SHA-256 of the encoder's files when `fit` was called. `transform` refuses any others.

    Examples
    --------
    >>> step = seqkern.EncoderStatistics(layers=[4, 8])
    >>> list(step.fit_transform([seqkern.Waveform(tone, 16000)])[0])  # doctest: +SKIP
    ['layer4', 'layer8']
    """

    output = "parts"
    slow = True
    uses_gpu = True
    digest_ = ""

    encoder: str = "openai/whisper-small"
    _: KW_ONLY
    layers: Annotated[Sequence[Count], Field(min_length=1)] | None = None
    precision: Literal["auto", "float32", "bfloat16"] = "auto"
    n_copies: Whole = 1
    sample_rate: Count | None = None

    def source_files(self) -> list[str]:
        return [str(_locate(self.encoder))]

    def fit(self, X: Sequences, y: Any = None) -> Self:
        super().fit(X)
        self.copy_every_ = max(self.copy_every_, min(-(-len(X) // _ENOUGH_COPIED), _WIDEST_SPACING))
        self.digest_ = _digest(_locate(self.encoder))
        return self

    def _check_sources(self) -> None:
        digest = _digest(_locate(self.encoder))
        if self.digest_ and digest != self.digest_:
            raise SeqkernError(
                f"The encoder {self.encoder} is not the one that this model was trained with: its digest is "
                f"{digest[:12]}, not {self.digest_[:12]}. Restore those weights, or train again."
            )

    def analyse(self, samples: Array, sample_rate: int) -> dict[str, Array]:
        folder = _locate(self.encoder)
        with blaming(f"The encoder {self.encoder}"):
            network = _network(folder, _digest(folder), self._layers, self._bfloat16)
        sound = waveforms.resampled(Waveform(trim_and_level(samples, sample_rate), sample_rate), ENCODER_RATE)
        return {
            f"layer{layer}": np.append(frames.mean(axis=0), frames.std(axis=0))
            for layer, frames in network.frames(sound.samples).items()
        }

    @property
    def _layers(self) -> tuple[int, ...] | None:
        return None if self.layers is None else tuple(map(int, self.layers))

    @property
    def _bfloat16(self) -> bool:
        return self.precision == "bfloat16" or (self.precision == "auto" and _processor_has_bfloat16())

    def _identity(self) -> str | None:
        """Encoding is slow, so its results outlive changes to other code, and to where the weights are kept."""
        precision = "bfloat16" if self._bfloat16 else "float32"
        if type(self) is not EncoderStatistics:  # Nothing is known of what a subclass's features depend on.
            identity = super()._identity()
            return identity and f"{identity}-{precision}"
        folder = _locate(self.encoder)
        files = {file.name: _file_digest(file).hex() for name in _READ for file in folder.glob(name)}
        code = narrow_key(_SHAPING_MODULES, _SHAPING_LIBRARIES)
        return f"{key_of(code, files, self._layers, [*map(int, self.band_)])}-{precision}"


@cache
def _processor_has_bfloat16() -> bool:
    """Asked of Numba's LLVM, since cached features should need no PyTorch."""
    try:
        return bool(llvmlite.binding.get_host_cpu_features().get("avx512bf16"))
    except RuntimeError:  # LLVM can't list the features on every system.
        return False


@contextmanager
def _needing_the_extra() -> Iterator[None]:
    try:
        yield
    except ImportError as error:
        raise SeqkernError(
            f'The encoder method needs {error.name}. In seqkern\'s folder, run: pip install ".[encoder]"'
        ) from error


def _locate(encoder: str) -> Path:
    folder = Path(encoder).absolute() if Path(encoder).is_dir() else _download(encoder)
    if not (folder / "config.json").exists() or not any(folder.glob("*.safetensors")):
        raise SeqkernError(
            f"The encoder {encoder} needs config.json and .safetensors weights; pickles are not read."
        )
    return folder


@cache
def _download(name: str) -> Path:
    with _needing_the_extra():
        import huggingface_hub as hub
    try:
        weights = ["model.safetensors", "model-*.safetensors", "model.safetensors.index.json"]
        wanted = ["config.json", "preprocessor_config.json", *weights]
        return Path(hub.snapshot_download(name, allow_patterns=wanted))
    except (OSError, ValueError) as error:
        raise SeqkernError(
            f"The encoder {name} is neither a folder nor a model that could be fetched: {error}"
        ) from error


def _digest(folder: Path) -> str:
    """What a model keeps of its encoder. No file is read twice unless it has changed."""
    files = [folder / "config.json", *sorted(folder.glob("*.safetensors"))]
    if not _ignores_its_extractor(files[0], files[0].stat().st_ctime_ns):
        files += folder.glob("preprocessor_config.json")
    return hashlib.sha256(b"".join(map(_file_digest, files))).hexdigest()


@cache
def _ignores_its_extractor(config: Path, changed: int) -> bool:
    """These two get the same input whatever their extractor's settings, and older models' digests leave those out."""
    return bool(re.search(rb'"model_type":\s*"(whisper|wav2vec2)"', config.read_bytes()))


def _file_digest(path: Path) -> bytes:
    return _digest_as_of(path, path.stat().st_ctime_ns)


@cache
def _digest_as_of(path: Path, changed: int) -> bytes:
    """`changed` only keys the cache."""
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").digest()


@lru_cache(maxsize=1)
def _network(folder: Path, digest: str, layers: tuple[int, ...] | None, bfloat16: bool) -> Any:
    """Loaded only when a clip is not in the cache, since importing PyTorch takes seconds."""
    with _needing_the_extra():
        from seqkern.features.pretrained import PretrainedEncoder
    return PretrainedEncoder(folder, layers, bfloat16)
