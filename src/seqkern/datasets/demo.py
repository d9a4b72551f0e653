"""Synthetic corpora that need no download: E-set letters, and phrases in seven emotions."""

import io
from collections.abc import Callable
from dataclasses import replace
from itertools import islice, product
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd
import soundfile

from seqkern.core.records import Array
from seqkern.corpus.listing import Listing
from seqkern.corpus.options import DataOptions
from seqkern.corpus.readers.manifest import read_manifest
from seqkern.datasets import synthesiser
from seqkern.datasets.synthesiser import SAMPLE_RATE, Sound, Voice, speak
from seqkern.io.folders import cache_folder, cached_folder, content_key
from seqkern.io.measures import SYNTHETIC_COMMENT
from seqkern.io.rows import Row
from seqkern.io.tables.csv_files import write_csv

_LIPS, _RIDGE, _PALATE = (250, 1100, 2200), (250, 1750, 2700), (250, 2000, 2650)
_VOWELS = {
    "i": (290, 2250, 2950),
    "e": (480, 1900, 2550),
    "a": (730, 1200, 2500),
    "o": (480, 880, 2450),
    "u": (320, 850, 2300),
}
_CONSONANTS = {
    "B": [Sound(0.04, _LIPS, 0.12), Sound(0.012, _LIPS, 0.2, 0.1, 0.2, 1100)],
    "C": [Sound(0.12, _RIDGE, 0, 0, 0.16, 5600)],
    "D": [Sound(0.04, _RIDGE, 0.12), Sound(0.016, _RIDGE, 0.2, 0.1, 0.2, 3700)],
    "E": [],
    "G": [Sound(0.03, _PALATE, 0.12), Sound(0.06, _PALATE, 0.15, 0, 0.2, 3000)],
    "P": [Sound(0.012, _LIPS, 0, 0.1, 0.25, 1100), Sound(0.055, (400, 1700, 2500), 0, 0.4)],
    "T": [Sound(0.025, _RIDGE, 0, 0.1, 0.25, 3900), Sound(0.055, (350, 1950, 2750), 0, 0.35, 0.04)],
    "V": [Sound(0.075, _LIPS, 0.25, 0, 0.04, 5000)],
    "Z": [Sound(0.1, _RIDGE, 0.2, 0, 0.11, 5400)],
}
_SENTENCES = {
    "s1": "Da Vi To Ba Ze",
    "s2": "Pe Zo Ga Di Bu",
    "s3": "Co Be Du Va Ti",
    "s4": "Gi Ta Vo Ce Da",
    "s5": "Bo Zu Pa De Gi",
}


class _Manner(NamedTuple):
    """How an emotion departs from neutral speech. Pitch is in octaves, and pace and breath in doublings."""

    pitch: float
    pitch_range: float
    pitch_rise: float
    pace: float
    tilt: float
    breath: float
    jaw: float
    smile: float


_EMOTIONS = {
    "anger": _Manner(0.55, 0.20, -0.2, 0.10, -3.0, -0.5, 0.12, 0.00),
    "boredom": _Manner(-0.10, 0.05, -0.4, -0.20, 1.0, 0.0, -0.05, -0.03),
    "disgust": _Manner(0.10, 0.10, -0.1, -0.25, -0.8, 0.8, 0.05, -0.06),
    "fear": _Manner(0.60, 0.00, 0.2, 0.30, 0.0, 1.0, 0.00, 0.02),
    "happiness": _Manner(0.50, 0.25, 0.1, 0.05, -1.8, 0.0, 0.07, 0.06),
    "neutral": _Manner(0.00, 0.00, 0.0, 0.00, 0.0, 0.0, 0.00, 0.00),
    "sadness": _Manner(-0.20, -0.05, -0.1, -0.35, 3.0, 1.2, -0.10, -0.01),
}
# How far one performance strays from its emotion's manner.
_STRAY = _Manner(0.08, 0.04, 0.1, 0.06, 0.45, 0.25, 0.02, 0.012)


def write_letters(folder: Path, count: int = 270, *, seed: int = 0) -> list[Row]:
    """Write `count` letters in ISOLET's layout, each voice saying the nine twice. Gives their rows."""
    rows = []
    for number, take, letter in islice(product(range(count), (1, 2), _CONSONANTS), count):
        rng = np.random.default_rng([seed, number, take, ord(letter)])
        lead = Sound(rng.uniform(0.03, 0.08), _VOWELS["i"])
        consonant = [_vary(sound, rng, 0.5) for sound in _CONSONANTS[letter]]
        vowel = _vary(Sound(0.18, _VOWELS["i"], 1.0), rng, 0.2)
        sounds = [lead, *consonant, vowel, vowel._replace(seconds=0.04, voicing=0.4), lead]
        samples = speak(sounds, _voice(number, seed), rng.normal([0.1, 0.05, -0.15], 0.08), rng)
        speaker = f"{'mf'[number % 2]}syn{number}"
        path = f"isolet{number % 5 + 1}/{speaker}/{speaker}-{letter}{take}-t.wav"
        _write(folder / path, samples * rng.uniform(0.2, 0.7))
        onset = round(sum(sound.seconds for sound in [lead, *consonant]), 4)
        rows.append({"path": path, "label": letter, "speaker": speaker, "vowel_onset": onset})
    return rows


