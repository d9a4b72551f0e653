"""Kaldi data folders: `wav.scp`, and optionally `segments`, `utt2spk` and labels in `text`."""

import math
import os
import re
from pathlib import Path

from seqkern.core.errors import SeqkernError
from seqkern.core.messages import count_of, some
from seqkern.corpus.listing import Listing, split_of
from seqkern.corpus.options import DataOptions
from seqkern.io.files import read_lines
from seqkern.io.rows import CHANNEL, Row

_COLUMN_FILES = {"label": "text", "speaker": "utt2spk", "language": "utt2lang", "emotion": "utt2emo"}
# Kaldi lets a segment end this many seconds after its recording does.
_OVERSHOOT = 0.5
_CHANNELS = {"A": "0", "B": "1"}


def data_folders(folder: Path) -> list[Path]:
    """`folder` if it is a data folder, or else those of its folders that are, and are named for a split."""
    if (folder / "wav.scp").is_file():
        return [folder]
    return sorted(scp.parent for scp in folder.glob("*/wav.scp") if split_of(scp.parent.name))


def read_kaldi(folder: Path, options: DataOptions) -> Listing:
    origins = {"classes": "the file text", "speakers": "the file utt2spk", "splits": "folder names"}
    listing = Listing(folder.name, folder, [], origins, sources=[str(folder)])
    listing.advice = "Put them in a file called text, each line an utterance's id and its label."
    listing.applied = options.given("audio_root")
    for part in data_folders(folder):
        rows = _utterances(part, options, listing)
        for column, file in _COLUMN_FILES.items():
            values = _table(part / file, listing) if (part / file).exists() else {}
            for row in rows if values or column in ("label", "speaker") else []:
                row[column] = values.get(row["utterance"], "")
        listing.rows += (
            rows if part == folder else [row | {"split": part.name, "part": part.name} for row in rows]
        )
    _settle_parts(listing, folder)
    _prefer_languages(listing)
    if len(listing.rows) > 1 and all(row["speaker"] == row["utterance"] for row in listing.rows):
        listing.notes.append(
            "utt2spk makes each utterance its own speaker, which is Kaldi's way to say unknown."
        )
        listing.rows = [row | {"speaker": ""} for row in listing.rows]
    return listing


def _settle_parts(listing: Listing, folder: Path) -> None:
    """Recipes keep subsets and copies of their training folder, such as train_5k, beside it."""
    firsts: dict[tuple[object, ...], Row] = {}
    for row in listing.rows:
        place = (row.get(column) for column in ("utterance", "path", "start"))
        firsts.setdefault((split_of(row.get("split", "")), *place), row)
    if repeated := len(listing.rows) - len(firsts):
        count = count_of(repeated, "utterance is", "utterances are")
        listing.notes.append(f"{count} in two folders of one split, and counted once.")
        listing.rows = list(firsts.values())
    if others := sorted(
        scp.parent.name for scp in folder.glob("*/wav.scp") if scp.parent not in data_folders(folder)
    ):
        listing.notes.append(f"Passed over, as not named for train, dev or test: {some(others)}.")


def _prefer_languages(listing: Listing) -> None:
    """Languages are the classes where `text` is absent, or holds transcripts that hardly ever repeat."""
    texts = [row["label"] for row in listing.rows if row["label"]]
    if any(row.get("language") for row in listing.rows) and (
        not texts or len(set(texts)) > max(2, len(texts) / 2)
    ):
        listing.origins["classes"] = "the file utt2lang"
        for row in listing.rows:
            row |= {"text": row["label"], "label": row.get("language", "")}


def _utterances(folder: Path, options: DataOptions, listing: Listing) -> list[Row]:
    entries = _table(folder / "wav.scp", listing)
    for key, entry in entries.items():
        if entry.startswith("|") or entry.endswith("|") or entry == "-" or re.search(r"\.ark:\d+$", entry):
            raise SeqkernError(
                f"{folder / 'wav.scp'}: the entry for {key} is a pipe or an archive offset: {entry}\n"
                "Commands are never run. Write the audio to files and list their paths."
            )
    listing.root = _root(folder, options, list(entries.values()))
    paths = {key: os.path.normpath(listing.root / entry) for key, entry in entries.items()}
    if not (folder / "segments").exists():
        return [{"path": path, "utterance": key} for key, path in paths.items()]
    rows = []
    for key, entry in _table(folder / "segments", listing).items():
        try:
            rows.append(_segment(entry, paths) | {"utterance": key})
        except SeqkernError as error:
            listing.problems.append(f"segments, {key}: {error}")
    return rows


def _root(folder: Path, options: DataOptions, entries: list[str]) -> Path:
    """Kaldi's paths start where its recipe runs, which is usually two folders above a data folder."""
    if options.audio_root:
        return Path(options.audio_root).expanduser().resolve()
    candidates = [folder, *folder.parents[:2], Path.cwd()]
    return max(candidates, key=lambda root: sum(os.path.lexists(root / entry) for entry in entries[:20]))


def _segment(entry: str, paths: dict[str, str]) -> Row:
    try:
        recording, start, end, *channel = entry.split()
        times = {"start": float(start), "end": float(end)}
    except ValueError as error:
        raise SeqkernError("expected a recording's id, a start and an end.") from error
    if not all(map(math.isfinite, times.values())):
        raise SeqkernError("its start or end is not a number of seconds.")
    if recording not in paths:
        raise SeqkernError(f"wav.scp has no recording {recording}.")
    if times["end"] == -1:  # to the recording's end
        del times["end"]
    picked = {CHANNEL: _CHANNELS.get(channel[0].upper(), " ".join(channel))} if channel else {}
    return {"path": paths[recording], **times, **picked, "_overhang": _OVERSHOOT}


def _table(path: Path, listing: Listing) -> dict[str, str]:
    """Each line's first word, and the rest of the line."""
    listing.sources.append(str(path))
    table = {}
    for number, line in read_lines(path):
        key, *rest = line.split(maxsplit=1)
        if key in table:
            raise SeqkernError(f"{path}, line {number}: {key} is listed twice.")
        table[key] = "".join(rest)
    return table
