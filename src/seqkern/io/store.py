"""The one store of computed results, each under a name that says all that it depends on."""

import math
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from typing import Any

from seqkern.core.errors import SeqkernError
from seqkern.io import storage


class Store:
    """Results are written to `folder`, and looked for there and in the `others`."""

    def __init__(self, folder: Path, others: Iterable[Path] = ()) -> None:
        self.folder = folder
        self._elsewhere = {file.stem: file for other in others for file in other.glob("*.zip")}

    def load(self, name: str) -> Any:
        """The result, or None if it is missing or damaged."""
        for file in filter(None, [self._file(name), self._elsewhere.get(name)]):
            with suppress(SeqkernError):
                return storage.load(file, limit=math.inf)
        return None

    def save(self, name: str, result: Any) -> None:
        try:
            storage.save(result, self._file(name))
        except PermissionError:
            # Windows won't replace a file that another job has just written and is reading. It holds the same.
            if not self._file(name).exists():
                raise

    def adopt(self, name: str) -> bool:
        """Whether `folder` now has the result, as a link to another folder's file if need be."""
        if name in self._elsewhere:
            self.folder.mkdir(parents=True, exist_ok=True)
            # Where the disk has no links, or the file has gone since, the result is computed again.
            with suppress(OSError):
                self._file(name).hardlink_to(self._elsewhere[name])
        return self._file(name).exists()

    def _file(self, name: str) -> Path:
        return self.folder / f"{name}.zip"
