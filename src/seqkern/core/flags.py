"""The command's flags as Python's parameters. Messages are written with flags, and reworded here for Python."""

import json
import re
import shlex
from itertools import groupby

# Each flag's parameter has the same word, and so has the one with test- before it.
_SWITCHES = "all-rows events explain folders-are-classes keep-silent skip-unusable transpose"
_WITH_VALUES = (
    "adapt audio-root by config cores decimal end-column format frame-rate grid hop id-column ignore-column join "
    "keep-column label-column method out path-column pattern per positive profile protocol regress reject "
    "sample-rate seed sensitivity speaker-column start-column test time-unit tolerance where window"
)
_WORDINGS = (
    {f"--{word}": f"{word.replace('-', '_')}=True" for word in _SWITCHES.split()}
    | {f"--{word}": f"{word.replace('-', '_')}=" for word in _WITH_VALUES.split()}
    | {"--map": "relabel=", "--folds": "n_folds=", "--set": "settings=", "--accuracy": 'metric="accuracy"'}
    # Messages write -m where they mean several.
    | {"-m": "methods="}
)
# What holds of a flag, and not of its parameter.
_PHRASES = {" (--plugin MODULE)": "", "each with --id-column": "as a list in --id-column"}

_PLACEHOLDERS = re.compile(
    r"NAME|COLUMN|DIR|FILE|MODEL|OTHER|LABEL|SHARE|SECONDS|HZ|UNIT|KIND|MARK|PATTERN|METHOD|N|P|[A-Z]{3,}=[A-Z][A-Z\d,]+"
)
# A plain word after a flag is its value only at the end of a clause, or if it is one of these.
_USUAL_VALUES = (
    "speaker|target|random|given|speaker-folds|leave-one-speaker-out|ms|samples|audacity|raven|textgrid"
)
_NO_VALUES = "too|instead|alone|only|again|either|here|there|first|does|is|applies|and|or"
_CLAUSE_END = r"(?:[,;:)]|(?<!\.)\.)(?:\s|$)|$"
_QUOTED = r"""(?:'[^'\n]*'|"(?:[^"\\\n]|\\.)*")+"""
_VALUE = (
    rf"{_QUOTED}|(?!--|(?:{_NO_VALUES})\b)(?:"
    rf"(?:{_USUAL_VALUES}|{_PLACEHOLDERS.pattern}|(?=\S*(?:[\d={{/*_]|\.\w))[^\s(]\S*?)(?=\s|{_CLAUSE_END})"
    rf"|[\w-]+(?= --|{_CLAUSE_END}))"
)
_NAME = r"(?:--[a-z]+(?:-[a-z]+)*|-m)(?![\w/=-]|\.\w)"
_FLAG = re.compile(rf"(?P<flag>{_NAME})(?: (?P<value>{_VALUE}))?")
# What only looks like a flag: in quotes, in a file's name, before a count, or in a list of values after a colon.
_USERS_TEXT = (
    rf"(?<![\w'\"]){_QUOTED}(?!\w)"
    r"|--(?!join|pattern|out|config|test|audio-root)[a-z-]+(?: [^\s=:,;]+){0,2}?(?<=\w)\.[a-z]\w{1,7}\b"
    r"|--[a-z-]+ \([\d,]+\)"
    r"|: (?:[^\s,]+, )*--[a-z-]+(?:, [^\s,]+)*\.(?!\S)"
)
_ONE = rf"{_NAME}(?: (?:{_VALUE}))?"
_FLAGS = re.compile(rf"{_USERS_TEXT}|(?<![^\s(`])(?P<run>{_ONE}(?: {_ONE})*)(?=(?P<colon>:)?)")


def python_wording(flag: str) -> str | None:
    """`label_column=` for `--label-column`, or None for a flag that Python has no parameter for."""
    if flag.startswith("--test-") and (shared := _WORDINGS.get(flag.replace("test-", "", 1))):
        return f"test_{shared}"
    return _WORDINGS.get(flag)


def flag_of(parameter: str) -> str:
    """`--test-map` for `test_relabel`."""
    return "--" + parameter.replace("relabel", "map").replace("_", "-")


def in_python(text: str) -> str:
    """`text` with a parameter for each flag. What it gives has none left, so a second pass changes nothing."""
    for phrase, other in _PHRASES.items():
        text = text.replace(phrase, other)
    return _FLAGS.sub(_reworded, text)


def _reworded(match: re.Match[str]) -> str:
    """Flags that follow one another are the arguments of one call."""
    pairs = [(each["flag"], each["value"]) for each in _FLAG.finditer(match["run"] or "")]
    if not pairs or not all(python_wording(flag) for flag, _ in pairs):
        return match[0]
    arguments = [
        _argument(python_wording(flag) or "", [value for _, value in own if value])
        for flag, own in groupby(pairs, lambda pair: pair[0])
    ]
    if arguments[1:]:
        return ", ".join(f"{each}..." if each.endswith("=") else each for each in arguments)
    return arguments[0].removesuffix("=") if match["colon"] else arguments[0]


def _argument(wording: str, values: list[str]) -> str:
    if not wording.endswith("="):  # A switch takes no value, so what follows it is the sentence.
        return " ".join([wording, *values])
    values = [value for value in values if not _PLACEHOLDERS.fullmatch(value)]
    if not values:
        return wording
    if wording.endswith(("relabel=", "settings=", "grid=")):
        pairs = (_unquoted(value).partition("=") for value in values)
        return f"{wording}{{{', '.join(f'{json.dumps(key)}: {_literal(value)}' for key, _, value in pairs)}}}"
    literals = ", ".join(map(_literal, values))
    return f"{wording}[{literals}]" if len(values) > 1 else wording + literals


def _unquoted(value: str) -> str:
    return "".join(shlex.split(value)) if re.fullmatch(_QUOTED, value) else value


def _literal(value: str) -> str:
    is_number = re.fullmatch(r"-?(0|[1-9]\d*)(\.\d+)?(e[+-]?\d+)?", value)
    return value if is_number else json.dumps(_unquoted(value), ensure_ascii=False)
