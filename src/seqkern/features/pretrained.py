"""A speech encoder of the transformers library, cut after the last layer that is used. Needs the `encoder` extra."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np
import torch
import transformers
from transformers.models.whisper.modeling_whisper import WhisperEncoder

from seqkern.core.errors import SeqkernError
from seqkern.core.records import Array
from seqkern.core.threads import thread_count
from seqkern.features.encoder import ENCODER_RATE

# Whisper has positions for no more, and attention's cost grows with the square of the length.
PIECE_SAMPLES = 30 * ENCODER_RATE
# An encoder of waveforms needs 25 ms for its first frame, and one that pools or stacks frames needs a few.
LEAST_SAMPLES, LEAST_SAMPLES_OF_OTHERS = 400, 1600


class PretrainedEncoder:
    """The encoder in `folder`, on a GPU where there is one. Layers count from 1, and default to the middle third.

    With `bfloat16`, a CPU multiplies in that precision. A GPU always uses float32.
    """

    def __init__(self, folder: Path, layers: Sequence[int] | None, bfloat16: bool = False) -> None:
        transformers.logging.set_verbosity_error()  # It would list every weight that is cut off.
        transformers.logging.disable_progress_bar()
        config = _speech_config(folder)
        depth = config.num_hidden_layers
        self.layers = list(layers or range(-(-depth // 3), -(-2 * depth // 3) + 1))
        if max(self.layers) > depth:
            raise SeqkernError(f"it has {depth} layers, so no layer {max(self.layers)}.")
        config.num_hidden_layers = max(self.layers)
        self.kind, self.extractor = config.model_type, _extractor(folder, config)
        self.device = "cuda" if torch.cuda.is_available() else "cpu"
        self.bfloat16 = bfloat16 and self.device == "cpu"
        self.network = _load(folder, config).eval().to(self.device, torch.float32)
        for module in self.network.modules():
            # Autocast would otherwise convert the weights again for every clip.
            if self.bfloat16 and type(module) is torch.nn.Linear:
                module.to(torch.bfloat16)
        try:
            self.frames(np.sin(np.arange(ENCODER_RATE // 4, dtype=np.float32)))
        except (TypeError, ValueError, AttributeError, RuntimeError) as error:
            raise SeqkernError(
                f"it gives no hidden states for audio ({error}). If it takes spectra, it needs its "
                "preprocessor_config.json."
            ) from error

    def frames(self, samples: Array) -> dict[int, Array]:
        """Each layer's `(n_frames, width)` for 16 kHz audio. Long audio goes in pieces."""
        least = LEAST_SAMPLES if self.kind in ("whisper", "wav2vec2") else LEAST_SAMPLES_OF_OTHERS
        samples = np.pad(samples, (0, max(least - len(samples), 0)))
        samples = samples / (samples.std() or np.float32(1))
        with torch.inference_mode(), _threads_as_blas():
            pieces = list(map(self._states, np.array_split(samples, -(-len(samples) // PIECE_SAMPLES))))
        return {layer: np.concatenate(own) for layer, *own in zip(self.layers, *pieces, strict=True)}

    def _states(self, samples: Array) -> list[Array]:
        if self.kind == "whisper":
            encode, inputs = self._whisper_states, self._whisper_bands(samples)
        else:
            encode, inputs = (
                self._hidden_states,
                self.extractor(samples, sampling_rate=ENCODER_RATE, return_tensors="pt"),
            )
        with torch.autocast("cpu", enabled=self.bfloat16):
            states = encode(inputs.to(self.device))
        return [states[layer][0].float().cpu().numpy() for layer in self.layers]

    def _hidden_states(self, inputs: Any) -> Sequence[torch.Tensor]:
        return self.network(**inputs, output_hidden_states=True).hidden_states

    def _whisper_bands(self, samples: Array) -> torch.Tensor:
        """As its extractor's, without padding to 30 s."""
        # Whisper is sensitive to level, and a deviation of 0.1 is usual for speech.
        sound, filters = torch.from_numpy(0.1 * samples), torch.from_numpy(self.extractor.mel_filters).float()
        power = (
            torch.stft(sound, 400, 160, window=torch.hann_window(400), return_complex=True)[:, :-1].abs() ** 2
        )
        bands = (filters.T @ power).clamp(min=1e-10).log10()
        return (bands.clamp(min=bands.max() - 8) + 4) / 4

    def _whisper_states(self, inputs: torch.Tensor) -> Sequence[torch.Tensor]:
        """Its own `forward` refuses anything shorter than 30 s, so its parts are called here."""
        network, gelu = self.network, torch.nn.functional.gelu
        state = gelu(network.conv2(gelu(network.conv1(inputs[None])))).transpose(1, 2).contiguous()
        states = [state + network.embed_positions.weight[: state.shape[1]]]
        for layer in network.layers:
            states.append(layer(states[-1], None))
        return states


@contextmanager
def _threads_as_blas() -> Iterator[None]:
    """PyTorch is imported late, so a limit such as `--cores` has not reached it."""
    before = torch.get_num_threads()
    torch.set_num_threads(min(before, thread_count()))
    try:
        yield
    finally:
        torch.set_num_threads(before)


def _speech_config(folder: Path) -> Any:
    try:
        config = transformers.AutoConfig.from_pretrained(folder, trust_remote_code=False)
    except (OSError, ValueError) as error:
        raise SeqkernError(f"transformers can't read its config.json: {error}") from error
    takes_audio = (
        type(config) in transformers.FEATURE_EXTRACTOR_MAPPING and type(config) in transformers.MODEL_MAPPING
    )
    alone = config.model_type == "whisper" or not getattr(config, "is_encoder_decoder", False)
    if not (takes_audio and alone and hasattr(config, "num_hidden_layers")):
        raise SeqkernError(
            f"it is a {config.model_type} model, and not a speech encoder such as Whisper, HuBERT or WavLM."
        )
    return config


def _extractor(folder: Path, config: Any) -> Any:
    """What turns samples into the network's input."""
    if config.model_type == "whisper":
        return transformers.WhisperFeatureExtractor(feature_size=config.num_mel_bins)
    if not (folder / "preprocessor_config.json").exists():  # as for a model that was saved alone
        return transformers.Wav2Vec2FeatureExtractor()
    extractor = transformers.AutoFeatureExtractor.from_pretrained(folder, trust_remote_code=False)
    if extractor.sampling_rate != ENCODER_RATE:
        raise SeqkernError(
            f"it takes audio at {extractor.sampling_rate:,} Hz, and not at {ENCODER_RATE:,} Hz."
        )
    return extractor


def _load(folder: Path, config: Any) -> Any:
    """The encoder with every weight from the files. transformers would fill any that it missed at random."""
    kinds = [transformers.MODEL_MAPPING[type(config)]]
    if config.model_type == "whisper":
        config.decoder_layers = 0
        kinds.append(WhisperEncoder)  # Its weights may be those of the encoder, saved alone.
    for kind in kinds:
        model, report = kind.from_pretrained(
            folder,
            config=config,
            use_safetensors=True,
            output_loading_info=True,
            ignore_mismatched_sizes=True,
        )
        unset = {*report["missing_keys"], *(name for name, *_ in report["mismatched_keys"])}
        # The decoder is not used, and the mask's embedding only in training.
        if not (
            needed := sorted(name for name in unset if not name.startswith(("decoder.", "masked_spec_embed")))
        ):
            return model.encoder if kind is transformers.WhisperModel else model
    raise SeqkernError(
        f"its weights don't fit its config.json: {len(needed):,} are missing or of another shape, "
        f"such as {needed[0]}. Save the model again with save_pretrained."
    )
