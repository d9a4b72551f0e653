"""CSV that a spreadsheet shows as it is and never runs, and reading it back."""

import re
from collections.abc import Collection
from pathlib import Path
from typing import TYPE_CHECKING, Any, TextIO

from seqkern.io.files import write_text

if TYPE_CHECKING:
    import pandas as pd

# Apostrophes already in front count too, so that taking one off always gives back what was written.
_FORMULA = re.compile(r"'*[=+\-@\t\r]")
_NUMBER_OR_SIGN = re.compile(r"[+-]?([0-9]+(\.[0-9]*)?|\.[0-9]+)([eE][+-]?[0-9]+)?|[+-]")


def guard(cell: Any) -> Any:
    """`cell`, behind an apostrophe if it is text that a spreadsheet would take for a formula."""
    if isinstance(cell, str) and _FORMULA.match(cell) and not _NUMBER_OR_SIGN.fullmatch(cell):
        return f"'{cell}"
    return cell


def unguard(cell: str) -> str:
    return cell[1:] if cell.startswith("'") and _FORMULA.match(cell) else cell


def read_csv(path: str | Path, numbers: Collection[str] = ()) -> "pd.DataFrame":
    """What `write_csv` wrote. Every column but `numbers` stays text, also where it is empty, `NA` or `None`."""
    import pandas as pd

    cells = pd.read_csv(path, dtype=object, na_filter=False).rename(columns=unguard)
    return pd.DataFrame(
        {name: pd.to_numeric(cells[name]) if name in numbers else cells[name].map(unguard) for name in cells}
    )


def write_csv(frame: "pd.DataFrame", target: str | Path | TextIO, *, header: bool = True) -> None:
    """Write `frame` without its index, to a stream or atomically to a file."""
    guarded = frame.rename(columns=guard)
    for position, dtype in enumerate(frame.dtypes):
        if dtype.kind not in "biuf":
            guarded.isetitem(position, frame.iloc[:, position].map(guard))
    text = guarded.to_csv(index=False, header=header, lineterminator="\n")
    if "\r" in text:
        # Python 3.11's csv quotes a cell with a carriage return only if rows end in one.
        text = guarded.to_csv(index=False, header=header, lineterminator="\r\n")
    if isinstance(target, str | Path):
        write_text(Path(target), text)
    else:
        target.write(text)
