"""The papers' experiments, tables, figures and report as jobs. Nothing here imports NumPy."""

import json
import re
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from seqkern.core import registry
from seqkern.core.errors import blaming
from seqkern.core.keys import PACKAGE, code_key, has_code_key, key_of
from seqkern.engine.nodes import Node, last_node
from seqkern.io.files import write_text
from seqkern.io.folders import cache_folder, data_folder
from seqkern.methods.catalogue import DeclaredStep, module_of
from seqkern.papers import captions
from seqkern.papers.config import Config
from seqkern.papers.experiments import Experiment, as_published
from seqkern.workflow.jobs import CACHE, Jobs, Target
from seqkern.workflow.launcher import WORKFLOW

# The function that does each rule's work, besides the engine's stages.
_FUNCTIONS = {
    "corpus": "seqkern.workflow.stages:prepare_corpus",
    "evaluate": "seqkern.papers.studies:evaluate_study",
    "table": "seqkern.papers.tables:write_table",
    "sensitivity": "seqkern.papers.sensitivity:write_sensitivity",
    "claims": "seqkern.papers.claims:write_claims",
    "leaderboard": "seqkern.papers.leaderboard:write_leaderboard",
    "figures": "seqkern.papers.figures:draw_results",
    "rules": "seqkern.workflow.launcher:trace_rules",
    "illustrations": "seqkern.papers.illustrations:draw_illustrations",
    "report": "seqkern.papers.report_page:write_report",
}
_NOT_REPORTED = {
    "isolet",
    "letters",
    "emotions",
    "threads",
    "feature_jobs",
    "fold_jobs",
    "memory_mb",
    "minutes",
}


