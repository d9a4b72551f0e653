"""Options that several commands share, each turned into the Python functions' arguments."""

import inspect
from collections.abc import Callable, Iterable, Iterator
from functools import wraps
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

from seqkern.core.errors import SeqkernError
from seqkern.core.flags import flag_of
from seqkern.corpus.options import OFFERS, TEST_PREFIX, DataOptions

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
        pairs = _pairs(texts or [], option).items()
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


def _reading_parameters(prefix: str = "") -> Iterator[inspect.Parameter]:
    """A parameter for each reading option. Those with a `prefix` are hidden: the help of --test speaks for them."""
    for name, offer in OFFERS.items():
        field = DataOptions.model_fields[name]
        kind: Any = Texts if isinstance(field.default, list | dict) else field.annotation
        option = Option(flag_of(prefix + name), metavar=offer.metavar, help=offer.help, hidden=bool(prefix))
        yield inspect.Parameter(
            prefix + name,
            inspect.Parameter.KEYWORD_ONLY,
            default=False if kind is bool else None,
            annotation=Annotated[kind, option],
        )


def _given(**values: Any) -> dict[str, Any]:
    """The reading options that were given. An empty value counts, since for --test it turns DATA's option off."""
    given = {}
    for name, value in values.items():
        if isinstance(value, list):
            texts = [text for text in value if text]
            given[name] = _pairs(texts, flag_of(name)) if name.endswith("relabel") else texts
        elif value not in (None, False):
            given[name] = value
    return given


def _pairs(texts: list[str], option: str) -> dict[str, str]:
    pairs: dict[str, str] = {}
    for text in texts:
        left, _, right = text.rpartition("=")
        if not left or not right:
            raise SeqkernError(f"{option} takes two things with = between them, and got {text!r}.")
        if pairs.setdefault(left, right) != right:
            raise SeqkernError(f"{option} gives {left} two values, {pairs[left]} and {right}. Keep one.")
    return pairs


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


reads_data = _option_group("reading", _given, _reading_parameters())
reads_test_data = _option_group("test_reading", _given, _reading_parameters(TEST_PREFIX))
takes_methods = _option_group("choice", _method_options)
