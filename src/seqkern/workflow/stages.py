"""The jobs that list a corpus, and that compute a stage's nodes, such as features, codebooks or scores."""

import json
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from seqkern.core.keys import file_states
from seqkern.core.protocols import Protocol
from seqkern.corpus.corpus import Corpus, read_corpus, save_corpus
from seqkern.corpus.groups import with_cohorts
from seqkern.corpus.loader import load_corpus
from seqkern.corpus.splits import make_folds
from seqkern.engine.engine import Cache, Engine
from seqkern.engine.nodes import Node
from seqkern.io.files import write_text
from seqkern.io.store import Store
from seqkern.workflow.jobs import CONTENTS, RECORDINGS, Target


def prepare_corpus(spec: dict[str, Any], listing: Path) -> None:
    corpus = load_corpus(spec["data"], isolet=spec["isolet"])
    if corpus.name.lower() in ("manifest", "metadata", "labels"):  # which says nothing in a verdict
        corpus.title = f"{Path(spec['data']).parent.name}/{corpus.title}"
    corpus = with_cohorts(corpus, spec["cohorts"]) if spec["cohorts"] else corpus
    print(corpus.describe())
    # The next run compares these, and reads the corpus again if a recording was replaced.
    write_text(listing.with_suffix(".sources"), json.dumps(file_states(corpus.sources)))
    save_corpus(corpus, listing)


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
