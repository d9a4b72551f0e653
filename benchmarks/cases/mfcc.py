"""MFCC with deltas: 10 recordings of EmoDB, and all 535. The peers share our threads, a recording at a time."""

import kaldi_native_fbank as kaldi
import librosa
import numpy as np

from benchmarks.case import Case, Contest, Size
from benchmarks.inputs import SAMPLE_RATE, emodb_waveforms
from seqkern.core.records import Array
from seqkern.core.threads import thread_map
from seqkern.features.mfcc import MFCC

WINDOW, SHIFT, N_FFT, N_FILTERS = 400, 160, 512, 26
LIFTER = (1 + 11 * np.sin(np.pi * np.arange(1, 13) / 22)).astype(np.float32)
DECIBELS_TO_LOG_AMPLITUDE = float(np.log(10) / 20)


def _waveforms(size: Size) -> list[Array]:
    return emodb_waveforms()[: 10 if size == "small" else None]


def against_librosa(size: Size) -> Contest:
    waveforms, taper = _waveforms(size), np.hamming(WINDOW).astype(np.float32)
    filters = librosa.filters.mel(sr=SAMPLE_RATE, n_fft=N_FFT, n_mels=N_FILTERS, htk=True, norm=None)

    def analyse(samples: Array) -> Array:
        # librosa centres the window in the transform's frame; this padding lines the frames up with ours.
        emphasised = np.pad(
            librosa.effects.preemphasis(samples, zi=-0.97 * samples[:1]), (N_FFT - WINDOW) // 2
        )
        spectra = librosa.stft(
            emphasised, n_fft=N_FFT, hop_length=SHIFT, win_length=WINDOW, window=taper, center=False
        )
        decibels = librosa.power_to_db(filters @ np.abs(spectra) ** 2, top_db=None)
        cepstra = (
            librosa.feature.mfcc(S=decibels, n_mfcc=13)[1:] * LIFTER[:, None] * DECIBELS_TO_LOG_AMPLITUDE
        )
        energy = np.log(
            np.maximum(
                WINDOW * librosa.util.frame(samples, frame_length=WINDOW, hop_length=SHIFT).var(axis=0), 1e-10
            )
        )
        static = np.vstack([cepstra, energy])
        slopes = librosa.feature.delta(static, width=5, mode="nearest")
        return np.vstack([static, slopes, librosa.feature.delta(slopes, width=5, mode="nearest")]).T

    def check(ours: list[Array], theirs: list[Array]) -> None:
        np.testing.assert_allclose(np.concatenate(ours), np.concatenate(theirs), atol=0.02)

    return Contest(
        lambda: MFCC(normalize=False).transform(waveforms),
        lambda: list(thread_map(analyse, waveforms)),
        check,
    )


def against_kaldi(size: Size) -> Contest:
    waveforms, options = _waveforms(size), kaldi.MfccOptions()
    options.frame_opts.dither, options.frame_opts.window_type = 0, "hamming"
    options.mel_opts.num_bins, options.mel_opts.low_freq, options.htk_compat = N_FILTERS, 0, True
    slopes = kaldi.DeltaOptions()

    def analyse(samples: Array) -> Array:
        computer = kaldi.OnlineMfcc(options)
        computer.accept_waveform(SAMPLE_RATE, samples)
        computer.input_finished()
        return kaldi.compute_deltas(
            slopes, np.array([computer.get_frame(t) for t in range(computer.num_frames_ready)])
        )

    def check(ours: list[Array], theirs: list[Array]) -> None:
        # Kaldi's triangles are straight in mel rather than in hertz, and its cepstra twice as large.
        pairs = zip(np.concatenate(ours).T, np.concatenate(theirs).T, strict=True)
        assert min(np.corrcoef(pair)[0, 1] for pair in pairs) > 0.99

    return Contest(
        lambda: MFCC(normalize=False).transform(waveforms),
        lambda: list(thread_map(analyse, waveforms)),
        check,
    )


CASES = [
    Case("MFCC with deltas", "librosa", 4, against_librosa),
    Case("MFCC with deltas", "kaldi-native-fbank", 2, against_kaldi),
]
