"""The config's tables, sweeps and boards, spelled out as experiments."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from fnmatch import filter as matching
from pathlib import Path
from typing import Any

from seqkern.core.errors import SeqkernError, blaming
from seqkern.core.messages import unknown
from seqkern.core.protocols import Metric, Protocol
from seqkern.core.schema import validate
from seqkern.io.folders import data_folder
from seqkern.methods.catalogue import Method, find_method, module_of
from seqkern.papers.config import Column, Config, Setup, Study, Sweep, Table

HMM_CLASSIFIERS = "seqkern.classifiers.hmm"
_PAPERS_CORPORA = {"letters": "isolet-eset", "emotions": "emodb"}
# On a user's corpus, this many speakers or fewer are left out one at a time.
_MOST_FOLDS = 10


@dataclass(frozen=True)
class Experiment:
    """One method on one corpus under one protocol. `name` and `column` together identify it.

    Attributes:
        metric: What its classifier is tuned for.
        against_the_rest: Whether each class against the rest is scored too.
        leaks: Whether its steps are shown the test labels.
    """

    name: str
    column: str
    corpus: str
    protocol: Protocol
    method: Method
    metric: Metric = "uar"
    against_the_rest: bool = False
    leaks: bool = False


def paper_studies(config: Config) -> dict[str, list[Experiment]]:
    """The experiments of each table, those of all sweeps as one study, and those of all other readings as one."""
    studies = {name: list(_table(config, name, table)) for name, table in config.tables.items()}
    if config.sweeps:
        studies["sweeps"] = [e for name, sweep in config.sweeps.items() for e in _sweep(config, name, sweep)]
    main = {e.name: e for study in studies.values() for e in study if e.column == config.main_column(e.name)}
    _check_references(config, [experiment.name for study in studies.values() for experiment in study])
    if config.readings:
        studies["readings"] = [e for name in config.readings for e in _reread(config, name, main)]
    return studies


def leaderboard(config: Config) -> list[Experiment]:
    experiments = []
    for name, board in config.leaderboard.items():
        with blaming(f"leaderboard.{name}"):
            protocol = _protocol(config, board.protocol)
            for method in board.methods:
                setup = _method(config, Setup(method=method))
                experiments.append(Experiment(method, name, board.corpus, protocol, setup))
    return experiments


def corpus_name(config: Config, role: str) -> str:
    """A known corpus's name, or the path of the user's own."""
    if own := config.own_corpus(role):
        path = Path(own).expanduser()
        return str(path.absolute()) if path.exists() else own
    if config.corpora == "demo":
        return f"demo-{role}"
    return "an4-eset" if role == "letters" and not config.isolet else _PAPERS_CORPORA[role]


def as_published(config: Config) -> list[str]:
    """Which of letters and emotions are on the corpus that the papers used."""
    return [role for role, name in _PAPERS_CORPORA.items() if corpus_name(config, role) == name]


def _reread(config: Config, name: str, main: dict[str, Experiment]) -> Iterator[Experiment]:
    reading = config.readings[name]
    with blaming(f"readings.{name}"):
        if any(name in study.columns for study in (config.tables | config.sweeps).values()):
            raise SeqkernError("A column has this name too. Choose another.")
        for pattern, variant in reading.changes.items():
            for each in (main[match] for match in matching(main, pattern)):
                method = each.method.changed(variant.params)
                for step, use in variant.use.items():
                    old = _look_up("step", step, {old.name: old for old in method.steps})
                    method = method.replaced(old.model_copy(update={"use": use}))
                role = config.study_of(each.name).corpus
                protocol = _protocol_on(config, role, reading.protocol) if reading.protocol else each.protocol
                yield replace(each, column=name, method=method, protocol=protocol, leaks=reading.leaks)


def _table(config: Config, name: str, table: Table) -> Iterator[Experiment]:
    for row_name, row in table.rows.items():
        with blaming(f"tables.{name}.rows.{row_name}"):
            if len(row.cells) != len(table.headings):
                raise SeqkernError(f"It needs one cell for each of {table.headings}.")
            for column in row.columns or table.columns:
                yield _experiment(config, table, f"{name}/{row_name}", column, row)


def _sweep(config: Config, name: str, sweep: Sweep) -> Iterator[Experiment]:
    step, _, parameter = sweep.x.parameter.partition(".")
    values: list[Any] = (sweep.x.demo_values if config.corpora == "demo" else None) or sweep.x.values
    for series_name, series in sweep.series.items():
        with blaming(f"sweeps.{name}.series.{series_name}"):
            for value in values:
                if series.up_to is not None and value > series.up_to:
                    continue
                change = {step: {parameter: value}}
                point = f"{name}/{series_name}/{'all' if value is None else value}"
                for column in sweep.columns:
                    yield _experiment(config, sweep, point, column, series, change)


def _experiment(
    config: Config, study: Study, name: str, column_name: str, setup: Setup, swept: Any = None
) -> Experiment:
    column: Column = _look_up("column", column_name, study.columns)
    protocol = _protocol_on(config, study.corpus, column.protocol)
    swept = dict(swept or {})
    protocol = validate(Protocol, protocol.model_dump() | swept.pop("protocol", {}), "The protocol")
    method = _method(config, setup, paper=column.settings == "paper").changed(swept)
    corpus = corpus_name(config, study.corpus)
    return Experiment(name, column_name, corpus, protocol, method, study.metric, study.against_the_rest)


def _protocol_on(config: Config, role: str, name: str) -> Protocol:
    # ISOLET has a conventional split, where AN4 is too small for anything but folds.
    protocol = _protocol(config, "given" if corpus_name(config, role) == "isolet-eset" else name)
    if not config.own_corpus(role) or role in as_published(config):
        return protocol
    if protocol.kind == "leave-one-speaker-out":
        protocol = protocol.model_copy(update={"kind": "speaker-folds", "n_folds": _MOST_FOLDS})
    return protocol.model_copy(update={"or_random": protocol.kind == "speaker-folds"})


def _method(config: Config, setup: Setup, paper: bool = True) -> Method:
    method = find_method(setup.method, config.methods)
    for block in setup.paper if paper else []:
        method = method.changed(_look_up("block of paper_settings", block, config.paper_settings))
    method = method.changed(setup.params)
    hmms = [
        step.name
        for step in method.steps
        if module_of(step) == HMM_CLASSIFIERS and "engine" not in step.params
    ]
    return method.changed({name: {"engine": config.engine} for name in hmms})


def _protocol(config: Config, name: str) -> Protocol:
    protocol: Protocol = _look_up("protocol", name, config.protocols)
    values: dict[str, Any] = {"seed": config.seed, "repeats": config.repeats if protocol.test_share else 1}
    values |= protocol.model_dump(exclude_unset=True)
    if protocol.folds_file:
        places = [Path(folder, protocol.folds_file).absolute() for folder in (".", data_folder()) if folder]
        found = next((path for path in places if path.is_file()), None)
        if found is None:
            raise SeqkernError(f"{protocol.folds_file} is neither in this folder nor in $SEQKERN_DATA.")
        values["folds_file"] = str(found)
    return Protocol(**values)


def _check_references(config: Config, names: list[str]) -> None:
    patterns = {
        f"claims.{paper}.{name}": [claim.subject, *claim.beats, *claim.equals]
        for paper, claims in config.claims.items()
        for name, claim in claims.items()
    }
    patterns |= {f"readings.{name}": list(reading.changes) for name, reading in config.readings.items()}
    for table_name, table in config.tables.items():
        patterns |= {f"tables.{table_name}.rows.{name}": row.best_of for name, row in table.rows.items()}
    for where, wanted in patterns.items():
        for pattern in wanted:
            if not matching(names, pattern):
                raise SeqkernError(f"{where}: no experiment matches {pattern!r}.")


def _look_up(kind: str, name: str, known: dict[str, Any]) -> Any:
    if name not in known:
        raise SeqkernError(unknown(kind, name, known))
    return known[name]
