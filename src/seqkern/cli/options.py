"""Options that several commands share, each turned into the Python functions' arguments."""

import inspect
from collections.abc import Callable
from functools import wraps
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

from seqkern.core.errors import SeqkernError

Command = Callable[..., None]
Texts = list[str] | None

Data = Annotated[
    str,
    Argument(
        metavar="DATA",
        help="A folder, a manifest, or emodb, an4-eset, fsdd, isolet-eset, demo-letters or demo-emotions.",
    ),
]
Seed = Annotated[int, Option(min=0, help="Seeds the folds and every step that learns.")]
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
    config: Annotated[Path | None, Option(help="A YAML file with your own `methods`.")] = None,
    accuracy: Annotated[
        bool, Option("--accuracy", help="Tune and rank by accuracy, without weighting the classes equally.")
    ] = False,
) -> dict[str, Any]:
    from seqkern.methods.catalogue import with_exponents
    from seqkern.methods.choosing import parse_yaml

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
        "metric": "accuracy" if accuracy else "uar",
    }


def _data_options(
    pattern: Annotated[
        str | None, Option(help="Fields in each relative path, as in '{label}_{speaker}_*.wav'.")
    ] = None,
    label_column: Annotated[str | None, Option(help="The column that holds the classes.")] = None,
    speaker_column: Annotated[str | None, Option(help="The column that holds the speakers.")] = None,
    audio_root: Annotated[str | None, Option(help="The folder that a manifest's paths start from.")] = None,
    relabel: Annotated[Texts, Option("--map", metavar="OLD=NEW", help="Rename or merge labels.")] = None,
    where: Annotated[
        Texts, Option(metavar="COLUMN=V1,V2", help="Keep these rows only; != drops them.")
    ] = None,
    skip_unusable: Annotated[
        bool, Option("--skip-unusable", help="Go on without files that can't be used.")
    ] = False,
    folders_are_classes: Annotated[
        bool, Option("--folders-are-classes", help="Even if they are named like speakers.")
    ] = False,
) -> dict[str, Any]:
    return {
        "pattern": pattern,
        "label_column": label_column,
        "speaker_column": speaker_column,
        "audio_root": audio_root,
        "relabel": dict(split_pair(pair, "--map") for pair in relabel or []),
        "where": where or [],
        "skip_unusable": skip_unusable,
        "folders_are_classes": folders_are_classes,
    }


def split_pair(text: str, option: str) -> tuple[str, str]:
    left, _, right = text.rpartition("=")
    if not left or not right:
        raise SeqkernError(f"{option} takes two things with = between them, and got {text!r}.")
    return left, right


def _option_group(name: str, build: Callable[..., Any]) -> Callable[[Command], Command]:
    """A decorator that offers `build`'s parameters as options, and passes its result as the argument `name`."""
    added = [p.replace(kind=p.KEYWORD_ONLY) for p in inspect.signature(build).parameters.values()]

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


reads_data = _option_group("reading", _data_options)
takes_methods = _option_group("choice", _method_options)
