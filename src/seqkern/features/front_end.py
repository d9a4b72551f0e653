"""The first step of the papers' methods."""

from seqkern.core.records import Sequences, Utterance
from seqkern.features.mfcc import MFCC
from seqkern.io.store import Store


class FrontEnd(MFCC):
    """`MFCC` for audio, while ready-made frames and series pass untouched.

    It starts most methods, so that they take either. It widens the band for sounds above 8 kHz, it refuses
    silence, and it always returns `Utterance` records, which keep their audio so that later steps can analyse it
    again.

    Parameters
    ----------
    sample_rate : int, optional
        The rate at which audio is analysed, and that of plain arrays, in Hz. By default it is the lowest
        rate among the training recordings, or 16,000 if that is lower.
    window : float, default=0.025
        A frame's length, in seconds.
    shift : float, default=0.01
        From one frame to the next, in seconds.
    n_cepstra : int, default=12
        The number of cepstra kept, the zeroth not among them.
    n_filters : int, default=26
        The number of mel bands, which must be above `n_cepstra`.
    low_hz : float, default=0.0
        The lowest band's lower edge, in Hz.
    high_hz : float, optional
        The highest band's upper edge, in Hz. It is at most, and by default, half the sample rate.
    lifter : int, default=22
        The length of the sine lifter, which evens out the sizes of the cepstra, or 0 for none.
    deltas : int, default=2
        How many orders of slopes to append: 2 gives deltas and accelerations.
    normalize : bool, default=True
        Scale each clip to a peak of one, so that its level changes nothing.
    denoise : bool, default=False
        Subtract from each band its mean power over the clip's quietest tenth, by at most 10 dB.

    Attributes
    ----------
    sample_rate_ : int
        The rate at which audio is analysed.

    Examples
    --------
    >>> seqkern.FrontEnd().fit_transform([seqkern.Waveform(tone, 16000)])[0].data.shape
    (48, 39)
    >>> seqkern.FrontEnd().fit_transform(X)[0].kind
    'frames'
    """

    widen = True
    _passes_frames = True
    _refuses_silence = True

    def transform(self, X: Sequences, store: Store | None = None) -> list[Utterance]:
        return self._transformed(X, store)[0]
