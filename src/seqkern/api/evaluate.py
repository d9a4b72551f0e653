"""Comparing methods in the same folds."""

import logging
from collections.abc import Mapping, Sequence
from contextlib import nullcontext
from pathlib import Path
from typing import Any

from threadpoolctl import threadpool_limits

from seqkern.core.errors import SeqkernError
from seqkern.core.folds import Fold
from seqkern.core.keys import forget_sources
from seqkern.core.messages import command_line, doing, log, say_notes
from seqkern.core.parameters import seed_of
from seqkern.core.protocols import Metric, Protocol, ProtocolKind
from seqkern.core.schema import validate
from seqkern.corpus.corpus import Corpus
from seqkern.corpus.groups import (
    adapting_advice,
    adapting_notes,
    check_pools_whole,
    for_adapting,
    for_pooling,
    pools_of,
)
from seqkern.corpus.in_memory import COLUMN_OPTIONS, as_corpus
from seqkern.corpus.options import TEST_PREFIX
from seqkern.corpus.splits import make_folds
from seqkern.corpus.targets import Regress, check_targets_vary, target_names
from seqkern.corpus.unions import across
from seqkern.engine import explanations
from seqkern.engine.engine import Cache, Engine
from seqkern.engine.nodes import INNER_FOLDS, Node, last_node
from seqkern.engine.outcomes import ScoreTable
from seqkern.io.folders import WORK_FOLDER, publishing
from seqkern.io.store import Store
from seqkern.methods.catalogue import DEFAULT_COMPARISON, DEFAULT_REGRESSIONS, settings_of
from seqkern.methods.selection import choose_methods
from seqkern.methods.steps import declared_chain
from seqkern.metrics.advice import caveats, checked_columns, default_protocol, only_with_events
from seqkern.metrics.answers import Question
from seqkern.metrics.confounds import check_confounds, confound_notes
from seqkern.metrics.two_classes import positive_class
from seqkern.report.comparison import Evaluation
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
    metric: Metric = "uar",
    protocol: ProtocolKind | None = None,
    n_folds: int = 5,
    test: Any = None,
    by: str | Sequence[str] = (),
    adapt: str | None = None,
    regress: Regress = None,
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
        "auto", two cheap baselines and "chance".
    settings : dict, optional
        Values to change, under ``"[METHOD:][step.]name"``. Without a method, each goes to all that take it.
    grid : dict, optional
        Lists of values under the same keys, which are searched inside each training fold.
    config : str or path, optional
        A YAML file with `methods` of your own.
    metric : {"uar", "accuracy"}, default="uar"
        What methods are tuned and ranked by. UAR is the mean of the classes' recalls, and weights them equally.
    protocol : {"speaker-folds", "leave-one-speaker-out", "random", "given"}, optional
        How the folds are made. The default keeps each known speaker on one side.
    n_folds : int, default=5
        The number of folds for "speaker-folds" and "random".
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
        Decide by a threshold that gives this share of `positive`, as chosen on each fold's training side.
    explain : bool, default=False
        Find which features the best method relies on, and its learning curve. That fits it several more times.
    events : bool, default=False
        `X` is long recordings with timed labels: a folder with label files, or a manifest with segments.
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
    if test is not None and protocol not in (None, "given"):
        raise SeqkernError(f"--test gives the split, so --protocol {protocol} can't apply.")
    if profile and out is None:
        raise SeqkernError("Jobs under a profile need a folder to work in. Name one with out=.")
    own = {
        key.removeprefix(TEST_PREFIX): reading.pop(key)
        for key in list(reading)
        if key.startswith(TEST_PREFIX)
    }
    if own and test is None:
        raise SeqkernError("Options that start with test say how to read --test, which is not given.")
    if events:
        from seqkern.api.events import evaluate_events, read_annotated, refuse_with_events

        refuse_with_events(
            y=y, methods=methods, grid=grid or None, config=config, adapt=adapt, regress=regress, per=per
        )
        refuse_with_events(positive=positive, sensitivity=sensitivity, explain=explain, profile=profile)
        refuse_with_events(accuracy=metric == "accuracy")
        data = read_annotated(X, frame_rate, reading)
        other = test and read_annotated(test, frame_rate, reading | own)
        split = {"kind": protocol, "n_folds": n_folds, "seed": seed_of(seed)}
        with threadpool_limits(cores):
            return evaluate_events(data, other, split, settings, tolerance, by, out)
    only_with_events(tolerance, frame_rate)
    targets = target_names(regress, y)
    corpus = as_corpus(X, y, groups, sample_rate=sample_rate, targets=targets, **reading)
    check_targets_vary(corpus)
    notes: list[str] = []
    if test is not None:
        corpus, notes = across(corpus, _test_corpus(test, sample_rate, targets, reading, own))
    chosen = choose_methods(
        methods,
        DEFAULT_REGRESSIONS if targets else DEFAULT_COMPARISON,
        settings=settings,
        grid=grid,
        config=config,
        metric=metric,
        regress=bool(targets),
    )
    named = positive_class(corpus.labels, positive, sensitivity)
    question = Question(per, None if positive is None else named, sensitivity)
    corpus = for_adapting(corpus, adapt) if adapt else corpus
    corpus = for_pooling(corpus, per) if per else corpus
    by = checked_columns(corpus, by, per)
    kind = "given" if test is not None else protocol or default_protocol(corpus.table)
    rule = validate(Protocol, {"kind": kind, "n_folds": n_folds, "seed": seed_of(seed)}, "The protocol")
    folds = make_folds(corpus.table, rule)
    if per:
        check_pools_whole(pools_of(corpus, per), folds, per)
    confounds = check_confounds(corpus, folds)
    notes = [*confound_notes(confounds), *notes, *caveats(corpus.table, rule, folds)]
    notes += adapting_notes(corpus, adapt) if adapt else adapting_advice(corpus)
    title = (
        rule.title(len(folds)) + f", adapted by {adapt}" * bool(adapt) + f", one decision a {per}" * bool(per)
    )
    log.info("Protocol: %s", title)
    say_notes(notes, logging.INFO)

    forget_sources()
    cached = out is not None
    # One inner fold is enough for a temperature, but a threshold, an interval or a pool needs every row.
    n_inner = INNER_FOLDS if targets or per or sensitivity else 1
    nodes = {
        name: last_node(declared_chain(m, cached, bool(adapt)), rule if cached else None).with_inner_folds(
            n_inner
        )
        for name, m in chosen.items()
    }
    record = {
        "command": command_line.get(),
        "seed": rule.seed,
        "methods": {name: settings_of(m) for name, m in chosen.items()},
    }
    with nullcontext() if out is None else publishing(Path(out)) as drafts, threadpool_limits(cores):
        work = None if out is None else Path(out, WORK_FOLDER)
        if profile and work:
            run_comparison(corpus, nodes, rule, len(folds), work, profile=profile, cores=cores)
        engine = _engine(corpus, folds, rule.seed, work)
        scores = _held_out_scores(engine, nodes)
        result = Evaluation(
            corpus, scores, folds, title, "ccc" if targets else metric, by, notes, question, confounds, record
        )
        if explain:
            log.info("Explaining %s", result.best)
            best = nodes[result.best].with_inner_folds(0)
            explanations.explain(
                _engine(corpus, folds, rule.seed, None), best, scores[result.best], rule.seed
            )
        if drafts:
            with doing("Writing the report"):
                result._write(drafts, Path(out or ""))
    return result


