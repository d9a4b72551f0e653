"""Experiments to jobs. Each job is one process that reads a spec: a JSON file that says all that it depends on."""

from collections import defaultdict
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from seqkern.config import Config
from seqkern.corpora.folders import data_folder
from seqkern.files import cache_folder
from seqkern.methods.catalogue import SEARCH
from seqkern.planning import figures
from seqkern.planning.experiments import Experiment
from seqkern.planning.keys import PACKAGE, code_key, key_of
from seqkern.planning.nodes import Node, cut_into_nodes

CACHE = "results/cache"

# The module that does each rule's work.
STAGE_MODULES = {
    "corpus": "seqkern.stages.corpus",
    **dict.fromkeys(["features", "codebook", "quantise", "embed", "train"], "seqkern.stages.steps"),
    "evaluate": "seqkern.stages.evaluate",
    "table": "seqkern.stages.table",
    "claims": "seqkern.stages.claims",
    "figures": "seqkern.stages.figures",
    "illustrations": "seqkern.stages.illustrations",
    "report": "seqkern.stages.report",
    "leaderboard": "seqkern.stages.leaderboard",
}


@dataclass
class Job:
    spec_file: str
    spec: dict[str, Any]
    inputs: list[str] = field(default_factory=list)


class Plan:
    """All jobs of one run, by rule and name."""

    def __init__(self, config: Config, studies: dict[str, list[Experiment]]) -> None:
        self.config = config
        self.studies = studies
        self.folder = f"results/{config.run_name}"
        self.jobs: dict[str, dict[str, Job]] = {rule: {} for rule in STAGE_MODULES}
        self._corpus_files: dict[str, str] = {}
        self._nodes: dict[str, Node] = {}
        self._markers: dict[tuple[str, str], list[str]] = {}
        self._chains = {
            (experiment.name, experiment.column): (
                self._corpus_file(experiment.corpus),
                cut_into_nodes(experiment.method.chain(), experiment.protocol),
            )
            for study in studies.values()
            for experiment in study
        }
        # Sweeps and the leaderboard have jobs of their own, so that a plain table waits for neither.
        batches: list[list[Experiment]] = [[], [], []]
        for name, study in studies.items():
            batches[2 if name == "leaderboard" else 1 if "sweeps" in self._studies_behind(name) else 0] += (
                study
            )
        for batch in batches:
            self._add_step_jobs(batch)
        for name, study in studies.items():
            self._add_evaluation(name, study)
        if not config.comparison:
            self._add_reporting()

    def inputs(self, rule: str, name: str) -> dict[str, Any]:
        job = self.jobs[rule][name]
        return {"spec": job.spec_file, "files": job.inputs}

    def outputs(self, rule: str) -> list[str]:
        """What a cached rule makes for this run."""
        if rule == "corpus":
            return list(self._corpus_files.values())
        return [_marker(rule, name) for name in self.jobs[rule]]

    @property
    def captions(self) -> dict[str, str]:
        return {name: sweep.title for name, sweep in self.config.sweeps.items()} | figures.RESULTS

    def caption_file(self, figure: str) -> str:
        """Where Snakemake's own report finds a figure's caption."""
        return f"{self.folder}/specs/{figure}.rst"

    def _corpus_file(self, corpus: str) -> str:
        if self.config.comparison:
            return self._corpus_files.setdefault(corpus, corpus)
        if corpus not in self._corpus_files:
            isolet = self.config.isolet and str(Path(self.config.isolet).expanduser().absolute())
            places = [str(data_folder()), str(cache_folder())]
            spec = {"data": corpus, "isolet": isolet if "isolet" in corpus else None, "places": places}
            name = f"{Path(corpus).stem}.{key_of(spec, code_key(STAGE_MODULES['corpus']))}"
            self._add("corpus", name, spec, [f"{CACHE}/corpus/{name}.changed"], cached=True)
            self._corpus_files[corpus] = f"{CACHE}/corpus/{name}.json"
        return self._corpus_files[corpus]

    def _add_step_jobs(self, experiments: list[Experiment]) -> None:
        """One job for a corpus's nodes of one depth, stage and module, since a process costs seconds."""
        families: dict[tuple[int, str, str, str, bool], dict[str, Node]] = defaultdict(dict)
        for experiment in experiments:
            corpus, chain = self._chains[experiment.name, experiment.column]
            for depth, node in enumerate(chain):
                self._nodes[node.key] = node
                if (corpus, node.key) not in self._markers:
                    families[depth, corpus, node.stage, _family(node), node.protocol is None][node.key] = node
        for (_, corpus, stage, family, shared), nodes in sorted(families.items()):
            parents = [self._markers[corpus, node.parent] for node in nodes.values() if node.parent]
            inputs = [corpus, *sorted({marker for markers in parents for marker in markers})]
            shards = self.config.feature_jobs if shared else self.config.fold_jobs
            markers = []
            for shard in range(shards):
                spec = {**self._node_spec(corpus, list(nodes)), "shard": shard, "shards": shards}
                name = f"{Path(corpus).name.partition('.')[0]}.{family}.{key_of(spec, inputs)}"
                self._add(stage, name, spec, inputs, cached=True)
                markers.append(_marker(stage, name))
            self._markers |= {(corpus, key): markers for key in nodes}

    def _node_spec(self, corpus: str, targets: list[str]) -> dict[str, Any]:
        """What a runner needs to reach `targets`."""
        nodes = {}
        for target in targets:
            key: str | None = target
            while key:
                nodes[key] = self._nodes[key].model_dump()
                key = self._nodes[key].parent
        return {"corpus": corpus, "targets": targets, "nodes": nodes, "parts": self.config.feature_jobs}

    def _add_evaluation(self, name: str, study: list[Experiment]) -> None:
        by_corpus: dict[str, list[tuple[Experiment, str]]] = defaultdict(list)
        for experiment in study:
            corpus, chain = self._chains[experiment.name, experiment.column]
            by_corpus[corpus].append((experiment, chain[-1].key))
        corpora: list[dict[str, Any]] = [
            self._node_spec(corpus, [key for _, key in members])
            | {"experiments": [[experiment.name, experiment.column] for experiment, _ in members]}
            for corpus, members in by_corpus.items()
        ]
        markers = {
            m for spec in corpora for key in spec["targets"] for m in self._markers[spec["corpus"], key]
        }
        self._add("evaluate", name, {"corpora": corpora}, [*by_corpus, *sorted(markers)])

    def _add_reporting(self) -> None:
        def add(rule: str, name: str, spec: dict[str, Any], studies: list[str]) -> None:
            self._add(rule, name, spec | {"studies": studies}, self._results(studies))

        def part_of_config(*keys: str) -> dict[str, Any]:
            return {"config": self.config.model_dump(include=set(keys), exclude_defaults=True)}

        papers = [name for name in self.studies if name != "leaderboard"]
        for name, table in self.config.tables.items():
            add("table", name, {"name": name, "table": table.model_dump()}, self._studies_behind(name))
        add("claims", "all", part_of_config("tables", "sweeps", "claims"), papers)
        add("figures", "all", part_of_config("tables", "sweeps"), papers)
        self._add_illustrations()
        shown = [f"{self.folder}/tables/{name}.csv" for name in [*self.config.tables, "claims"]]
        shown += [f"{self.folder}/figures/{name}.png" for name in self.captions | figures.ILLUSTRATIONS]
        if "leaderboard" in self.studies:
            add("leaderboard", "all", part_of_config("leaderboard"), ["leaderboard"])
            shown.append(f"{self.folder}/tables/leaderboard.csv")
        corpora = list(self._corpus_files.values())
        # The report is for sharing, so it leaves out where the user keeps ISOLET.
        config = self.config.model_dump(exclude=_NOT_REPORTED, exclude_unset=True)
        spec = {"config": config, "captions": self.captions | figures.ILLUSTRATIONS, "corpora": corpora}
        self._add("report", "all", spec | {"studies": list(self.studies)}, [*shown, *corpora])

    def _add_illustrations(self) -> None:
        corpus, symbols = self._chains[figures.SYMBOLS]
        targets = [symbols[-2].key, self._chains[figures.ONSET][1][-2].key]
        spec = self._node_spec(corpus, targets)
        markers = [marker for key in targets for marker in self._markers[corpus, key]]
        self._add("illustrations", "all", spec, [corpus, *markers])

    def _studies_behind(self, name: str) -> list[str]:
        table = self.config.tables.get(name)
        return [name, "sweeps"] if table and any(row.best_of for row in table.rows.values()) else [name]

    def _results(self, studies: list[str]) -> list[str]:
        return [
            f"{self.folder}/{kind}/{study}.csv" for study in studies for kind in ("scores", "predictions")
        ]

    def _add(
        self, rule: str, name: str, spec: dict[str, Any], inputs: list[str], cached: bool = False
    ) -> None:
        module = STAGE_MODULES[rule]
        spec = {"module": module, **spec}
        if not cached:
            spec |= {"folder": self.folder, "code": code_key(module)}
        if rule == "report":
            spec["templates"] = key_of(
                [path.read_text("utf-8") for path in sorted(PACKAGE.glob("report/templates/*"))]
            )
        folder = CACHE if cached else self.folder
        self.jobs[rule][name] = Job(f"{folder}/specs/{rule}.{name}.json", spec, inputs)


_NOT_REPORTED = {"isolet", "threads", "feature_jobs", "fold_jobs", "memory_mb", "minutes"}


def _marker(stage: str, name: str) -> str:
    return f"{CACHE}/{stage}/{name}.done"


def _family(node: Node) -> str:
    """The modules of a node's steps, which name its job."""
    step: Any = node.steps[-1]
    uses = [step.use, step.params["steps"][-1]["use"]] if step.use == SEARCH else [step.use]
    return "-".join(use.partition(":")[0].removeprefix("seqkern.").replace(".", "-") for use in uses)