def write_emotions(folder: Path, n_voices: int = 6, *, seed: int = 0) -> list[Row]:
    """Write every voice saying five sentences in seven emotions. Gives their rows."""
    rows = []
    for index, (number, emotion, sentence) in enumerate(product(range(n_voices), _EMOTIONS, _SENTENCES)):
        rng = np.random.default_rng([seed, index])
        manner = _Manner(*rng.normal(np.multiply(_EMOTIONS[emotion], rng.uniform(0.75, 1.25)), _STRAY))
        samples = _phrase(_SENTENCES[sentence], _voice(number, seed), manner, rng)
        speaker = f"voice{number + 1}"
        path = f"{emotion}/{speaker}_{sentence}.wav"
        _write(folder / path, samples * rng.uniform(0.3, 0.7))
        rows.append({"path": path, "label": emotion, "speaker": speaker, "sentence": sentence})
    return rows


DEMOS: dict[str, tuple[str, Callable[[Path], list[Row]]]] = {
    "demo-letters": ("Synthetic letters", write_letters),
    "demo-emotions": ("Synthetic emotions", write_emotions),
}


def read_demo(name: str) -> Listing:
    """A demo corpus's files as they now are in the cache. They are made on first use."""
    title, write = DEMOS[name]
    folder = cached_folder(
        cache_folder() / "demo" / f"{name}-{content_key(__file__, synthesiser.__file__)}",
        lambda draft: write_csv(pd.DataFrame(write(draft)), draft / "manifest.csv"),
    )
    origins = dict.fromkeys(("classes", "speakers"), "the synthesiser")
    return replace(read_manifest(folder / "manifest.csv", DataOptions()), title=title, origins=origins)


def _voice(number: int, seed: int) -> Voice:
    rng = np.random.default_rng([seed, number])
    pitch, formant_scale = ((115, 1.0), (195, 1.12))[number % 2]
    return Voice(
        pitch=pitch * rng.lognormal(0, 0.1),
        formant_scale=formant_scale * rng.lognormal(0, 0.03),
        tilt=rng.normal(3, 0.7),
        breath=0.06 * rng.lognormal(0, 0.25),
        jitter=rng.uniform(0.005, 0.02),
        noise=0.06 * rng.lognormal(0, 0.25),
    )


def _vary(sound: Sound, rng: np.random.Generator, spread: float) -> Sound:
    """`sound` as it comes out this time. `spread` is the deviation of its length's and levels' logarithms."""
    seconds, voicing, aspiration, frication = rng.lognormal(0, spread, 4)
    first, second, third, hiss = rng.lognormal(0, np.multiply([0.25, 0.3, 0.15, 0.45], spread))
    return Sound(
        sound.seconds * seconds,
        (sound.formants[0] * first, sound.formants[1] * second, sound.formants[2] * third),
        sound.voicing * voicing,
        sound.aspiration * aspiration,
        sound.frication * frication,
        sound.frication_hertz * hiss,
    )


def _phrase(sentence: str, voice: Voice, manner: _Manner, rng: np.random.Generator) -> Array:
    sounds = []
    for consonant, vowel in map(tuple, sentence.split()):
        first, second, third = _VOWELS[vowel]
        formants = (first * (1 + manner.jaw), second * (1 + manner.smile), third * (1 + manner.smile))
        sounds += [_vary(sound, rng, 0.1) for sound in (*_CONSONANTS[consonant], Sound(0.14, formants, 1.0))]
    pause = Sound(0.05, _VOWELS["e"])
    sounds = [pause, *(sound._replace(seconds=sound.seconds / 2**manner.pace) for sound in sounds), pause]
    accents = (0.1 + manner.pitch_range) * rng.normal([0, 1, -0.5, 0.7, -0.7, 0.5, -1], 0.3)
    melody = manner.pitch + accents + manner.pitch_rise * np.linspace(-0.5, 0.5, len(accents))
    moved = replace(voice, tilt=voice.tilt + manner.tilt, breath=voice.breath * 2**manner.breath)
    return speak(sounds, moved, melody, rng)


def _write(path: Path, samples: Array) -> None:
    # Through memory, so that a full disk raises OSError and not one of libsndfile's errors.
    encoded = io.BytesIO()
    with soundfile.SoundFile(encoded, "w", SAMPLE_RATE, 1, "PCM_16", format="WAV") as file:
        file.comment = SYNTHETIC_COMMENT
        file.write(samples)
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(encoded.getvalue())
