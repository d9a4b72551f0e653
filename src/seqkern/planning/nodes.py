"""A method's steps, cut where the workflow stores a result. Methods that start alike share those nodes."""

from pathlib import Path
from typing import Literal

from seqkern.methods.catalogue import SEARCH, Step, Strict
from seqkern.planning.keys import code_key, file_states, key_of
from seqkern.protocol import Protocol

Stage = Literal["features", "codebook", "quantise", "embed", "train"]


class Node(Strict):
    """Steps that run together, after `parent`: once for all folds, or on each fold of `protocol`."""

    key: str
    stage: Stage
    parent: str | None
    steps: list[Step]
    protocol: Protocol | None


def cut_into_nodes(steps: list[Step], protocol: Protocol) -> list[Node]:
    """The nodes of one method under one protocol, first to last."""
    nodes: list[Node] = []

    def add(stage: Stage, members: list[Step], shared: bool) -> None:
        parent = nodes[-1].key if nodes else None
        folds = None if shared else protocol
        key = key_of(
            parent,
            stage == "quantise",
            [_identity(step) for step in members],
            folds and [folds.model_dump(), _state_of(folds.folds_file)],
            code_key("seqkern.stages.runner"),
        )
        nodes.append(Node(key=key, stage=stage, parent=parent, steps=members, protocol=folds))

    waiting: list[Step] = []
    shared = True
    for index, step in enumerate(steps):
        last = index == len(steps) - 1
        if shared and (last or step.learns is True):
            if waiting:
                add("embed", waiting, shared)
            waiting, shared = [], False
        waiting.append(step)
        if last:
            add("train", waiting, shared)
        elif step.stage == "codebook":
            fitting = {name: value for name, value in step.params.items() if name not in step.after_fit}
            add("codebook", [*waiting[:-1], step.model_copy(update={"params": fitting})], shared=False)
            add("quantise", [step], shared=False)
            shared = False
        elif step.stage or step.learns == "columns":
            add(step.stage or "embed", waiting, shared)
            shared = shared and not step.learns
        else:
            continue
        waiting = []
    return nodes


def _identity(step: Step) -> list[object]:
    searched = [Step(**inner) for inner in step.params["steps"]] if step.use == SEARCH else []  # type: ignore[union-attr, arg-type]
    files = [_state_of(value) for value in step.params.values() if isinstance(value, str)]
    code = code_key(step.use.partition(":")[0])
    return [step.use, step.params, step.learns, code, files, [_identity(inner) for inner in searched]]


def _state_of(name: str | None) -> object:
    """A setting may name a file, or a folder such as an encoder's, whose content then counts."""
    if not name or "/" not in name:
        return None
    return file_states([name, *sorted(map(str, Path(name).glob("*")))])
