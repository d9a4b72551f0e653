"""Unpacking zip and tar archives: plain files only, inside the target, within the limits."""

import lzma
import re
import shutil
import tarfile
import zipfile
import zlib
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path, PurePosixPath
from typing import IO, Any, NamedTuple

from seqkern.core.errors import SeqkernError
from seqkern.io import limits
from seqkern.io.folders import cache_folder, cached_folder, content_key

ARCHIVE_SUFFIX = re.compile(r"\.(zip|tgz|tbz2?|txz|tar(\.(gz|bz2|xz))?)$", re.IGNORECASE)
# zipfile raises RuntimeError for a password or a method it lacks; bz2 and gzip raise OSError with no errno.
_DAMAGE = (tarfile.TarError, zipfile.BadZipFile, zlib.error, lzma.LZMAError, EOFError, RuntimeError, OSError)
_LONGEST_TAR_HEADER = 2**20


class _Member(NamedTuple):
    name: str
    size: int
    open: Callable[[], Any] | None  # None for folders, links and devices


class _TarEntry(tarfile.TarInfo):
    """tarfile reads a long name or an extended header whole, whatever size it claims."""

    def _proc_member(self, archive: tarfile.TarFile) -> tarfile.TarInfo:  # tarfile's hook for subclasses
        if not self.isfile() and self.size > _LONGEST_TAR_HEADER:
            raise EOFError
        return super()._proc_member(archive)  # type: ignore[misc]


def unpacked(archive: Path) -> Path:
    """The archive's contents, in the cache under a hash of its bytes."""
    return cached_folder(cache_folder() / "unpacked" / content_key(archive), partial(unpack, archive))


def unpack(archive: Path, folder: Path) -> None:
    size = 0
    try:
        members = _zip_members(archive) if zipfile.is_zipfile(archive) else _tar_members(archive)
        for count, member in enumerate(members, 1):
            size += member.size
            _check_limits(archive, count, size)
            name = PurePosixPath(member.name.replace("\\", "/"))
            if name.is_absolute() or ".." in name.parts or not (folder / name).is_relative_to(folder):
                raise SeqkernError(
                    f"{archive}: its entry {member.name} would lie outside the archive's folder."
                )
            if member.open:
                (folder / name).parent.mkdir(parents=True, exist_ok=True)
                with member.open() as source, (folder / name).open("wb") as target:
                    shutil.copyfileobj(source, target)
    except _DAMAGE as error:
        if isinstance(error, OSError) and error.errno:
            raise
        raise SeqkernError(f"{archive}: cut short, damaged, or not a zip or tar archive.") from error


def _check_limits(archive: Path, count: int, size: int) -> None:
    if count > limits.MAX_ROWS or size > limits.MAX_UNPACKED_BYTES:
        raise SeqkernError(
            f"{archive}: unpacks to more than the limit of {limits.MAX_UNPACKED_BYTES / 1e9:g} GB "
            f"or {limits.MAX_ROWS:,} files."
        )


def _zip_members(path: Path) -> Iterator[_Member]:
    with zipfile.ZipFile(path) as archive:
        entries = archive.infolist()
        _check_limits(path, len(entries), sum(entry.file_size for entry in entries))
        for entry in entries:
            yield _Member(
                entry.filename, entry.file_size, None if entry.is_dir() else partial(archive.open, entry)
            )


def _tar_members(path: Path) -> Iterator[_Member]:
    with tarfile.open(path, tarinfo=_TarEntry) as archive:
        for entry in archive:
            yield _Member(
                entry.name, entry.size, partial(archive.extractfile, entry) if entry.isfile() else None
            )
        # tarfile stops without a word at a broken header. A whole archive has only zeros from here on, and
        # reading them makes the decompressor check its sum.
        stream: IO[bytes] = archive.fileobj  # type: ignore[assignment]
        if not (rest := stream.read(2**20)) or any(rest):
            raise EOFError
