"""Ways to spoil a test recording. None shares code with the degraded copies that training makes."""

import io
from collections.abc import Callable

import numpy as np
import soundfile
import soxr
from scipy import signal

from seqkern.core.records import Array

# Given samples, their rate and a generator, it returns samples at the same rate.
Condition = Callable[[Array, int, np.random.Generator], Array]


def mixed(samples: Array, other: Array, snr_db: float, level_of: Array | None = None) -> Array:
    reference = samples if level_of is None else level_of
    return samples + other * reference.std() / other.std() * 10 ** (-snr_db / 20)


def white(snr_db: float) -> Condition:
    return lambda samples, rate, rng: mixed(samples, rng.normal(size=len(samples)), snr_db)


def pink(snr_db: float) -> Condition:
    def add(samples: Array, rate: int, rng: np.random.Generator) -> Array:
        spectrum = np.fft.rfft(rng.normal(size=len(samples)))
        return mixed(
            samples, np.fft.irfft(spectrum / np.sqrt(np.arange(len(spectrum)) + 1), len(samples)), snr_db
        )

    return add


def room(seconds: float) -> Condition:
    def reverberate(samples: Array, rate: int, rng: np.random.Generator) -> Array:
        times = np.arange(int(seconds * rate)) / rate
        response = rng.normal(size=len(times)) * 10 ** (-3 * times / seconds)
        response[0] = np.linalg.norm(response)
        return signal.fftconvolve(samples, response)[: len(samples)]

    return reverberate


def telephone(samples: Array, rate: int, rng: np.random.Generator) -> Array:
    return signal.sosfilt(signal.butter(6, [300, 3400], "bandpass", fs=rate, output="sos"), samples)


def hum(samples: Array, rate: int, rng: np.random.Generator) -> Array:
    """Mains hum with its harmonics, at 15 dB SNR."""
    phase = 2 * np.pi * 50 * np.arange(len(samples)) / rate
    return mixed(samples, sum(np.sin(k * phase + rng.uniform(0, 7)) / k for k in range(1, 12)), 15)


def clipped(samples: Array, rate: int, rng: np.random.Generator) -> Array:
    """Recorded 12 dB too loud."""
    return np.clip(samples, *np.abs(samples).max() / 4 * np.array([-1, 1]))


def low_bit_rate(samples: Array, rate: int, rng: np.random.Generator) -> Array:
    """Through the GSM telephone codec, at 13 kbit/s."""
    file = io.BytesIO()
    narrow = soxr.resample(0.7 * samples / np.abs(samples).max(), rate, 8000)
    soundfile.write(file, narrow, 8000, "GSM610", format="WAV")
    file.seek(0)
    return soxr.resample(soundfile.read(file, len(narrow))[0], 8000, rate)


def babble(voices: list[Array], snr_db: float) -> Condition:
    """Six of the `voices` at once, backwards, so that they hold no words."""

    def add(samples: Array, rate: int, rng: np.random.Generator) -> Array:
        chosen = [voices[index][::-1] for index in rng.integers(len(voices), size=6)]
        crowd = sum(np.resize(np.roll(v, rng.integers(len(v))), len(samples)) / v.std() for v in chosen)
        return mixed(samples, crowd, snr_db)

    return add


def margins(seconds: float, snr_db: float = 20) -> Condition:
    """Cut from a noisy recording with this much to spare on each side."""

    def cut(samples: Array, rate: int, rng: np.random.Generator) -> Array:
        padded = np.pad(samples, round(seconds * rate))
        return mixed(padded, rng.normal(size=len(padded)), snr_db, samples)

    return cut


# Kinds that training's copies are drawn from, and kinds that they never are.
SEEN = {"white 30 dB": white(30), "pink 20 dB": pink(20), "white 10 dB": white(10)}
SEEN |= {"room, 0.4 s": room(0.4), "telephone": telephone}
UNSEEN = {"hum 15 dB": hum, "clipping": clipped, "GSM codec": low_bit_rate}
