"""The E-set letters that are spelled out in Carnegie Mellon University's AN4, cut out by the aligner.

The published recordings' times come with the package, so that they are the same everywhere and need no aligner.
They are model-labelled, by PocketSphinx 5.1.1, and `scripts/align_an4.py` makes them again.
"""

import json
import re
from collections import defaultdict
from pathlib import Path

from seqkern.core.errors import SeqkernError
from seqkern.corpus.listing import Listing, Tree
from seqkern.datasets.alignment import E_SET, Transcribed, Word, align, question_key
from seqkern.datasets.published import Published
from seqkern.io.files import read_lines

KNOWN_TIMES = Path(__file__).with_name("an4_times.json")
# Utterance, speaker, microphone: an251-fash-b.
_STEM = re.compile(r"[a-z]+\d+-[a-z0-9]+-b")
_DICTIONARY = "an4.dic"
_TRANSCRIPTS = ("an4_train.transcription", "an4_test.transcription")
# The aligner's boundaries cut into a stop's burst and a vowel's end, so letters are widened.
_SECONDS_BEFORE, _SECONDS_AFTER = 0.03, 0.02
_COMMIT = "b567d132f43304e70a2b2eca6077f22255311812"


def _text_files(tree: Tree) -> list[Path]:
    """The dictionary and the transcripts, or as many of them as there are."""
    by_name = {file.name: file for file in tree.files}
    return [by_name[name] for name in (_DICTIONARY, *_TRANSCRIPTS) if name in by_name]


def spelled(tree: Tree) -> tuple[list[Transcribed], dict[str, list[str]], list[str]]:
    """The recordings with an E-set letter, the dictionary, and the names of those that are missing."""
    if len(text_files := _text_files(tree)) < 3:
        raise SeqkernError(f"{tree.root} lacks AN4's etc folder, with {_DICTIONARY} and the transcriptions.")
    found = tree.recordings(_STEM)
    spoken = {stem: words for file in text_files[1:] for stem, words in _transcripts(file).items()}
    stems = sorted(stem for stem, words in spoken.items() if set(words) & set(E_SET))
    recordings = [Transcribed(found[stem], spoken[stem]) for stem in stems if stem in found]
    return recordings, _pronunciations(text_files[0]), [stem for stem in stems if stem not in found]


def _alignments(recordings: list[Transcribed], dictionary: dict[str, list[str]]) -> list[list[Word]]:
    times = json.loads(KNOWN_TIMES.read_bytes())
    known = [times.get(question_key(recording, dictionary)) for recording in recordings]
    new = iter(align([each for each, words in zip(recordings, known, strict=True) if not words], dictionary))
    return [[Word(*word) for word in words] if words else next(new) for words in known]


def _read(tree: Tree) -> Listing:
    recordings, dictionary, missing = spelled(tree)
    listing = tree.listing([], classes="AN4's transcripts", speakers="AN4's file names")
    listing.sources += map(str, _text_files(tree))
    listing.missing = missing
    listing.notes.append(
        "Boundaries and vowel onsets are model-labelled, by an aligner that knew the letters."
    )
    for recording, alignment in zip(recordings, _alignments(recordings, dictionary), strict=True):
        if not alignment:
            listing.problems.append(f"{recording.path.name}: unreadable, or unlike its transcript.")
            continue
        listing.rows += [
            {
                "path": str(recording.path),
                "label": word.text,
                "speaker": recording.path.stem.split("-")[1],
                "start": round(max(word.start - _SECONDS_BEFORE, 0.0), 2),
                "end": round(word.end + _SECONDS_AFTER, 2),
                "vowel_onset": word.vowel_onset,
            }
            for word in alignment
            if word.text in E_SET
        ]
    return listing


def _pronunciations(path: Path) -> dict[str, list[str]]:
    """Each word's phone strings. The file writes a second one as `WORD(2)`."""
    pronunciations = defaultdict(list)
    for _, line in read_lines(path):
        word, *phones = line.split()
        pronunciations[word.partition("(")[0]].append(" ".join(phones))
    return pronunciations


def _transcripts(path: Path) -> dict[str, list[str]]:
    """Each recording's words, from lines such as `<s> G O </s> (an253-fash-b)`."""
    lines = (line.split() for _, line in read_lines(path))
    return {stem.strip("()"): [word for word in words if word[0] != "<"] for *words, stem in lines}


AN4 = Published(
    name="an4-eset",
    title="AN4 E-set",
    stem="an4",
    recognises=lambda tree: len(_text_files(tree)) == 3,
    read=_read,
    addresses=(f"https://github.com/cmusphinx/an4/archive/{_COMMIT}.zip",),
)
