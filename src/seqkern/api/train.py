"""Training one method on all the data."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from seqkern.core import registry
from seqkern.core.errors import SeqkernError
from seqkern.core.keys import file_states
from seqkern.core.messages import count_of, doing, log, say_notes
from seqkern.core.protocols import Metric
from seqkern.core.tasks import Classification
from seqkern.corpus.groups import for_adapting
from seqkern.corpus.in_memory import as_corpus
from seqkern.corpus.options import DataOptions
from seqkern.corpus.targets import Regress, check_targets_vary, target_names
from seqkern.corpus.unions import rows_to_test
from seqkern.io import container
from seqkern.methods.catalogue import DEFAULT_METHOD, GivenStep, Method, Step
from seqkern.methods.selection import choose_methods
from seqkern.methods.steps import declared_chain, parameters_of
from seqkern.metrics.advice import only_with_events
from seqkern.metrics.two_classes import positive_class
from seqkern.models.classifier import Model
from seqkern.models.model_files import save_model
from seqkern.models.regressor import RegressionModel


def train(
    X: Any,
    y: Any = None,
    groups: Any = None,
    *,
    method: Any = None,
    settings: Mapping[str, Any] | None = None,
    grid: Mapping[str, Sequence[Any]] | None = None,
    config: str | Path | None = None,
    metric: Metric = "uar",
    adapt: str | None = None,
    regress: Regress = None,
    positive: str | None = None,
    sensitivity: float | None = None,
    events: bool = False,
    frame_rate: float | None = None,
    all_rows: bool = False,
    sample_rate: int | None = None,
    seed: int = 0,
    out: str | Path | None = None,
    **params: Any,
) -> Any:
    """Train one method, and calibrate its probabilities or intervals on held-out speakers.

    Parameters
    ----------
    X : str, path, Corpus or list of sequences
        A folder, a manifest or a known corpus's name, as the commands take, or a list of several; a long table
        as a DataFrame; or sequences, as for `make_corpus`.
    y : array of shape (n_sequences,), optional
        The labels of sequences. A folder, manifest or corpus brings its own.
    groups : array of shape (n_sequences,), optional
        Their speakers. None, NaN and "" mean that one is unknown.
    method : str or estimator, default="auto"
        A name that ``seqkern methods`` lists, or an unfitted pipeline.
    settings : dict, optional
        Values to change, under ``"[step.]name"``.
    grid : dict, optional
        Lists of values under the same keys, which are searched inside the training data.
    config : str or path, optional
        A YAML file with `methods` of your own.
    metric : {"uar", "accuracy"}, default="uar"
        What settings are chosen by. "uar" weights the classes equally, in the probabilities too.
    adapt : str, optional
        A column, usually "speaker". Each new sequence is then classified with the help of the other, unlabelled
        sequences that have its value. Labels that are a property of the speaker are refused.
    regress : str, list of str or True, optional
        Predict numbers: the columns of these names, or with True, `y`, which may have a column for each target.
    positive : str, optional
        Of two classes, the one that `sensitivity` is for.
    sensitivity : float, optional
        Label by the threshold that gives this share of `positive` on held-out speakers.
    events : bool, default=False
        `X` is long recordings with timed labels: a folder with label files, or a manifest with segments.
    frame_rate : float, optional
        With `events` in series of frames, how many make a second. By default, times count frames.
    all_rows : bool, default=False
        Train on the rows of a test split as well, which are otherwise left out.
    sample_rate : int, optional
        The rate of audio that is given as plain arrays, in Hz.
    seed : int, default=0
        Seeds every step that learns.
    out : str or path, optional
        A file to save the model to. Only an earlier model is ever replaced.
    **params
        Further settings, as in `make_method`, and how to read a folder or manifest, as in `load_corpus`.

    Returns
    -------
    Model, RegressionModel or EventModel
        Its `describe` gives the held-out score.

    Examples
    --------
    >>> model = seqkern.train(X, y, speakers, method="gmm", n_components=2)
    >>> model.score(X, y)
    1.0
    """
    if out is not None and Path(out).exists() and not container.is_stored(Path(out)):
        raise SeqkernError(f"{out} exists and is not a seqkern model. Choose another name.")
    reading = {key: params.pop(key) for key in params.keys() & DataOptions.model_fields.keys()}
    if events:
        from seqkern.api.events import read_annotated, refuse_with_events, train_events

        refuse_with_events(y=y, method=method, grid=grid or None, config=config, adapt=adapt, regress=regress)
        refuse_with_events(positive=positive, sensitivity=sensitivity, accuracy=metric == "accuracy")
        finder = train_events(
            read_annotated(X, frame_rate, reading), {**(settings or {}), **params}, all_rows, seed
        )
        if out is not None:
            save_model(finder, out)
        return finder
    only_with_events(frame_rate)
    targets = target_names(regress, y)
    corpus = as_corpus(X, y, groups, sample_rate=sample_rate, targets=targets, **reading)
    check_targets_vary(corpus)
    settings = {**(settings or {}), **params}
    (name, chosen), *others = choose_methods(
        method,
        [DEFAULT_METHOD],
        settings=settings,
        grid=grid,
        config=config,
        metric=metric,
        regress=bool(targets),
    ).items()
    if others:
        raise SeqkernError("A model holds one method. Name it with one --method.")
    if out is not None:
        _check_savable(chosen)
        Path(out).parent.mkdir(parents=True, exist_ok=True)
    # Labels from Python keep their type, where the corpus has them as text.
    labels = corpus.labels if y is None or targets else Classification().parse(y, len(corpus))
    if (held_back := rows_to_test(corpus)) is not None and not all_rows:
        corpus, labels = corpus.subset(~held_back), labels[~held_back]
        say_notes(
            [
                f"The test split, of {count_of(held_back.sum(), 'row')}, is left out. --all-rows trains on it too."
            ]
        )

    log.info("Training %s on %s sequences", name, f"{len(corpus):,}")
    steps = [each.step for each in declared_chain(_with_absolute_paths(chosen), adapt=bool(adapt))]
    described = [
        step if isinstance(step, GivenStep) else step.model_dump(exclude_defaults=True) for step in steps
    ]
    named = positive_class(labels, positive, sensitivity) if positive is not None or sensitivity else None
    shared: dict[str, Any] = {"sample_rate": corpus.sample_rate, "random_state": seed}
    if targets:
        model: Any = RegressionModel(described, **shared)
        data: list[Any] = [for_adapting(corpus, adapt) if adapt else corpus]
    else:
        model = Model(
            described,
            balanced=metric == "uar",
            adapt=adapt,
            positive=named,
            sensitivity=sensitivity,
            **shared,
        )
        data = [corpus, labels]
    with doing("Training"):
        model.fit(*data)
    model.about_["method"] = name
    if out is not None:
        save_model(model, out)
    return model


def _check_savable(method: Method) -> None:
    for step in method.steps:
        if isinstance(step, GivenStep) or not registry.name_of(registry.load(step.use)):
            raise SeqkernError(
                f"{step.use} can be evaluated but not saved: a model file holds no code of yours. "
                "A class that seqkern.register was given can be saved, by its name."
            )


def _with_absolute_paths(method: Method) -> Method:
    """A saved model is used from other folders than this one."""

    def names_a_file(step: Step, key: str, value: Any) -> bool:
        if not isinstance(value, str) or not value or not file_states([value])[value]:
            return False
        # A plain word, such as a kernel's name, may be a folder's too by chance.
        return (
            "/" in value or "." in value or getattr(parameters_of(step).get(key), "annotation", None) is str
        )

    return method.changed(
        {
            step.name: {
                k: str(Path(str(v)).absolute()) for k, v in step.params.items() if names_a_file(step, k, v)
            }
            for step in method.steps
        }
    )
