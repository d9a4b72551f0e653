"""What people call their files, columns and missing values."""

import math
import re
from functools import lru_cache
from pathlib import PurePath

AUDIO_SUFFIXES = frozenset(
    {".wav", ".wave", ".w64", ".rf64", ".bwf", ".flac", ".ogg", ".oga", ".opus", ".spx", ".mp3", ".mp2"}
    | {".mpga", ".sph", ".nist", ".wv1", ".wv2", ".shn", ".aif", ".aiff", ".aifc", ".au", ".snd", ".caf"}
    | {".wv", ".ape", ".m4a", ".m4b", ".m4r", ".aac", ".ac3", ".wma", ".amr", ".awb", ".3ga", ".weba", ".mka"}
)
VIDEO_SUFFIXES = frozenset(
    {".webm", ".mp4", ".m4v", ".3gp", ".3gpp", ".3g2", ".mov", ".mkv", ".avi", ".wmv", ".ogv"}
)
ARRAY_SUFFIXES = frozenset({".npy", ".htk", ".mfc", ".mfcc"})
SERIES_SUFFIXES = frozenset({".ts", ".arff"})
# Tables that may be a sequence's frames, and those that are taken for frames only where they are named.
FRAME_TABLE_SUFFIXES = frozenset({".csv", ".tsv", ".parquet"})
JSON_SUFFIXES = frozenset({".json", ".jsonl", ".ndjson"})
TABLE_SUFFIXES = FRAME_TABLE_SUFFIXES | JSON_SUFFIXES | {".tab", ".txt", ".lst", ".list", ".xlsx"}
SEQUENCE_SUFFIXES = AUDIO_SUFFIXES | VIDEO_SUFFIXES | ARRAY_SUFFIXES | SERIES_SUFFIXES | FRAME_TABLE_SUFFIXES

PATH_HEADERS = (
    *("path", "file", "filename", "file_name", "filepath", "file_path", "audio_path", "wav", "audio"),
    *("audio_filepath", "audio_file", "wav_path", "wav_file", "wav_filename", "slice_file_name", "fname"),
)
LABEL_HEADERS = ("label", "class", "emotion", "labels", "category", "target", "class_name", "class_label")
# These are the classes in a list of sequences, but among frames they could be features.
OTHER_LABEL_HEADERS = ("activity", "gesture")
_PEOPLE = ("speaker", "spk", "subject", "participant", "actor", "talker", "spkr", "subj", "person", "patient")
SPEAKER_HEADERS = (
    *(person + ending for person in (*_PEOPLE, "user", "writer", "signer") for ending in ("", "_id", "id")),
    *(person + ending for person in _PEOPLE for ending in ("_name", "_no", "_number", "_code")),
    "client_id",
)
KNOWN_HEADERS = frozenset({*PATH_HEADERS, *LABEL_HEADERS, *SPEAKER_HEADERS, "start", "end", "split", "fold"})
MISSING = frozenset({"", "na", "n/a", "#n/a", "<na>", "nan", "none", "null", "-", "?"})
# Also what is only meant as a number, such as (2.5) or 12 %. It must be refused, and not pass for text.
NUMBER = re.compile(
    r"[(+\-−$€£]*([\d.,．'\s]*\d[.,]?(e[+-]?\d+)?|inf(inity)?)[\s)%$€-]*|true|false", re.IGNORECASE
)


def suffix_of(path: str | PurePath) -> str:
    return "." + str(path).rpartition(".")[2].lower()


def names_a_file(cell: str) -> bool:
    return "." in cell and suffix_of(cell.strip()) in SEQUENCE_SUFFIXES


@lru_cache(maxsize=1024)
def column_key(header: str) -> str:
    """A column's name in the one spelling that is used inside: `Vowel onset` is `vowel_onset`."""
    return re.sub(r"[\s_-]+", "_", header.strip().lower())


def words_of(header: str) -> list[str]:
    """`startTime (ms)` is start, time and ms."""
    return re.findall(r"[^\W\d_]+|\d+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", header).lower())


def number_in(cell: str) -> float:
    """The finite number in a cell, with a point or a comma as its decimal mark, or else NaN."""
    try:
        number = float(cell.replace(",", ".").replace("−", "-"))
    except ValueError:
        return math.nan
    return number if math.isfinite(number) else math.nan
