"""The options that settle a listing's columns and rows, the same for every layout."""

import os
import re
import unicodedata
from collections import Counter
from shlex import quote
from typing import NamedTuple

from seqkern.core.errors import SeqkernError
from seqkern.core.messages import some, some_sorted
from seqkern.corpus.corpus import GIVEN, MEASURED_COLUMNS, NUMBER_COLUMNS
from seqkern.corpus.listing import SPLITS, Listing, part_of, split_of
from seqkern.corpus.options import DataOptions
from seqkern.io.folders import common_folder
from seqkern.io.rows import Row
from seqkern.io.tables.names import LABEL_HEADERS, OTHER_LABEL_HEADERS, SPEAKER_HEADERS, column_key

_TOKEN = re.compile(r"\{(?P<field>[^{}:]*)(?::(?P<width>[0-9]{1,3}))?\}|\*\*/|.", re.DOTALL)
_WILDCARDS = {"**/": "(?:[^/]+/)*", "*": "[^/]*", "?": "[^/]", "\\": "/"}
_CONDITION = re.compile(r"([^=]+?)(!?=)(.*)", re.DOTALL)
_NOT_FROM_PATHS = {"path", "name", *MEASURED_COLUMNS, *NUMBER_COLUMNS}


class Role(NamedTuple):
    """A column that has a meaning: its key in `Corpus.origins`, and the headers that stand for it."""

    plural: str
    headers: tuple[str, ...]


ROLES = {
    "label": Role("classes", LABEL_HEADERS + OTHER_LABEL_HEADERS),
    "speaker": Role("speakers", SPEAKER_HEADERS),
    "split": Role("splits", ("split",)),
    "fold": Role("folds", ("fold",)),
}
# These may hold other things, so they are the split only where all their values say so.
_MAYBE_SPLITS = ("set", "subset", "partition")


def own_column(key: str) -> str:
    """What the corpus's table calls a user's column of text."""
    return GIVEN + key if key in ("path", "name", *MEASURED_COLUMNS, *NUMBER_COLUMNS) else key


def settle_roles(listing: Listing, options: DataOptions, from_paths: list[str], any_split: bool) -> None:
    """Give every row its label, speaker, split and fold. The columns `from_paths` came from the pattern."""
    chosen = {"label": options.label_column, "speaker": options.speaker_column}
    # Where the task is to tell people apart, their column can't also be what folds keep apart.
    taken = [column_key(options.label_column)] if options.label_column else []
    for role in ROLES:
        _assign(listing, role, chosen.get(role), from_paths, taken if role == "speaker" else [])
    listing.applied |= options.given("label_column", "speaker_column", "where")
    if any(row["label"] for row in listing.rows):
        _relabel(listing, options.relabel)
        listing.applied |= options.given("relabel")
    _settle_splits(listing)
    for condition in options.where:
        _select(listing, condition)
    if not any_split:
        listing.reject(_unknown_split)
    if options.labelled and listing.rows:
        if listing.rows[0].get("_is_number"):
            raise SeqkernError(f"{listing.title} has regression targets, not classes. Pass --regress target.")
        if not any(row["label"] for row in listing.rows):
            raise SeqkernError(f"{listing.title} gives no labels. {listing.advice}")
        listing.reject(lambda row: None if row["label"] else "has no label.")


def name_rows(listing: Listing) -> None:
    """Name rows by their paths from the folder that holds them all, whatever that folder is wrapped in."""
    if not listing.rows:
        return
    common = common_folder({row["path"].rpartition(os.sep)[0] + os.sep for row in listing.rows})
    uses: Counter[str] = Counter()
    for row in listing.rows:
        relative = row["path"][len(common) :].replace(os.sep, "/").lstrip("/")
        name = first = row.get("name") or (relative + part_of(row) if row["path"] else part_of(row)[1:])
        while uses[name]:
            uses[first] += 1
            name = f"{first}~{uses[first]}"
        uses[name] += 1
        row["name"] = name


def _assign(listing: Listing, role: str, chosen: str | None, from_paths: list[str], taken: list[str]) -> None:
    plural, headers = ROLES[role]
    if chosen:
        source = _column(listing, chosen, f"--{role}-column")
    else:
        present = set(listing.columns).difference(taken)
        filled = (name for name in headers if name in present and any(row.get(name) for row in listing.rows))
        source = next(filled, "")
    for row in listing.rows:
        row[role] = _tidy(row.get(source, ""))
    if source in from_paths:
        listing.origins[plural] = "the pattern"
    elif (source != role or plural not in listing.origins) and any(row[role] for row in listing.rows):
        listing.origins[plural] = f"the column {source.removeprefix(GIVEN)}"
    else:
        return
    if role == "speaker":
        listing.origins["unit"] = source.removeprefix(GIVEN)


def _tidy(value: str) -> str:
    """macOS writes the ä in a file's name as two characters, which must not make another class."""
    return unicodedata.normalize("NFC", value.strip())


