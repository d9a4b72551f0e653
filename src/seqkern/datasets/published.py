"""Published corpora: finding a copy, downloading one, and checking its recordings."""

import hashlib
import json
import shutil
import sys
import time
from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from importlib import metadata
from pathlib import Path
from typing import Any

import pooch
import requests

from seqkern.core.errors import SeqkernError
from seqkern.core.messages import some
from seqkern.corpus.listing import Listing, Tree, walk
from seqkern.corpus.options import DEFAULTS, DataOptions
from seqkern.corpus.roles import name_rows
from seqkern.corpus.validation import scan
from seqkern.io.archives import ARCHIVE_SUFFIX, unpack, unpacked
from seqkern.io.folders import cache_folder, cached_folder, data_folder

FINGERPRINTS = Path(__file__).with_name("fingerprints.json")
_MARK_LENGTH = 2

PAUSES_IN_SECONDS = (1, 4)
# Any other refusal would only be repeated.
_PASSING_STATUSES = {408, 429, 500, 502, 503, 504}


@dataclass(frozen=True)
class Published:
    """A corpus that is known by name.

    Attributes:
        stem: What its folder or archive is called in `$SEQKERN_DATA` and in the cache.
        recognises: Whether a user's folder is laid out like it.
        read: Lists a copy's sequences.
        addresses: Where it can be downloaded, in the order to try.
    """

    name: str
    title: str
    stem: str
    recognises: Callable[[Tree], bool]
    read: Callable[[Tree], Listing]
    addresses: tuple[str, ...] = ()


def find_copy(corpus: Published) -> Path:
    """A folder or an archive: from `$SEQKERN_DATA`, else from the cache, else downloaded into the cache."""
    for folder in filter(None, (data_folder(), cache_folder())):
        if (folder / corpus.stem).is_dir():
            return folder / corpus.stem
        for file in sorted(folder.glob(f"{corpus.stem}.*")):
            if ARCHIVE_SUFFIX.search(file.name):
                return file
    if not corpus.addresses:
        raise _not_found(corpus, ["It is licensed, so it can't be downloaded."])
    return cached_folder(cache_folder() / corpus.stem, partial(_download, corpus))


def read_verified(corpus: Published, copy: Path, options: DataOptions = DEFAULTS) -> Listing:
    """The scanned listing of a folder or an archive that must hold the published recordings."""
    listing = corpus.read(walk(copy if copy.is_dir() else unpacked(copy)))
    name_rows(listing)
    scan(listing, options)
    if faults := differences(corpus, listing):
        unpacked_copy = "" if copy.is_dir() else f", or delete {listing.root} to unpack it afresh"
        raise SeqkernError(
            f"{copy} is not the published {corpus.title}: {faults}\n"
            f"Replace it{unpacked_copy}. To use it as it is, give its path instead of its name."
        )
    listing.title = corpus.title
    listing.sources.append(str(copy))
    return listing


def differences(corpus: Published, listing: Listing) -> str:
    """How a scanned copy differs from the published corpus; empty if it doesn't, or if that is not known."""
    if not (expected := json.loads(FINGERPRINTS.read_bytes()).get(corpus.name)):
        return ""
    if listing.missing:
        return f"it lacks {len(listing.missing):,} of the recordings: {some(listing.missing, 5)}."
    if listing.problems:
        return some(listing.problems, 10, " ")
    found = fingerprint(listing)
    if found == expected:
        return ""
    if len(found["marks"]) != len(expected["marks"]):
        return (
            f"it gives {len(_hashes(listing)):,} recordings, not {len(expected['marks']) // _MARK_LENGTH:,}."
        )
    altered = [
        name
        for index, (name, content) in enumerate(_hashes(listing).items())
        if not expected["marks"].startswith(content[:_MARK_LENGTH], index * _MARK_LENGTH)
    ]
    return f"the content of {some(altered, 5) or 'a recording'} has been altered."


def fingerprint(listing: Listing) -> dict[str, Any]:
    """One digest that settles whether a copy is right, and a short mark a recording to tell which is not."""
    hashes = _hashes(listing).values()
    digest = hashlib.sha256("".join(hashes).encode()).hexdigest()
    return {"digest": digest, "marks": "".join(content[:_MARK_LENGTH] for content in hashes)}


def _hashes(listing: Listing) -> dict[str, str]:
    """A hash of each recording's decoded samples and labels, by its name, in order of name."""
    contents: dict[str, list[str]] = defaultdict(list)
    for row in listing.rows:
        contents[Path(row["path"]).stem] += [row["file_digest"], row["label"]]
    return {name: hashlib.sha256(" ".join(contents[name]).encode()).hexdigest() for name in sorted(contents)}


def _download(corpus: Published, folder: Path) -> None:
    failures = []
    for attempt, address in enumerate(corpus.addresses):
        print(f"Downloading {corpus.title} from {address}", file=sys.stderr)
        archive, contents = folder / "download", folder / f"source{attempt + 1}"
        try:
            download(address, archive)
            unpack(archive, contents)
            read_verified(corpus, contents)
        except (requests.RequestException, SeqkernError) as error:
            cause = str(error).splitlines()[0].replace(str(archive), "it").replace(str(contents), "it")
            failures.append(f"{address} failed: {cause}")
            shutil.rmtree(contents, ignore_errors=True)
        else:
            archive.unlink()
            return
    raise _not_found(corpus, failures)


def _not_found(corpus: Published, reasons: list[str]) -> SeqkernError:
    place = data_folder() or "a folder that SEQKERN_DATA names"
    return SeqkernError(
        "\n".join(
            [
                f"There is no copy of {corpus.title} on this machine.",
                *reasons,
                f"Put one in {place}, as a folder {corpus.stem} or an archive such as {corpus.stem}.zip.",
                "The demo needs no corpus: run `make demo`, or use demo-letters or demo-emotions as DATA.",
            ]
        )
    )


def download(address: str, file: Path) -> None:
    """Try again after a fault that may pass. The last fault is raised, as a `requests.RequestException`."""
    # Some archives refuse the name that requests gives by default.
    headers = {"User-Agent": f"seqkern/{metadata.version('seqkern')}"}
    fetch = pooch.HTTPDownloader(progressbar=True, chunk_size=2**16, headers=headers)
    for pause in PAUSES_IN_SECONDS:
        try:
            return fetch(address, str(file), None)
        except requests.RequestException as error:
            if error.response is not None and error.response.status_code not in _PASSING_STATUSES:
                raise
            print(f"The download failed. Trying again in {pause} s.", file=sys.stderr)
            time.sleep(pause)
    fetch(address, str(file), None)
