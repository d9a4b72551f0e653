"""Whisper and wav2vec 2.0 encoders, cut after the last layer that is used. Needs the `encoder` extra."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import torch
import transformers
from transformers.models.whisper.modeling_whisper import WhisperEncoder

from seqkern.core.errors import SeqkernError
from seqkern.core.records import Array

# Whisper has positions for no more, and attention's cost grows with the square of the length.
PIECE_SAMPLES = 30 * 16000
# Both kinds of encoder need 25 ms for their first frame.
LEAST_SAMPLES = 400


class PretrainedEncoder:
    """The encoder in `folder`, on a GPU where there is one. Layers count from 1."""

    def __init__(self, folder: Path, layers: Sequence[int]) -> None:
        transformers.logging.set_verbosity_error()  # It would list every weight that is cut off.
        transformers.logging.disable_progress_bar()
        self.layers = layers
        self.device = "cuda" if torch.cuda.is_available() else "cpu"
        config = transformers.AutoConfig.from_pretrained(folder, trust_remote_code=False)
        self.whisper = config.model_type == "whisper"
        config.num_hidden_layers = max(layers)
        if self.whisper:
            config.decoder_layers = 0
            extractor = transformers.WhisperFeatureExtractor(feature_size=config.num_mel_bins)
            self.filters = torch.tensor(extractor.mel_filters.T, dtype=torch.float32, device=self.device)
        self.network = _load(folder, config).eval().to(self.device, torch.float32)

    def frames(self, samples: Array) -> Array:
        """`(n_layers, n_frames, width)`, a frame every 20 ms of 16 kHz audio. Long audio goes in pieces."""
        samples = np.pad(samples, (0, max(LEAST_SAMPLES - len(samples), 0)))
        samples = samples / (samples.std() or np.float32(1))
        encode = self._whisper_states if self.whisper else self._wav2vec2_states
        pieces = []
        with torch.inference_mode():
            for piece in np.array_split(samples, -(-len(samples) // PIECE_SAMPLES)):
                states = encode(torch.from_numpy(piece).to(self.device))
                pieces.append(torch.cat([states[layer] for layer in self.layers]).cpu().numpy())
        return np.concatenate(pieces, axis=1)

    def _wav2vec2_states(self, samples: torch.Tensor) -> Sequence[torch.Tensor]:
        return self.network(samples[None], output_hidden_states=True).hidden_states

    def _whisper_states(self, samples: torch.Tensor) -> Sequence[torch.Tensor]:
        """The encoder's own `forward` refuses anything shorter than 30 s, so its parts are called here."""
        network, gelu = self.network, torch.nn.functional.gelu
        window = torch.hann_window(400, device=self.device)
        # Whisper is sensitive to level, and a deviation of 0.1 is usual for speech.
        power = torch.stft(0.1 * samples, 400, 160, window=window, return_complex=True)[:, :-1].abs() ** 2
        bands = (self.filters @ power).clamp(min=1e-10).log10()
        bands = (bands.clamp(min=bands.max() - 8) + 4) / 4
        state = gelu(network.conv2(gelu(network.conv1(bands[None])))).transpose(1, 2)
        states = [state + network.embed_positions.weight[: state.shape[1]]]
        for layer in network.layers:
            states.append(layer(states[-1], None))
        return states


def _load(folder: Path, config: Any) -> Any:
    """The encoder with every weight from the files. transformers would fill any that it missed at random."""
    # Whisper's weights may be those of the whole model, or of its encoder saved alone.
    whisper = config.model_type == "whisper"
    for kind in [transformers.WhisperModel, WhisperEncoder] if whisper else [transformers.Wav2Vec2Model]:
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
        f"The weights in {folder} don't fit its config.json: {len(needed):,} are missing or of another shape, "
        f"such as {needed[0]}. Save the model again with save_pretrained."
    )
