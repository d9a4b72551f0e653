"""Run one job's share of a family of nodes: features, codebooks, quantising, embedding or training."""

from pathlib import Path
from typing import Any

from seqkern.files import write_text
from seqkern.stages.runner import Runner


def run(spec: dict[str, Any], outputs: list[Path]) -> None:
    runner = Runner(spec)
    nodes = [runner.nodes[key] for key in spec["targets"]]
    # Fold by fold, so that nodes share their input; fewest iterations first, so that one EM run serves all.
    nodes.sort(key=lambda node: (str(node.protocol), node.steps[-1].params.get("max_iter") or 0))
    tasks = [(node, part) for node in nodes for part in range(runner.part_count(node))]
    tasks.sort(key=lambda task: (str(task[0].protocol), task[1]))
    for node, part in tasks:
        if part % spec["shards"] == spec["shard"] and not runner.file(node, part).exists():
            record = runner.result(node, part)
            print(
                f"{node.steps[-1].name} {node.key} part {part}: {record['seconds'][node.stage]:.2f} s",
                flush=True,
            )
    write_text(outputs[0], runner.digest)
