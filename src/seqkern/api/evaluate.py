"""Comparing methods in the same folds."""

import logging
from collections.abc import Mapping, Sequence
from contextlib import nullcontext
from pathlib import Path
from typing import Any

from threadpoolctl import threadpool_limits

from seqkern.core.errors import SeqkernError
from seqkern.core.keys import forget_sources
from seqkern.core.messages import command_line, doing, log, say_notes
from seqkern.core.parameters import seed_of
from seqkern.core.protocols import Metric, Protocol, ProtocolKind
from seqkern.corpus.corpus import Corpus
from seqkern.corpus.groups import check_pools_whole, checked_columns, pools_of, with_fold_groups
from seqkern.corpus.in_memory import COLUMN_OPTIONS, describe
from seqkern.corpus.options import TEST_PREFIX, DataOptions, honouring
from seqkern.corpus.splits import caveats, choose_protocol, make_folds
from seqkern.corpus.unions import across, check_alike
from seqkern.engine.engine import Cache, Engine
from seqkern.engine.nodes import Node, last_node
from seqkern.io.folders import WORK_FOLDER, publishing
from seqkern.io.store import Store
from seqkern.methods.catalogue import Method, settings_of
from seqkern.metrics.confounds import check_confounds, confound_notes
from seqkern.report.results import comparison_for
from seqkern.tasks.choice import task_for
from seqkern.tasks.explanations import explain as add_explanations
from seqkern.tasks.task import Data, Options, Run, Task
from seqkern.workflow.comparison import run_comparison
from seqkern.workflow.jobs import CACHE, RECORDINGS


