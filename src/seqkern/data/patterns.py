"""`--pattern`: columns taken from a file's relative path."""

import re

from seqkern.core.errors import SeqkernError
from seqkern.data.corpus import MEASURED_COLUMNS, NUMBER_COLUMNS
from seqkern.data.listing import Listing
from seqkern.io.names import column_key
from seqkern.io.rows import Row

_TOKEN = re.compile(r"\{(?P<field>[^{}:]*)(?::(?P<width>[0-9]{1,3}))?\}|\*\*/|.", re.DOTALL)
_WILDCARDS = {"**/": "(?:[^/]+/)*", "*": "[^/]*", "?": "[^/]", "\\": "/"}
_NOT_FROM_PATHS = {"path", "name", *MEASURED_COLUMNS, *NUMBER_COLUMNS}


def fill_from_paths(listing: Listing, pattern: str) -> list[str]:
    """Fill blank cells from `pattern`'s fields, and reject files that don't match. Gives those columns."""
    expression = compile_pattern(pattern)
    filled: dict[str, None] = {}

    def fill(row: Row) -> str | None:
        if not (match := expression.search(listing.relative(row))):
            return f"does not match the pattern {pattern}"
        for field, value in match.groupdict("").items():
            if not row.get(column := column_key(field)):
                row[column] = value
                filled[column] = None
        return None

    listing.reject(fill)
    return list(filled)


def compile_pattern(pattern: str) -> re.Pattern[str]:
    """An expression to search relative paths with. A pattern that has `(?P<` in it is one already."""
    try:
        if "(?P<" in pattern:
            expression = re.compile(pattern)
        else:
            expression = re.compile(rf"(?:^|/){_translate(pattern)}(?:\.\w+)?\Z", re.IGNORECASE)
    except re.error as error:
        raise SeqkernError(f"--pattern {pattern}: {error.msg}.") from error
    if not expression.groupindex:
        raise SeqkernError(f"--pattern {pattern} names no field. Write it like {{label}}_{{speaker}}_*.")
    if reserved := _NOT_FROM_PATHS.intersection(map(column_key, expression.groupindex)):
        raise SeqkernError(f"--pattern {pattern}: a field can't be called {min(reserved)}.")
    return expression


def _translate(pattern: str) -> str:
    parts: list[str] = []
    named: set[str] = set()
    open_ended = False  # whether the fields since the last literal include one of unknown width
    for token in _TOKEN.finditer(pattern):
        if token[0] in ("{", "}"):
            raise SeqkernError(
                f"--pattern {pattern}: write a field as {{name}}, or {{name:2}} for 2 characters."
            )
        if token[0] == "*" or (token["field"] is not None and not token["width"]):
            if open_ended:
                raise SeqkernError(
                    f"--pattern {pattern}: nothing says where one field ends and the next begins. "
                    "Give adjacent fields their widths, as in {speaker:2}{label}."
                )
            open_ended = True
        elif token["field"] is None and token[0] != "?":
            open_ended = False
        if token["field"] is None:
            parts.append(_WILDCARDS.get(token[0], re.escape(token[0])))
            continue
        name = column_key(token["field"])
        text = f"[^/]{{{token['width']}}}" if token["width"] else "[^/]+?"
        if name in ("", "_"):
            parts.append(text)
        else:
            parts.append(f"(?P={name})" if name in named else f"(?P<{name}>{text})")
            named.add(name)
    return "".join(parts)
