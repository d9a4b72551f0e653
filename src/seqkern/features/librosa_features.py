"""librosa's frame features as a front end, and the worked example of writing one."""

import inspect
from collections.abc import Sequence
from dataclasses import KW_ONLY
from typing import Annotated, Any

import numpy as np
from pydantic import Field

from seqkern.core.errors import SeqkernError
from seqkern.core.messages import some_sorted, unknown
from seqkern.core.parameters import Count, Positive, with_init
from seqkern.core.records import Array
from seqkern.features.base_front_end import BaseFrontEnd

# These are in librosa.feature, but give no real number for each frame of a recording.
_NOT_FRAME_FEATURES = {"delta", "stack_memory", "tempo", "fourier_tempogram", "inverse"}


@with_init
class LibrosaFeatures(BaseFrontEnd):
    """Audio to frames of any of librosa's features, side by side.

    Parameters
    ----------
    names : str or sequence of str, default="mfcc"
        Functions of ``librosa.feature``, such as "mfcc", "chroma_stft", "spectral_contrast" or "rms".
    sample_rate : int, optional
        The rate at which audio is analysed, as in `BaseFrontEnd`.
    window : float, default=0.032
        A frame's length in seconds, which gives librosa's ``n_fft`` or ``frame_length``.
    shift : float, default=0.01
        From one frame to the next in seconds, which gives its ``hop_length``.
    options : dict, optional
        Further arguments for each function, by its name: ``{"mfcc": {"n_mfcc": 13}}``.

    Examples
    --------
    >>> front_end = seqkern.LibrosaFeatures(["mfcc", "rms"], options={"mfcc": {"n_mfcc": 13}})
    >>> front_end.fit_transform([seqkern.Waveform(tone, 16000)])[0].shape
    (51, 14)
    >>> method = seqkern.make_method("gmm", features=front_end)
    """

    names: str | Annotated[Sequence[str], Field(min_length=1)] = "mfcc"
    sample_rate: Count | None = None
    _: KW_ONLY
    window: Positive = 0.032
    shift: Positive = 0.01
    options: dict[str, dict[str, Any]] | None = None

    def analyse(self, samples: Array, sample_rate: int) -> Array:
        names = [self.names] if isinstance(self.names, str) else list(self.names)
        if unused := set(self.options or {}) - set(names):
            raise SeqkernError(
                f"LibrosaFeatures has options for {some_sorted(unused)}, which it doesn't compute."
            )
        features = [self._feature(name, samples, sample_rate) for name in names]
        n_frames = min(feature.shape[1] for feature in features)
        return np.vstack([feature[:, :n_frames] for feature in features], dtype=np.float32).T.copy()

    def _feature(self, name: str, samples: Array, sample_rate: int) -> Array:
        import librosa

        known = sorted(set(dir(librosa.feature)) - _NOT_FRAME_FEATURES)
        if name not in known:
            raise SeqkernError(f"LibrosaFeatures: {unknown('frame feature', name, known)}")
        function = getattr(librosa.feature, name)
        width, hop = max(round(self.window * sample_rate), 2), max(round(self.shift * sample_rate), 1)
        offered = {"y": samples, "sr": sample_rate, "hop_length": hop, "n_fft": width, "frame_length": width}
        # These two take their framing without naming it.
        passed_on = {"mfcc": ["hop_length", "n_fft"], "tonnetz": ["hop_length"]}.get(name, [])
        taken = {
            key: offered[key]
            for key in [*inspect.signature(function).parameters, *passed_on]
            if key in offered
        }
        try:
            return function(**taken | (self.options or {}).get(name, {}))
        except (librosa.ParameterError, TypeError) as error:
            raise SeqkernError(
                f"librosa's {name} at {sample_rate:,} Hz: {error} Change its `options`."
            ) from error