def evaluate(
    X: Any,
    y: Any = None,
    groups: Any = None,
    *,
    methods: str | Sequence[Any] | Mapping[str, Any] | None = None,
    settings: Mapping[str, Any] | None = None,
    grid: Mapping[str, Sequence[Any]] | None = None,
    config: str | Path | None = None,
    metric: Metric | None = None,
    protocol: ProtocolKind | None = None,
    n_folds: int | None = None,
    test: Any = None,
    by: str | Sequence[str] = (),
    adapt: str | None = None,
    regress: bool | str | Sequence[str] | None = None,
    per: str | None = None,
    positive: str | None = None,
    sensitivity: float | None = None,
    explain: bool = False,
    events: bool = False,
    tolerance: float | None = None,
    frame_rate: float | None = None,
    sample_rate: int | None = None,
    seed: int = 0,
    cores: int | None = None,
    profile: str | None = None,
    out: str | Path | None = None,
    **reading: Any,
) -> Any:
    """Compare methods in the same folds, with intervals and paired tests.

    Parameters
    ----------
    X : str, path, Corpus or list of sequences
        A folder, a manifest or a known corpus's name, as the commands take, or a list of several; a long table
        as a DataFrame; or sequences, as for `make_corpus`.
    y : array of shape (n_sequences,), optional
        The labels of sequences. A folder, manifest or corpus brings its own.
    groups : array of shape (n_sequences,), optional
        Their speakers. None, NaN and "" mean that one is unknown.
    methods : list or dict, optional
        Methods' names, or a dict from names of your own to methods' names or unfitted estimators. The default is
        "auto", two cheap baselines and "chance". With `events`, it is "auto" and "chance", and a method labels
        the events that were found.
    settings : dict, optional
        Values to change, under ``"[METHOD:][step.]name"``. Without a method, each goes to all that take it.
    grid : dict, optional
        Lists of values under the same keys, which are searched inside each training fold.
    config : str or path, optional
        A YAML file with `methods` of your own.
    metric : {"uar", "accuracy"}, optional
        For classes, what methods are tuned and ranked by. The default, UAR, is the mean of the classes' recalls.
    protocol : {"speaker-folds", "leave-one-speaker-out", "random", "given"}, optional
        How the folds are made. The default keeps each known speaker on one side.
    n_folds : int, optional
        The number of folds for "speaker-folds" and "random". By default it is 5.
    test : str, path, Corpus or tuple, optional
        Train on `X` and test on this, with the classes that both have. Sequences come as a tuple
        ``(X, y)`` or ``(X, y, groups)``.
    by : str or list of str, optional
        Columns of the corpus, such as "speaker", for each of whose values the scores are given as well.
    adapt : str, optional
        A column, usually "speaker". Each test sequence is then classified with the help of the other, unlabelled
        sequences that have its value. Labels that are a property of the speaker are refused.
    regress : str, list of str or True, optional
        Predict numbers: the columns of these names, or with True, `y`, which may have a column for each target.
        Methods are then ranked by CCC, and the default is "auto", "mean-svm" and "chance", which gives the mean.
    per : str, optional
        A column, usually "speaker". The sequences that share a value get one decision, and count once.
    positive : str, optional
        Of two classes, the one whose recall is the sensitivity. By default it is the rarer.
    sensitivity : float, optional
        Decide by a threshold that gives at least this share of `positive`, as chosen on each fold's training side.
    explain : bool, default=False
        Find which features the best method relies on, and its learning curve. That fits it several more times.
    events : bool, default=False
        `X` is long recordings with timed labels: a folder with label files, or a manifest with segments.
        Methods are then ranked by F1.
    tolerance : float, optional
        With `events`, how many seconds an onset may lie off. By default it is a quarter of the median event.
    frame_rate : float, optional
        With `events` in series of frames, how many make a second. By default, times count frames.
    sample_rate : int, optional
        The rate of audio that is given as plain arrays, in Hz.
    seed : int, default=0
        Seeds the folds and every step that learns.
    cores : int, optional
        The most threads to use. By default, as many as BLAS may.
    profile : str, optional
        A Snakemake profile's name or folder, or "slurm", to run the work as jobs. It needs `out`.
    out : str or path, optional
        A folder for the tables and the report. It keeps a cache, so a second run computes only what changed.
    **reading
        How to read a folder or manifest, as in `load_corpus`. They hold for `test` too, unless it has its own
        under the same word with ``test_`` in front, such as `test_pattern`.

    Returns
    -------
    Evaluation or EventEvaluation

    Examples
    --------
    >>> result = seqkern.evaluate(X, y, speakers, methods=["vq", "chance"])
    >>> result.summary[["method", "uar"]]
       method    uar
    0      vq  100.0
    1  chance   50.0
    """
    task = task_for(
        Options(
            events=events,
            regress=regress,
            metric=metric,
            grid=grid,
            adapt=adapt,
            per=per,
            positive=positive,
            sensitivity=sensitivity,
            explain=explain,
            tolerance=tolerance,
            frame_rate=frame_rate,
        )
    )
    if test is not None and (protocol not in (None, "given") or n_folds is not None):
        raise SeqkernError(
            f"--test gives the split, so {f'--protocol {protocol}' if n_folds is None else '--folds'} can't apply."
        )
    if profile and out is None:
        raise SeqkernError("Jobs under a profile need a folder to work in. Name one with --out.")
    with honouring(reading):
        corpus, notes = _read(task, Data(X, y, groups, sample_rate, reading), test)
    chosen = task.methods(methods, task.default_methods, settings, config)
    corpus = task.for_training(corpus)
    grouped, by = task.grouped(corpus), checked_columns(corpus, by, per)
    rule = choose_protocol(grouped.table, "given" if test is not None else protocol, n_folds, seed_of(seed))
    fitted, on_pools = with_fold_groups(corpus, grouped, per)
    folds = make_folds(fitted.table, rule)
    if per:
        check_pools_whole(pools_of(corpus, per), folds, per)
    confounds = check_confounds(grouped, folds, task.confound_questions(corpus))
    notes = [
        *confound_notes(confounds),
        *notes,
        *caveats(grouped.table, rule, folds, grouped.unit),
        *on_pools,
        *task.advice(corpus),
    ]
    conditions = [adapt and f"adapted by {adapt}", per and f"one decision a {per}"]
    title = ", ".join([rule.title(len(folds), grouped.unit), *filter(None, conditions)])
    log.info("Protocol: %s", title)
    say_notes(notes, logging.INFO)

    record = {
        "command": command_line.get(),
        "seed": rule.seed,
        "methods": {name: settings_of(method) for name, method in chosen.items()},
    }
    work = None if out is None else Path(out, WORK_FOLDER)
    nodes, companions = _nodes(task, chosen, rule if work else None)
    with nullcontext() if out is None else publishing(Path(out)) as drafts, threadpool_limits(cores):
        if profile and work:
            every = nodes | {f"{name}'s doubt": node for name, node in companions.items()}
            run_comparison(fitted, every, rule, len(folds), work, profile=profile, cores=cores)
        runs = _runs(
            Engine.of(fitted, folds, rule.seed, _cache(fitted, work) if work else None), nodes, companions
        )
        answers = {name: task.held_out_answers(corpus, run) for name, run in runs.items()}
        result = comparison_for(task)(task, corpus, answers, title, by, notes, folds, runs, confounds, record)
        if explain:
            log.info("Explaining %s", result.best)
            best = nodes[result.best].with_inner_folds(0)
            add_explanations(Engine.of(corpus, folds, rule.seed), best, runs[result.best].outcomes, rule.seed)
        if drafts:
            with doing("Writing the report"):
                result._write(drafts, Path(out or ""))
    return result


