"""--method, --set, --grid and --config to methods."""

import sys
from pathlib import Path
from typing import Any

import yaml

from seqkern.cli.options import MethodChoice, split_pair
from seqkern.config import validate
from seqkern.errors import SeqkernError
from seqkern.methods.catalogue import Method, Strict, built_in, find_method, unknown


class MethodsFile(Strict):
    methods: dict[str, Method]


def choose_methods(choice: MethodChoice, default: list[str]) -> dict[str, Method]:
    """The methods by name, as plain steps that have been checked."""
    from seqkern.methods.building import check_method

    sys.path.insert(0, str(Path.cwd()))  # For module:factory.
    own = _read_methods(choice.config) if choice.config else {}
    methods = {}
    for text in choice.method or list(own) or default:
        name, _, base = text.rpartition("=")
        methods[name or base] = find_method(base, own)
    for option, texts in [("--set", choice.settings), ("--grid", choice.grid)]:
        for text in texts or []:
            methods |= _apply(option, text, methods)
    for name, method in methods.items():
        try:
            methods[name] = _with_absolute_paths(_for_accuracy(method) if choice.accuracy else method)
            check_method(methods[name])
        except SeqkernError as error:
            raise SeqkernError(f"{name}: {error}") from None
    return methods


def describe_methods(name: str | None) -> str:
    if name is None:
        width = max(map(len, built_in()))
        return "\n".join(f"{key:{width}}  {method.summary}" for key, method in sorted(built_in().items()))
    from seqkern.methods.building import build_pipeline

    method = find_method(name)
    lines = [method.summary]
    for step, (_, estimator) in zip(method.steps, build_pipeline(method.steps).steps, strict=True):
        lines.append(f"\n{step.name} ({step.use})")
        lines += [
            f"  {step.name}.{key} = {value!r}" for key, value in estimator.get_params(deep=False).items()
        ]
    return "\n".join(lines)


def _read_methods(path: Path) -> dict[str, Method]:
    return validate(MethodsFile, _parse(path.read_bytes(), str(path)), str(path)).methods


def _parse(text: str | bytes, source: str) -> Any:
    try:
        return yaml.safe_load(text)
    except yaml.YAMLError as error:
        raise SeqkernError(f"{source} can't be read as YAML: {error}") from None


def _apply(option: str, text: str, methods: dict[str, Method]) -> dict[str, Method]:
    """The methods that one --set or --grid changes."""
    from seqkern.methods.building import address

    target, value = split_pair(text, option)
    name, _, key = target.rpartition(":")
    if name and name not in methods:
        raise SeqkernError(f"{option} {text}: {unknown('method', name, methods)}")
    changed, problems = {}, []
    for each in [name] if name else methods:
        method = methods[each]
        try:
            if option == "--set":
                changed[each] = method.changed(address(method, {key: _parse(value, text)}))
            else:
                changed[each] = method.searching(address(method, {key: _parse(f"[{value}]", text)}))
        except SeqkernError as error:
            problems.append(str(error))
    if not changed:
        raise SeqkernError(f"{option} {text}: {problems[0]}")
    # Validated afresh, which also turns 1e-3 into a number.
    return {
        each: validate(Method, method.model_dump(), f"{option} {text}") for each, method in changed.items()
    }


def _for_accuracy(method: Method) -> Method:
    from seqkern.methods.building import parameter_names

    last = method.steps[-1]
    wanted = {"class_weight": None, "metric": "accuracy"}
    settings: Any = {
        key: value for key, value in wanted.items() if key in parameter_names(last) and key not in last.params
    }
    tuned = method.changed({last.name: settings if last.use.startswith("seqkern.") else {}})
    return tuned.model_copy(update={"search": {"metric": "accuracy"} | method.search})


def _with_absolute_paths(method: Method) -> Method:
    """Jobs, and a saved model, are used from other folders than this one."""
    return method.changed(
        {
            step.name: {
                key: str(Path(value).absolute())
                for key, value in step.params.items()
                if isinstance(value, str) and "/" in value and Path(value).exists()
            }
            for step in method.steps
        }
    )
