"""The job that computes one stage's nodes: features, codebooks, symbols, embeddings or classifiers' scores."""

import json
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from seqkern.core.protocols import Protocol
from seqkern.corpus.corpus import Corpus, read_corpus
from seqkern.corpus.splits import make_folds
from seqkern.engine.engine import Cache, Engine
from seqkern.engine.nodes import Node
from seqkern.io.files import write_text
from seqkern.io.store import Store
from seqkern.workflow.jobs import CONTENTS, RECORDINGS, Target


def run_stage(spec: dict[str, Any], corpus: Path, out: Path, inputs: Sequence[Path] = ()) -> None:
    """Fill the folder `out` with this shard's results, from those in the folders `inputs`."""
    data, (shard, n_shards) = read_corpus(corpus), spec["shard"]
    # What an earlier job of this stage computed, for another run or another config, is taken over.
    nodes = Store(out, [*(folder for folder in out.parent.glob("*") if folder != out), *inputs])
    cache = Cache(
        data.key, nodes, Store(out.parents[1] / Path(RECORDINGS).name), spec["parts"], spec["stage"]
    )
    for protocol, targets in targets_by_protocol(spec).items():
        engine = job_engine(data, protocol, cache)
        for node in targets if protocol is None else []:
            for part in range(shard, engine.part_count(node), n_shards):
                if not engine.is_done(node, part):
                    engine.shared_part(node, part)
        for node, fold, output in engine.run(targets, shard, n_shards) if protocol else []:
            print(
                f"{node.step.name} {node.key}, fold {fold + 1}: {output.seconds[spec['stage']]:.2f} s",
                flush=True,
            )
    write_text(out / CONTENTS, json.dumps(sorted(file.name for file in out.glob("*.zip"))))


def job_engine(corpus: Corpus, protocol: Protocol | None, cache: Cache) -> Engine:
    folds, seed = (make_folds(corpus.table, protocol), protocol.seed) if protocol else ([], None)
    return Engine.of(corpus, folds, seed, cache)


def targets_by_protocol(spec: dict[str, Any]) -> dict[Protocol | None, list[Node]]:
    targets = defaultdict(list)
    for target in map(Target.model_validate, spec["targets"]):
        targets[target.protocol].append(target.node)
    return targets