def _read(task: Task, data: Data, test: Any) -> tuple[Corpus, list[str]]:
    """The data, with any `test` as its test split. That is read as the data is, but for its own options."""
    reading = {key: value for key, value in data.reading.items() if not key.startswith(TEST_PREFIX)}
    own = {key.removeprefix(TEST_PREFIX): data.reading[key] for key in data.reading.keys() - reading.keys()}
    if own and test is None:
        raise SeqkernError("Options that start with test say how to read --test, which is not given.")
    describe(corpus := task.read(data._replace(reading=reading), DataOptions()))
    if test is None:
        return corpus, []
    if isinstance(test, tuple):
        shared = {key: reading[key] for key in reading.keys() & COLUMN_OPTIONS}
        given = Data(*test)._replace(sample_rate=data.sample_rate, reading=shared | own)
    else:
        given = Data(test, reading=own if isinstance(test, Corpus) else reading | own)
    try:
        with honouring({TEST_PREFIX + key: value for key, value in own.items()}, apart=True):
            other = task.read(
                given, DataOptions(numbers=list(corpus.targets), trained_columns=corpus.columns)
            )
    except SeqkernError as error:
        if not any(given.reading[key] for key in given.reading.keys() - own.keys()):
            raise
        raise SeqkernError(
            f"{error}\n--test is read with DATA's options. Give it its own as --test-pattern, --test-label-column "
            "and so on. An empty one, such as --test-pattern '', turns DATA's off."
        ) from None
    describe(other)
    check_alike(corpus, other)
    corpus, other, left_out = task.comparable(corpus, other)
    whole, notes = across(corpus, other)
    return whole, left_out + notes


def _nodes(
    task: Task, methods: dict[str, Method], rule: Protocol | None
) -> tuple[dict[str, Node], dict[str, Node]]:
    """Each method's last node, and those of the companions that there are. With a `rule`, they can be stored."""
    forget_sources()
    chains = {name: task.chain(method, for_keys=rule is not None) for name, method in methods.items()}
    nodes = {name: last_node(chain, rule).with_inner_folds(task.n_inner) for name, chain in chains.items()}
    return nodes, {
        name: last_node(own, rule) for name, chain in chains.items() if (own := task.companion(chain))
    }


def _cache(corpus: Corpus, work: Path) -> Cache:
    # Jobs under a profile leave their scores in folders of their own.
    stored = Store(work / CACHE / "nodes", (work / CACHE / "train").glob("*"))
    return Cache(corpus.key, stored, Store(work / RECORDINGS))


def _runs(engine: Engine, nodes: dict[str, Node], companions: dict[str, Node]) -> dict[str, Run]:
    every = [*nodes.values(), *companions.values()]
    # A node that methods share goes by the first of them.
    names = {node.key: name for own in (companions, nodes) for name, node in reversed(own.items())}
    with doing() as say:
        outcomes = engine.outcomes(
            every,
            lambda node, fold: say(f"{names[node.key]}, fold {fold + 1} of {len(engine.folds)}"),
        )
    of_companions = dict(zip(companions, outcomes[len(nodes) :], strict=True))
    return {name: Run(own, of_companions.get(name)) for name, own in zip(nodes, outcomes, strict=False)}
