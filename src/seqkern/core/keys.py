"""Keys that change when code, libraries or settings do.

Snakemake doesn't rerun a rule when a module that it imports changes, so a key hashes a module together with
everything of the project, or of the user's own, that it imports.
"""

import ast
import hashlib
import json
import os
import sys
from collections.abc import Iterable
from functools import cache
from importlib import metadata
from importlib.machinery import PathFinder
from pathlib import Path
from typing import Any

from seqkern.core.errors import SeqkernError

PACKAGE = Path(__file__).parents[1]
_DISTRIBUTIONS = {"sklearn": "scikit-learn", "yaml": "pyyaml"}


def key_of(*parts: Any) -> str:
    return hashlib.sha256(json.dumps(parts, sort_keys=True).encode()).hexdigest()[:16]


def has_code_key(module: str) -> bool:
    """Whether a change to the module would be noticed. One typed into a notebook has no source to watch."""
    return _source_file(module) is not None or bool(_version(module.partition(".")[0]))


def forget_sources() -> None:
    """Look at the user's modules afresh: the working folder, or a module in it, may have changed."""
    code_key.cache_clear()
    narrow_key.cache_clear()
    _source_file.cache_clear()


@cache
def code_key(module: str) -> str:
    """A hash of `module`, the source that it imports, and the versions of the libraries that they use."""
    if not has_code_key(module):
        raise SeqkernError(f"There is no module {module!r} in this folder or on Python's path.")
    seen: dict[str, str | None] = {}
    waiting = [module]
    while waiting:
        name = waiting.pop()
        if name in seen:
            continue
        if path := _source_file(name):
            seen[name], imported = _read(path.read_bytes(), path, name)
            waiting += imported
        elif not _source_file(library := name.partition(".")[0]):
            seen[library] = _version(library)
    return key_of(seen)


@cache
def narrow_key(modules: tuple[str, ...], libraries: tuple[str, ...]) -> str:
    """A hash of just these modules' source, without what they import, and of these libraries' versions."""
    files = {module: _source_file(module) for module in modules}
    if missing := [module for module, file in files.items() if file is None]:
        raise SeqkernError(f"There is no module {missing[0]!r} in this folder or on Python's path.")
    sources = [hashlib.sha256(file.read_bytes()).hexdigest() for file in files.values() if file]
    return key_of(sources, {library: _version(library) for library in libraries})


def file_states(paths: Iterable[str]) -> dict[str, list[int] | None]:
    """Size and times of each path. The time of the last change can't be set back, as the other can."""
    states: dict[str, list[int] | None] = {}
    for path in paths:
        try:
            status = Path(path).stat()
            states[path] = [status.st_size, status.st_mtime_ns, status.st_ctime_ns]
        except (OSError, ValueError):
            states[path] = None
    return states


def named_file_states(texts: Iterable[str]) -> dict[str, list[int] | None]:
    """Any setting may name a file or a folder, such as an encoder's, whose content then counts."""
    found = [text for text, state in file_states(filter(None, texts)).items() if state]
    return file_states([*found, *(str(file) for text in found for file in Path(text).rglob("*"))])


def texts_in(value: Any) -> list[str]:
    """Every string in a setting, however deep."""
    if isinstance(value, dict | list | tuple):
        items = value.values() if isinstance(value, dict) else value
        return [text for item in items for text in texts_in(item)]
    return [os.fspath(value)] if isinstance(value, str | os.PathLike) else []


@cache
def _source_file(module: str) -> Path | None:
    """Where a module of the project or of the user is, found without importing it. None for a library."""
    top, *inner = module.split(".")
    if top == "__main__":
        return None
    if top == "seqkern":
        stems = [PACKAGE.joinpath(*inner)]
    elif top not in sys.stdlib_module_names and (
        spec := PathFinder.find_spec(top, [str(Path.cwd()), *sys.path])
    ):
        roots = spec.submodule_search_locations or [str(Path(spec.origin or top).with_suffix(""))]
        stems = [Path(root, *inner) for root in roots if not (_is_installed(Path(root)) and _version(top))]
    else:
        return None
    files = (file for stem in stems for file in (stem / "__init__.py", stem.with_suffix(".py")))
    return next((file for file in files if file.is_file()), None)


def _is_installed(path: Path) -> bool:
    return not {"site-packages", "dist-packages"}.isdisjoint(path.parts)


@cache
def _read(source: bytes, path: Path, module: str) -> tuple[str, list[str]]:
    """The file's hash, and the modules that it may import."""
    package = module if path.name == "__init__.py" else module.rpartition(".")[0]
    try:
        statements: list[ast.AST] = [ast.parse(source, path)]
    except SyntaxError as error:
        raise SeqkernError(f"{path}, line {error.lineno}: {error.msg}.") from None
    imported = []
    while statements:
        node = statements.pop()
        if isinstance(node, ast.Import):
            imported += [alias.name for alias in node.names]
        elif isinstance(node, ast.ImportFrom):
            parents = [package.rsplit(".", node.level - 1)[0]] if node.level else []
            base = ".".join(filter(None, [*parents, node.module]))
            imported += [base, *(f"{base}.{alias.name}" for alias in node.names)]
        statements += [child for child in ast.iter_child_nodes(node) if not isinstance(child, ast.expr)]
    if "seqkern" in imported and not module.startswith("seqkern"):
        # The package's top resolves its names lazily, so a user's module may be using any part of it.
        source += b"".join(
            file.read_bytes() for file in sorted(PACKAGE.rglob("*")) if file.suffix in (".py", ".yaml")
        )
    return hashlib.sha256(source).hexdigest(), imported


@cache
def _version(library: str) -> str | None:
    if library in sys.stdlib_module_names:
        return ""
    try:
        return metadata.version(_DISTRIBUTIONS.get(library, library))
    except (metadata.PackageNotFoundError, ValueError):
        # A library may be installed under another name, as PIL is. Finding out is slow, so it comes last.
        installed = PathFinder.find_spec(library) and _distributions().get(library)
        return " ".join(map(metadata.version, installed)) if installed else None


_distributions = cache(metadata.packages_distributions)
