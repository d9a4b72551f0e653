"""Each experiment's steps as their estimators declare them.

Asking the estimators imports NumPy, which takes longer than the rest of planning. So their answers are kept
until a method, or the code behind it, changes.
"""

import json
from pathlib import Path

from seqkern.core import registry
from seqkern.core.errors import blaming
from seqkern.core.keys import code_key, has_code_key, key_of
from seqkern.engine.nodes import Node, last_node
from seqkern.io.files import write_text
from seqkern.methods.catalogue import DeclaredStep, module_of
from seqkern.papers.experiments import Experiment
from seqkern.workflow.jobs import CACHE


def experiment_nodes(experiments: list[Experiment], *, keep: bool) -> list[Node]:
    """Each experiment's last node. A parameter that a step would refuse is refused here, before any job starts."""
    registry.search_working_folder()
    methods = [experiment.method for experiment in experiments]
    modules = {module_of(step) for method in methods for step in method.steps} | {"seqkern.methods.selection"}
    code = {module: has_code_key(module) and code_key(module) for module in modules}
    asked = [(each.method.model_dump(), each.metric) for each in experiments]
    kept = Path(CACHE, "declared", f"{key_of(asked, code)}.json")
    if kept.exists():
        chains = [[DeclaredStep(**step) for step in chain] for chain in json.loads(kept.read_bytes())]
    else:
        chains = [_declared(experiment) for experiment in experiments]
        # Which files a step reads, such as a hub model's newest weights, must be asked every time.
        if keep and not any(step.source_files for chain in chains for step in chain):
            write_text(kept, json.dumps([[step.model_dump() for step in chain] for chain in chains]))
    return [last_node(chain, each.protocol) for chain, each in zip(chains, experiments, strict=True)]


def _declared(experiment: Experiment) -> list[DeclaredStep]:
    from seqkern.methods.selection import for_accuracy
    from seqkern.methods.steps import declared_chain

    with blaming(experiment.name):
        method = for_accuracy(experiment.method) if experiment.metric == "accuracy" else experiment.method
        return declared_chain(method, for_keys=True)