def _column(listing: Listing, name: str, option: str) -> str:
    """The text column that the user means by `name`."""
    used = {column for row in listing.rows for column, value in row.items() if value}
    columns = [column for column in listing.columns if column in used and column not in NUMBER_COLUMNS]
    for key in (GIVEN + column_key(name), column_key(name)):
        if key in columns:
            return key
    found = some(dict.fromkeys(column.removeprefix(GIVEN) for column in columns), 50)
    raise SeqkernError(f"{option}: {listing.title} has no text in a column {name}. Its columns: {found}.")


def _settle_splits(listing: Listing) -> None:
    rows = listing.rows
    for column in _MAYBE_SPLITS:
        if not any(row["split"] for row in rows) and all(
            row.get(column, "").lower() in SPLITS for row in rows
        ):
            listing.origins["splits"] = f"the column {column}"
            for row in rows:
                row["split"] = row[column]
    names = {row["split"] for row in rows}
    if all(re.fullmatch(r"(fold|split)?[ _-]?\d+(\.0)?", name, re.IGNORECASE) for name in names):
        target = "fold" if len(names) > 1 and not any(row["fold"] for row in rows) else GIVEN + "split"
        use = "taken for folds" if target == "fold" else "not used"
        listing.notes.append(
            f"The column split holds {some_sorted(names)}, and not train, dev or test, so it is {use}."
        )
        origin = listing.origins.pop("splits", "the column split")
        listing.origins |= {"folds": origin} if target == "fold" else {}
        for row in rows:
            row[target], row["split"] = row["split"], ""
    else:
        splits = {name: split_of(name) or name for name in names}
        for row in rows:
            row["split"] = splits[row["split"]]


def _relabel(listing: Listing, relabel: dict[str, str]) -> None:
    labels = {row["label"] for row in listing.rows}
    if absent := sorted(relabel.keys() - labels):
        listing.notes.append(f"--map names labels that no sequence has: {some(absent)}.")
    if labels & relabel.keys():
        listing.origins["classes"] = f"{listing.origins.get('classes', 'labels')}, renamed by --map"
        for row in listing.rows:
            if row["label"] in relabel:
                row["label"] = _tidy(relabel[row["label"]])


def selected_columns(options: DataOptions) -> set[str]:
    """The keys of the columns that there are conditions on."""
    return {column_key(match[1]) for match in map(_CONDITION.fullmatch, options.where) if match}


def _select(listing: Listing, condition: str) -> None:
    option = f"--where {quote(condition) if ' ' in condition else condition}"
    if not (match := _CONDITION.fullmatch(condition)):
        raise SeqkernError(f"{option}: write COLUMN=VALUE, COLUMN=V1,V2 or COLUMN!=VALUE.")
    column = _column(listing, match[1], "--where")
    present = {row.get(column, "") for row in listing.rows}
    values = {match[3]} if match[3] in present else {value.strip() for value in match[3].split(",")}
    kept = [row for row in listing.rows if (row.get(column, "") in values) == (match[2] == "=")]
    if not kept:
        raise SeqkernError(f"{option} leaves nothing. The column holds: {some(sorted(present), 30)}.")
    unknown = f" No row has {some(sorted(values - present))}." if values - present else ""
    listing.notes.append(f"{option} keeps {len(kept):,} of {len(listing.rows):,}.{unknown}")
    listing.rows = kept


def _unknown_split(row: Row) -> str | None:
    if row["split"] in ("", *SPLITS.values()):
        return None
    return f"its split is {row['split']}, not train, dev or test."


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
    if listing.rows and not filled:
        fields = some(expression.groupindex)
        listing.notes.append(f"--pattern fills nothing, since {listing.title} has its own {fields}.")
    return list(filled)


def compile_pattern(pattern: str) -> re.Pattern[str]:
    """An expression to search relative paths with. A pattern that has `(?P<` in it is one already."""
    option = f"--pattern {quote(pattern)}"
    try:
        if "(?P<" in pattern:
            expression = re.compile(pattern)
        else:
            expression = re.compile(rf"(?:^|/){_translate(pattern, option)}(?:\.\w+)?\Z", re.IGNORECASE)
    except re.error as error:
        raise SeqkernError(f"{option}: {error.msg}.") from error
    if not expression.groupindex:
        raise SeqkernError(f"{option}: it names no field. Write it like {{label}}_{{speaker}}_*.")
    if reserved := _NOT_FROM_PATHS.intersection(map(column_key, expression.groupindex)):
        raise SeqkernError(f"{option}: a field can't be called {min(reserved)}.")
    return expression


def _translate(pattern: str, option: str) -> str:
    parts: list[str] = []
    named: set[str] = set()
    open_ended = False  # whether the fields since the last literal include one of unknown width
    for token in _TOKEN.finditer(pattern):
        if token[0] in ("{", "}"):
            raise SeqkernError(f"{option}: write a field as {{name}}, or {{name:2}} for 2 characters.")
        if token[0] == "*" or (token["field"] is not None and not token["width"]):
            if open_ended:
                raise SeqkernError(
                    f"{option}: nothing says where one field ends and the next begins. "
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
