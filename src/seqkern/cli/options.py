"""Options that several commands share, each turned into the Python functions' arguments."""

import inspect
from collections.abc import Callable, Iterable
from functools import wraps
from pathlib import Path
from typing import Annotated, Any, Literal, get_args

from typer import Argument, Option

from seqkern.core.errors import SeqkernError
from seqkern.corpus.options import TEST_PREFIX

Command = Callable[..., None]
Texts = list[str] | None

_DATA_HELP = "A folder, a manifest, a long table, or emodb, an4-eset, fsdd, isolet-eset, demo-letters or demo-emotions."
Data = Annotated[str, Argument(metavar="DATA", help=_DATA_HELP)]
SeveralData = Annotated[
    list[str], Argument(metavar="DATA...", help=f"{_DATA_HELP} Several are put together.")
]
Seed = Annotated[int, Option(min=0, metavar="N", help="Seeds the folds and every step that learns.")]
AllRows = Annotated[bool, Option("--all-rows", help="Use every row, whatever its split.")]


def _method_options(
    method: Annotated[
        Texts,
        Option(
            "--method",
            "-m",
            metavar="METHOD",
            help="A name from `seqkern methods`, or module:factory. NAME=METHOD names a variant.",
        ),
    ] = None,
    settings: Annotated[
        Texts,
        Option(
            "--set",
            metavar="[NAME:]KEY=VALUE",
            help="Change a setting, in every method that has it or in one.",
        ),
    ] = None,
    grid: Annotated[
        Texts, Option(metavar="[NAME:]KEY=V1,V2", help="Search these values inside the training data.")
    ] = None,
    config: Annotated[
        Path | None, Option(metavar="FILE", help="A YAML file with your own `methods`.")
    ] = None,
    accuracy: Annotated[
        bool, Option("--accuracy", help="Tune and rank by accuracy, without weighting the classes equally.")
    ] = False,
) -> dict[str, Any]:
    from seqkern.methods.catalogue import with_exponents
    from seqkern.methods.selection import parse_yaml

    def parsed(texts: Texts, option: str, form: str) -> dict[str, Any]:
        pairs = (split_pair(text, option) for text in texts or [])
        return {
            key: with_exponents(parse_yaml(form.format(value), f"{option} {key}")) for key, value in pairs
        }

    return {
        "methods": method,
        "settings": parsed(settings, "--set", "{}"),
        "grid": parsed(grid, "--grid", "[{}]"),
        "config": config,
        "metric": "accuracy" if accuracy else None,
    }


def _column(what: str) -> Any:
    return Option(metavar="NAME", help=what)


def _data_options(
    pattern: Annotated[
        str | None,
        Option(metavar="PATTERN", help="Fields in each relative path, as in '{label}_{speaker}_*.wav'."),
    ] = None,
    label_column: Annotated[str | None, _column("The column that holds the classes.")] = None,
    speaker_column: Annotated[str | None, _column("The column that holds the speakers.")] = None,
    path_column: Annotated[str | None, _column("The column that names the files.")] = None,
    start_column: Annotated[str | None, _column("The column that holds the segments' starts.")] = None,
    end_column: Annotated[str | None, _column("The column that holds the segments' ends.")] = None,
    time_unit: Annotated[
        Literal["s", "ms", "us", "min", "samples"] | None,
        Option(metavar="UNIT", help="For times whose header names none: s, ms, us, min or samples."),
    ] = None,
    id_column: Annotated[Texts, _column("A column that tells a long table's sequences apart.")] = None,
    ignore_column: Annotated[Texts, _column("Go without this column of a manifest, or of frames.")] = None,
    keep_column: Annotated[
        Texts, _column("Use this column of frames, although it looks like no feature.")
    ] = None,
    join: Annotated[
        Texts, Option(metavar="FILE", help="A second table of facts, by speaker or by file.")
    ] = None,
    audio_root: Annotated[
        str | None, Option(metavar="DIR", help="The folder that a manifest's paths start from.")
    ] = None,
    relabel: Annotated[Texts, Option("--map", metavar="OLD=NEW", help="Rename or merge labels.")] = None,
    where: Annotated[
        Texts, Option(metavar="COLUMN=V1,V2", help="Keep these rows only; != drops them.")
    ] = None,
    decimal: Annotated[
        Literal[".", ","] | None, Option(metavar="MARK", help="The decimal mark in tables of frames: . or ,")
    ] = None,
    transpose: Annotated[
        bool, Option("--transpose", help="The .npy files are (n_features, n_frames).")
    ] = False,
    keep_silent: Annotated[
        bool, Option("--keep-silent", help="Silence is a class, and not a fault.")
    ] = False,
    skip_unusable: Annotated[
        bool, Option("--skip-unusable", help="Go on without files that can't be used.")
    ] = False,
    folders_are_classes: Annotated[
        bool,
        Option(
            "--folders-are-classes", help="Take folders for classes, even if they are named like speakers."
        ),
    ] = False,
) -> dict[str, Any]:
    """The options that were given. An empty value counts, since for --test it turns DATA's option off."""
    given = {name: value for name, value in locals().items() if value not in (None, False)}
    given |= {
        name: [text for text in value if text] for name, value in given.items() if isinstance(value, list)
    }
    if "relabel" in given:
        given["relabel"] = dict(split_pair(pair, "--map") for pair in given["relabel"])
    return given


def _test_options(**values: Any) -> dict[str, Any]:
    given = _data_options(**{name.removeprefix(TEST_PREFIX): value for name, value in values.items()})
    return {TEST_PREFIX + name: value for name, value in given.items()}


def _for_the_test(parameter: inspect.Parameter) -> inspect.Parameter:
    """`--pattern` as `--test-pattern`. The help of `--test` speaks for them all."""
    flag = "map" if parameter.name == "relabel" else parameter.name.replace("_", "-")
    option = Option(f"--test-{flag}", hidden=True)
    annotation = Annotated[get_args(parameter.annotation)[0], option]  # type: ignore[valid-type]
    return parameter.replace(name=TEST_PREFIX + parameter.name, annotation=annotation)


def split_pair(text: str, option: str) -> tuple[str, str]:
    left, _, right = text.rpartition("=")
    if not left or not right:
        raise SeqkernError(f"{option} takes two things with = between them, and got {text!r}.")
    return left, right


def _option_group(
    name: str, build: Callable[..., Any], offered: Iterable[inspect.Parameter] = ()
) -> Callable[[Command], Command]:
    """A decorator that offers `build`'s parameters, or others, as options, and passes its result as `name`."""
    added = [p.replace(kind=p.KEYWORD_ONLY) for p in offered or inspect.signature(build).parameters.values()]

    def decorate(command: Command) -> Command:
        @wraps(command)
        def with_group(**values: Any) -> None:
            built = build(**{parameter.name: values.pop(parameter.name) for parameter in added})
            command(**values, **{name: built})

        parameters = [p for p in inspect.signature(command).parameters.values() if p.name != name] + added
        with_group.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
        with_group.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters}
        return with_group

    return decorate


READING_OPTIONS = list(inspect.signature(_data_options).parameters)
reads_data = _option_group("reading", _data_options)
reads_test_data = _option_group(
    "test_reading", _test_options, map(_for_the_test, inspect.signature(_data_options).parameters.values())
)
takes_methods = _option_group("choice", _method_options)