def _test_corpus(
    test: Any, sample_rate: int | None, targets: list[str], reading: dict[str, Any], own: dict[str, Any]
) -> Corpus:
    """`test`, read as the training data was, but for its `own` options."""
    if isinstance(test, tuple):
        shared = {key: reading[key] for key in reading.keys() & COLUMN_OPTIONS}
        return as_corpus(*test, sample_rate=sample_rate, targets=targets, **shared | own)
    if isinstance(test, Corpus):
        return as_corpus(test, targets=targets, **own)
    try:
        return as_corpus(test, targets=targets, **reading | own)
    except SeqkernError as error:
        if not any(reading[key] for key in reading.keys() - own.keys()):
            raise
        raise SeqkernError(
            f"{error}\n--test is read with DATA's options. Give it its own as --test-pattern, --test-label-column "
            "and so on. An empty one, such as --test-pattern '', turns DATA's off."
        ) from None


def _engine(corpus: Corpus, folds: list[Fold], seed: int, work: Path | None) -> Engine:
    cache = None
    if work:
        # Jobs under a profile leave their scores in folders of their own.
        stored = Store(work / CACHE / "nodes", (work / CACHE / "train").glob("*"))
        cache = Cache(corpus.key, stored, Store(work / RECORDINGS))
    return Engine(
        corpus.utterances(), corpus.labels, folds, sample_rate=corpus.sample_rate, seed=seed, cache=cache
    )


def _held_out_scores(engine: Engine, nodes: dict[str, Node]) -> dict[str, ScoreTable]:
    names = {node.key: name for name, node in nodes.items()}
    with doing() as say:
        tables = engine.scores(
            list(nodes.values()),
            lambda node, fold: say(f"{names[node.key]}, fold {fold + 1} of {len(engine.folds)}"),
        )
    return dict(zip(nodes, tables, strict=True))
