"""A method's steps as a chain of nodes. Methods that start alike share those nodes."""

import json
from typing import Any, Literal, TypeAlias

from seqkern.core.errors import SeqkernError
from seqkern.core.keys import code_key, has_code_key, key_of, named_file_states
from seqkern.core.protocols import Protocol
from seqkern.core.schema import Strict
from seqkern.methods.catalogue import DeclaredStep, GivenStep, Step

Stage: TypeAlias = Literal["features", "codebook", "quantise", "embed", "train"]

# Training data is cut into this many inner folds, of which a node may use fewer.
INNER_FOLDS = 3
# The code that makes records and folds from a corpus, and runs steps on them.
_BEHIND_EVERY_NODE = ["seqkern.corpus.corpus", "seqkern.corpus.splits", "seqkern.engine.engine"]


class Node(Strict):
    """One step, applied to the output of `parent`, or to the corpus if that is None.

    Attributes:
        key: A hash of everything that the result depends on, apart from the corpus.
        per_fold: Whether it runs on each fold, or once for all.
        stage: The workflow's rule for it. Only a node that has one can be stored.
        keyed: Whether the key is complete, so that a stored result can be trusted.
        n_inner: For a last step, on how many inner folds it is also scored, so that its scores can be calibrated.
    """

    key: str
    step: Step
    parent: "Node | None"
    per_fold: bool
    stage: Stage | None
    keyed: bool
    n_inner: int = 0

    @property
    def stored(self) -> bool:
        return self.keyed and self.stage is not None

    @property
    def lineage(self) -> list["Node"]:
        """The node's ancestors from the first on, and then itself."""
        return [*(self.parent.lineage if self.parent else []), self]

    @property
    def only_fits(self) -> bool:
        """Whether its result is a fitted codebook, which its children apply."""
        return self.stage == "codebook" and self.per_fold and bool(self.step.after_fit)

    @property
    def has_columns(self) -> bool:
        """Whether its output has a column for each sequence, of which a fold may see its training side's."""
        return not self.per_fold and self.step.learns == "columns"

    def with_inner_folds(self, n_inner: int) -> "Node":
        return self.model_copy(update={"key": key_of(self.key, n_inner), "n_inner": n_inner})

    def required(self, stored: Any) -> Any:
        """A result that an earlier job should have stored."""
        if stored is None:
            raise SeqkernError(
                f"A file with {self.key} in its name, under results/cache/{self.stage}/, is missing or damaged. "
                "Delete its folder, and run again."
            )
        return stored

    def part_name(self, corpus_key: str, part: int, n_parts: int) -> str:
        """What a fold's result is stored under, or that of a share of the sequences."""
        return f"{corpus_key}-{self.key}-" + (
            f"fold-{part}" if self.per_fold else f"part-{part}-of-{n_parts}"
        )


def last_node(steps: list[DeclaredStep], protocol: Protocol | None = None) -> Node:
    """The classifier's node, which leads back to the others. Without a `protocol`, none is for storing."""
    shared = _shared_count([each.step for each in steps])
    nodes: list[Node] = []

    def add(declared: DeclaredStep, step: Step, stage: Stage | None, per_fold: bool) -> None:
        parent = nodes[-1] if nodes else None
        keyed = protocol is not None and (not parent or parent.keyed) and _has_key(declared)
        identity = [parent and parent.key, stage, step.use, repr(sorted(step.params.items())), step.learns]
        if keyed and protocol:
            folds = (
                [protocol.model_dump(), named_file_states([protocol.folds_file or ""])] if per_fold else None
            )
            files = named_file_states([*declared.texts, *declared.source_files])
            key = key_of(identity, folds, files, [*map(code_key, [*declared.modules, *_BEHIND_EVERY_NODE])])
        else:
            key = key_of(identity, per_fold, id(getattr(step, "estimator", None)))
        nodes.append(Node(key=key, step=step, parent=parent, per_fold=per_fold, stage=stage, keyed=keyed))

    for index, declared in enumerate(steps):
        step, per_fold = declared.step, index >= shared
        if index == len(steps) - 1:
            add(declared, step, "train", per_fold)
        elif step.stage == "codebook" and step.after_fit and per_fold:
            fitting = {name: value for name, value in step.params.items() if name not in step.after_fit}
            add(declared, step.model_copy(update={"params": fitting}), "codebook", per_fold)
            add(declared, step, "quantise", per_fold)
        else:
            # Every fold reads the last shared output, and two jobs read a codebook's input.
            read_again = index == shared - 1 or steps[index + 1].step.stage == "codebook"
            add(declared, step, step.stage or ("embed" if read_again else None), per_fold)
    return nodes[-1]


def _shared_count(steps: list[Step]) -> int:
    """How many leading steps can run once for all folds."""
    for index, step in enumerate(steps[:-1]):
        if step.learns:
            return index + (step.learns == "columns")
    return len(steps) - 1


def _has_key(declared: DeclaredStep) -> bool:
    if isinstance(declared.step, GivenStep) or not all(map(has_code_key, declared.modules)):
        return False
    try:
        json.dumps(declared.step.params)
    except TypeError:
        return False
    return True