class Plan:
    """The jobs of one run. `keep` lets planning store what it found out, for the next time."""

    def __init__(self, config: Config, studies: dict[str, list[Experiment]], *, keep: bool) -> None:
        self.config, self.studies = config, studies
        self.folder = f"results/{config.run_name}"
        self.jobs = Jobs(config.feature_jobs, config.fold_jobs)
        self.caption_folder = f"{self.folder}/specs"
        experiments = [experiment for study in studies.values() for experiment in study]
        corpora = {
            asked: self._add_corpus(*asked)
            for asked in dict.fromkeys((e.corpus, e.leaks) for e in experiments)
        }
        self._listings = [listing for (_, leaks), listing in corpora.items() if not leaks]
        self._targets = {
            (each.name, each.column): (
                corpora[each.corpus, each.leaks],
                Target(node=node, protocol=each.protocol),
            )
            for each, node in zip(experiments, experiment_nodes(experiments, keep=keep), strict=True)
        }
        # Sweeps with the other readings, and the leaderboard, have jobs of their own, so that no plain table waits.
        batches: dict[str, list[Experiment]] = {"plain": [], "slow": [], "leaderboard": []}
        for name, study in studies.items():
            is_slow = {"sweeps", "readings"} & set(self._studies_behind(name))
            batches[name if name == "leaderboard" else "slow" if is_slow else "plain"] += study
        for batch in batches.values():
            self.jobs.add_stages(self._targets[each.name, each.column] for each in batch)
        for name, study in studies.items():
            self._add_evaluation(name, study)
        self._add_reporting()

    @property
    def captions(self) -> dict[str, str]:
        return {name: sweep.title for name, sweep in self.config.sweeps.items()} | captions.RESULTS

    def caption_file(self, figure: str) -> str:
        """Where Snakemake's own report finds a figure's caption."""
        return f"{self.caption_folder}/{figure}.rst"

    def stages_behind(self, *studies: str) -> list[str]:
        """Every stage folder that leads to the studies. Snakemake remakes a missing one only if a target names it."""
        behind = (self.studies[name] for study in studies for name in self._studies_behind(study))
        targets = (self._targets[each.name, each.column] for study in behind for each in study)
        nodes = {
            (corpus, node.key): node
            for corpus, target in targets
            for node in target.node.lineage
            if node.stored
        }
        return sorted(
            {folder for (corpus, _), node in nodes.items() for folder in self.jobs.folders(corpus, [node])}
        )

    def _add_corpus(self, corpus: str, leaks: bool) -> str:
        isolet = self.config.isolet and str(Path(self.config.isolet).expanduser().absolute())
        places = [str(data_folder()), str(cache_folder())]
        asked = {"data": corpus, "isolet": isolet if corpus == "isolet-eset" else None, "places": places}
        spec = _spec("corpus", asked | {"cohorts": "label" if leaks else None})
        stem = re.sub(r"[^A-Za-z0-9-]+", "_", Path(corpus).stem)
        name = f"{stem}-leaking.{key_of(spec)}" if leaks else f"{stem}.{key_of(spec)}"
        self.jobs.add("corpus", name, spec, {}, CACHE, f"{CACHE}/corpus/{name}.json")
        return f"{CACHE}/corpus/{name}.json"

    def _add_evaluation(self, name: str, study: list[Experiment]) -> None:
        pairs = [self._targets[each.name, each.column] for each in study]
        corpora = list(dict.fromkeys(corpus for corpus, _ in pairs))
        experiments = [
            {
                "experiment": each.name,
                "column": each.column,
                "corpus": corpora.index(corpus),
                "metric": each.metric,
                "against_the_rest": each.against_the_rest,
                **target.model_dump(),
            }
            for each, (corpus, target) in zip(study, pairs, strict=True)
        ]
        outcomes = sorted(
            {folder for corpus, target in pairs for folder in self.jobs.folders(corpus, [target.node])}
        )
        self._add("evaluate", name, {"experiments": experiments}, listings=corpora, outcomes=outcomes)

    def _add_reporting(self) -> None:
        corpora = {"as_published": as_published(self.config)}

        def part_of_config(*keys: str) -> dict[str, Any]:
            return {"config": self.config.model_dump(include=set(keys), exclude_defaults=True), **corpora}

        papers = [name for name in self.studies if name != "leaderboard"]
        for name, table in self.config.tables.items():
            scores = self._files("scores", self._studies_behind(name))
            self._add("table", name, {"name": name, "table": table.model_dump()}, scores=scores)
        results = {kind: self._files(kind, papers) for kind in ("scores", "predictions")}
        self._add("claims", "all", part_of_config("tables", "sweeps", "claims", "readings"), **results)
        self._add("figures", "all", part_of_config("tables", "sweeps"), **results)
        self._add_illustrations()
        tables = list(self.config.tables)
        if self.config.readings:
            spec = part_of_config("tables", "sweeps", "readings")
            self._add("table", "sensitivity", spec | _spec("sensitivity", {}), scores=results["scores"])
            tables.append("sensitivity")
        if "leaderboard" in self.studies:
            self._add(
                "leaderboard",
                "all",
                part_of_config("leaderboard"),
                scores=self._files("scores", ["leaderboard"]),
            )
            tables.append("leaderboard")
        templates = [path.read_text("utf-8") for path in sorted(PACKAGE.glob("report/templates/*"))]
        shown = self.captions | captions.ILLUSTRATIONS
        # The report is for sharing, so it leaves out where the user keeps any corpus.
        config = self.config.model_dump(exclude=_NOT_REPORTED, exclude_unset=True)
        self._add(
            "report",
            "all",
            {"config": config, "captions": shown, "templates": key_of(templates), **corpora},
            scores=self._files("scores", self.studies),
            tables=self._files("tables", tables),
            verdict_table=f"{self.folder}/tables/claims.csv",
            figures=[f"{self.folder}/figures/{name}.png" for name in shown],
            listings=self._listings,
        )

    def _add_illustrations(self) -> None:
        rules = [path.read_text("utf-8") for path in sorted(WORKFLOW.glob("workflow/rules/*"))]
        self._add("rules", "all", {"rules": key_of(rules)})
        corpus, symbols = self._targets[captions.SYMBOLS]
        onsets = self._targets[captions.ONSET][1]
        # The stored node that each classifier reads.
        nodes = [[node for node in target.node.lineage if node.stored][-2] for target in (symbols, onsets)]
        spec = self.jobs.node_spec(Target(node=node, protocol=symbols.protocol) for node in nodes)
        graph = f"{self.folder}/figures/rules.dot"
        self._add(
            "illustrations", "all", spec, corpus=corpus, sources=self.jobs.folders(corpus, nodes), graph=graph
        )

    def _studies_behind(self, name: str) -> list[str]:
        table = self.config.tables.get(name)
        return [name, "sweeps"] if table and any(row.best_of for row in table.rows.values()) else [name]

    def _files(self, kind: str, names: Iterable[str]) -> list[str]:
        return [f"{self.folder}/{kind}/{name}.csv" for name in names]

    def _add(self, rule: str, name: str, spec: dict[str, Any], **inputs: Any) -> None:
        # The inputs' names hold their keys, so with them in the spec, going back to older inputs is a change too.
        self.jobs.add(rule, name, _spec(rule, spec) | {"inputs": inputs}, inputs, self.folder)


def _spec(rule: str, values: dict[str, Any]) -> dict[str, Any]:
    return {"function": _FUNCTIONS[rule], "code": code_key(_FUNCTIONS[rule].partition(":")[0]), **values}


def experiment_nodes(experiments: list[Experiment], *, keep: bool) -> list[Node]:
    """Each experiment's last node. A parameter that a step would refuse is refused here, before any job starts.

    Asking the estimators for their declarations imports NumPy, which takes longer than the rest of planning. So
    their answers are kept until a method, or the code behind it, changes.
    """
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
