"""Where each word and its vowel begin, by forced alignment with PocketSphinx's US English model."""

import hashlib
import json
import os
import sys
from importlib.metadata import PackageNotFoundError, version
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from seqkern.core.errors import SeqkernError
from seqkern.core.messages import count_of
from seqkern.core.records import Recording, Utterance
from seqkern.core.threads import blocks, thread_count
from seqkern.io.audio import waveforms
from seqkern.io.files import write_text
from seqkern.io.folders import cache_folder, content_key, unwritable

E_SET = {
    "B": "B IY",
    "C": "S IY",
    "D": "D IY",
    "E": "IY",
    "G": "JH IY",
    "P": "P IY",
    "T": "T IY",
    "V": "V IY",
    "Z": "Z IY",
}
_SAMPLE_RATE, _FRAMES_A_SECOND = 16_000, 100
_RECORDINGS_A_TASK = 32


class Transcribed(NamedTuple):
    path: Path
    words: list[str]


class Word(NamedTuple):
    """Times are seconds in the recording. `vowel_onset` is the start of the word's first vowel."""

    text: str
    start: float
    end: float
    vowel_onset: float


def align(recordings: list[Transcribed], pronunciations: dict[str, list[str]]) -> list[list[Word]]:
    """Each recording's words, or none where it can't be read or aligned. Results are cached by content."""
    if not recordings:
        return []
    setting = f"{content_key(__file__, waveforms.__file__)}-{_aligner_version()}"
    folder = cache_folder() / "alignments" / setting
    entries = [_entry(folder, recording, pronunciations) for recording in recordings]
    pairs = zip(recordings, entries, strict=True)
    if waiting := [(recording, entry) for recording, entry in pairs if entry and not entry.exists()]:
        from joblib import Parallel, delayed

        print(f"Aligning {count_of(len(waiting), 'recording')}, once.", file=sys.stderr)
        # Processes, since the decoder holds the interpreter's lock.
        tasks = [waiting[block] for block in blocks(len(waiting), _RECORDINGS_A_TASK)]
        try:
            Parallel(min(thread_count(), len(tasks)))(
                delayed(_align_all)(task, pronunciations) for task in tasks
            )
        except OSError as error:
            raise unwritable(folder, error) from error
    return [[Word(*word) for word in json.loads(entry.read_bytes())] if entry else [] for entry in entries]


def question_key(recording: Transcribed, pronunciations: dict[str, list[str]]) -> str:
    """A hash of all that the aligner is told, whatever the file's format. Empty if it can't be read."""
    try:
        sound = _sound(recording)
    except (SeqkernError, OSError):
        return ""
    words = json.dumps([(word, pronunciations.get(word)) for word in recording.words])
    return hashlib.sha256(sound + words.encode()).hexdigest()[:16]


def _aligner_version() -> str:
    try:
        return version("pocketsphinx")
    except PackageNotFoundError:
        raise SeqkernError(
            "Aligning these recordings needs PocketSphinx, which has no ready-made build for this Python. "
            "Use Python 3.11 or 3.13, or run `pip install pocketsphinx`, which needs a C compiler. "
            "The published AN4, if it is unaltered, needs neither."
        ) from None


def _entry(folder: Path, recording: Transcribed, pronunciations: dict[str, list[str]]) -> Path | None:
    if not (recording.path.is_file() and os.access(recording.path, os.R_OK)):
        return None
    question = [content_key(recording.path), [(word, pronunciations.get(word)) for word in recording.words]]
    return folder / f"{hashlib.sha256(json.dumps(question).encode()).hexdigest()[:32]}.json"


def _align_all(task: list[tuple[Transcribed, Path]], pronunciations: dict[str, list[str]]) -> None:
    from pocketsphinx import Decoder

    decoder = Decoder(lm=None, dict=None, bestpath=False, samprate=_SAMPLE_RATE, loglevel="FATAL")
    for word, variants in pronunciations.items():
        for number, phones in enumerate(variants, 1):
            decoder.add_word(word if number == 1 else f"{word}({number})", phones, False)
    for recording, entry in task:
        try:
            words = _align_one(decoder, recording)
        except (SeqkernError, RuntimeError):
            words = []
        write_text(entry, json.dumps(words))


def _sound(recording: Transcribed) -> bytes:
    samples = waveforms.samples_of(Utterance(audio=Recording(str(recording.path))), _SAMPLE_RATE)
    return np.clip(np.rint(samples * 32768), -32768, 32767).astype(np.int16).tobytes()


def _align_one(decoder: Any, recording: Transcribed) -> list[Word]:
    sound = _sound(recording)

    def decode() -> None:
        decoder.start_utt()
        decoder.process_raw(sound, full_utt=True)
        decoder.end_utt()

    decoder.reinit_feat()  # forgets the last recording's noise level
    decoder.set_align_text(" ".join(recording.words))
    decode()  # finds the words
    decoder.set_alignment()
    decode()  # finds the phones inside them
    words = []
    for word in decoder.get_alignment() or []:
        if (text := word.name.partition("(")[0]) in recording.words:
            vowel = next((phone.start for phone in word if phone.name[0] in "AEIOU"), word.start)
            frames = (word.start, word.start + word.duration, vowel)
            words.append(Word(text, *(frame / _FRAMES_A_SECOND for frame in frames)))
    return words if [word.text for word in words] == recording.words else []
