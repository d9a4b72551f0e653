"""`evaluate` under a Snakemake profile: jobs compute the scores, and the caller then finds them in the store."""

import json
from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any

from seqkern.core import registry
from seqkern.core.errors import SeqkernError
from seqkern.core.keys import key_of
from seqkern.core.protocols import Protocol
from seqkern.engine.nodes import Node
from seqkern.io.files import write_text
from seqkern.workflow.jobs import Jobs, Target, write_specs
from seqkern.workflow.launcher import profile_options, run_snakemake

if TYPE_CHECKING:
    from seqkern.corpus.corpus import Corpus

# Above this size, a job asks for more memory.
_MANY_SEQUENCES = 5000


def run_comparison(
    corpus: "Corpus",
    nodes: Mapping[str, Node],
    protocol: Protocol,
    n_folds: int,
    work: Path,
    *,
    profile: str,
    cores: int | None,
) -> None:
    from seqkern.corpus.corpus import save_corpus

    options = profile_options([profile]) + (["--cores", str(cores)] if cores else [])
    for name, node in nodes.items():
        if not node.keyed:
            raise SeqkernError(f"{name}: a job can't be handed an object. Name it as module:factory.")
    # Named by its content, so that no job's result can be taken for that of other data.
    corpus_file = work / f"corpus.{key_of(corpus.key, corpus.table['path'].tolist())}.json"
    if not corpus_file.exists():
        save_corpus(corpus, corpus_file)
    config = {
        "corpus_file": corpus_file.name,
        "targets": [Target(node=_findable(node), protocol=protocol).model_dump() for node in nodes.values()],
        "n_jobs": n_folds,
        "working_folder": str(Path.cwd()),
        "resources": {
            "threads": 1,
            "memory_mb": 8000 if len(corpus) > _MANY_SEQUENCES else 2000,
            "minutes": 60,
        },
    }
    write_text(work / "comparison.json", json.dumps(config))
    run_snakemake("workflow/comparison.smk", options, work)


def comparison_jobs(config: Mapping[str, Any], in_charge: bool) -> Jobs:
    jobs = Jobs(config["n_jobs"], config["n_jobs"], config["working_folder"])
    jobs.add_stages((config["corpus_file"], Target(**target)) for target in config["targets"])
    if in_charge:
        write_specs(jobs, dry=False)
    return jobs


def _findable(node: Node) -> Node:
    """The node with the module of each class that is registered in this process, and would not be in a job's."""
    step = node.step
    use = step.use if step.use in registry.exports() else registry.locate(step.use) or step.use
    parent = node.parent and _findable(node.parent)
    return node.model_copy(update={"step": step.model_copy(update={"use": use}), "parent": parent})
