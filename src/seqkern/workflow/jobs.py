"""Nodes to Snakemake's jobs. Each is one process that reads a spec: a JSON file of all that it depends on.

A process costs seconds, so one job computes all the nodes of one corpus, stage and module. Its output is a folder
with a file for each node and fold, which the next stage's jobs read. Nothing here imports NumPy.
"""

import atexit
import json
import shutil
import tempfile
import time
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

from seqkern.core.keys import file_states, key_of
from seqkern.core.protocols import Protocol
from seqkern.core.schema import Strict
from seqkern.engine.nodes import Node
from seqkern.io.files import write_text
from seqkern.methods.catalogue import Step, module_of

CACHE = "results/cache"
RECORDINGS = f"{CACHE}/recordings"
# Lists a stage folder's files, so that a missing one is noticed.
CONTENTS = "contents.json"
_STAGE_JOB = "seqkern.workflow.stages:run_stage"

# In a spec, it makes the job run again although nothing else about it has changed.
_RENEWED = "renewed"


class Target(Strict):
    """A node, with the protocol that makes its folds if it has any."""

    node: Node
    protocol: Protocol | None


@dataclass
class Job:
    """`inputs` are the files and folders that the job reads, under the names that its rule gives them."""

    spec_file: str
    spec: dict[str, Any]
    inputs: dict[str, Any]
    output: str = ""


class Jobs:
    """All jobs of one run, by rule and name."""

    def __init__(self, feature_jobs: int, fold_jobs: int, working_folder: str | None = None) -> None:
        self.feature_jobs, self.fold_jobs = feature_jobs, fold_jobs
        self.by_rule: dict[str, dict[str, Job]] = defaultdict(dict)
        self._place = {"working_folder": working_folder} if working_folder else {}
        self._folders: dict[tuple[str, str], list[str]] = {}

    def __iter__(self) -> Iterator[Job]:
        return (job for jobs in self.by_rule.values() for job in jobs.values())

    def inputs(self, rule: str, name: str) -> dict[str, Any]:
        job = self.by_rule[rule][name]
        return {"spec": job.spec_file, **job.inputs}

    def uses_gpu(self, rule: str, name: str) -> bool:
        return any(target["node"]["step"]["uses_gpu"] for target in self.by_rule[rule][name].spec["targets"])

    def outputs(self, rule: str) -> list[str]:
        """What a cached rule makes for this run."""
        return [job.output for job in self.by_rule[rule].values()]

    def add(
        self,
        rule: str,
        name: str,
        spec: dict[str, Any],
        inputs: dict[str, Any],
        folder: str,
        output: str = "",
    ) -> None:
        self.by_rule[rule][name] = Job(f"{folder}/specs/{rule}.{name}.json", spec, inputs, output)

    def add_stages(self, classifiers: Iterable[tuple[str, Target]]) -> None:
        """Jobs for the stored nodes that lead to each classifier on its corpus file, unless they have one."""
        families: dict[tuple[int, str, str, str, bool], dict[str, Target]] = defaultdict(dict)
        for corpus, target in classifiers:
            for depth, node in enumerate(node for node in target.node.lineage if node.stored):
                if (corpus, node.key) not in self._folders:
                    family = families[depth, corpus, str(node.stage), _family(node), node.per_fold]
                    family[node.key] = Target(node=node, protocol=target.protocol if node.per_fold else None)
        for (_, corpus, stage, modules, per_fold), targets in sorted(families.items()):
            parents = [parent for target in targets.values() for parent in _read_by(target.node)]
            inputs = {"corpus": corpus, "sources": self.folders(corpus, parents)}
            n_shards = self.fold_jobs if per_fold else self.feature_jobs
            folders = []
            for shard in range(n_shards):
                spec = {"function": _STAGE_JOB, "stage": stage, "shard": [shard, n_shards]}
                spec |= self.node_spec(targets.values()) | self._place
                name = f"{Path(corpus).name.partition('.')[0]}.{modules}.{key_of(spec, inputs)}"
                folders.append(f"{CACHE}/{stage}/{name}")
                self.add(stage, name, spec, inputs, CACHE, folders[-1])
            self._folders |= {(corpus, key): folders for key in targets}

    def node_spec(self, targets: Iterable[Target]) -> dict[str, Any]:
        return {"targets": [target.model_dump() for target in targets], "parts": self.feature_jobs}

    def folders(self, corpus: str, nodes: Iterable[Node]) -> list[str]:
        """Where the results of these nodes will be."""
        return sorted({folder for node in nodes for folder in self._folders[corpus, node.key]})


def _read_by(node: Node) -> list[Node]:
    """The stored nodes whose results go into this one: its nearest, and the frames for symbols or inner folds."""
    stored = [each for each in node.lineage[:-1] if each.stored]
    shared = [each for each in stored if not each.per_fold][-1:] if node.n_inner else []
    return [*shared, *stored[-2 if node.stage == "quantise" else -1 :]]


def _family(node: Node) -> str:
    """The modules of a node's step, which name its job."""
    searched: Any = node.step.params["steps"] if node.step.use == "Search" else []
    modules = [module_of(step) for step in [node.step, *(Step(**last) for last in searched[-1:])]]
    return "-".join(module.removeprefix("seqkern.").replace(".", "-") for module in modules)


def write_specs(jobs: Jobs, *, dry: bool) -> None:
    """Write each spec that changed, or whose job's output is stale. A dry run writes them to a scratch folder."""
    for job in jobs:
        stale = _is_stale(job)
        if stale or not holds_spec(job):
            job.spec_file = str(scratch_folder() / job.spec_file) if dry else job.spec_file
            write_text(
                Path(job.spec_file), json.dumps(job.spec | ({_RENEWED: time.time_ns()} if stale else {}))
            )


def holds_spec(job: Job) -> bool:
    """Whether the job's spec on disk is the one that it has now."""
    written = _read(Path(job.spec_file)) or {}
    written.pop(_RENEWED, None)
    return json.dumps(written) == json.dumps(job.spec)


@cache
def scratch_folder() -> Path:
    folder = tempfile.mkdtemp(prefix="seqkern-")
    atexit.register(shutil.rmtree, folder, ignore_errors=True)
    return Path(folder)


def _is_stale(job: Job) -> bool:
    """Whether a stage's folder has lost a file, or a corpus's recordings have changed since it was listed."""
    output = Path(job.output)
    if not job.output or not output.exists():
        return False
    if output.is_dir():
        listed = _read(output / CONTENTS)
        return listed is None or not set(listed) <= {file.name for file in output.iterdir()}
    seen = _read(output.with_suffix(".sources"))
    return seen is None or seen != file_states(seen)


def _read(path: Path) -> Any:
    return json.loads(path.read_bytes()) if path.exists() else None
