"""Training one method on all the data."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from seqkern.core import registry
from seqkern.core.errors import SeqkernError
from seqkern.core.keys import file_states
from seqkern.core.messages import count_of, doing, log, say_notes
from seqkern.core.protocols import Metric
from seqkern.corpus.in_memory import describe
from seqkern.corpus.options import DataOptions, honouring
from seqkern.corpus.unions import rows_to_test
from seqkern.io import container
from seqkern.methods.catalogue import DEFAULT_METHOD, GivenStep, Method, Step
from seqkern.methods.steps import parameters_of
from seqkern.models.model_files import save_model
from seqkern.tasks.choice import task_for
from seqkern.tasks.task import Data, Options


def train(
    X: Any,
    y: Any = None,
    groups: Any = None,
    *,
    method: Any = None,
    settings: Mapping[str, Any] | None = None,
    grid: Mapping[str, Sequence[Any]] | None = None,
    config: str | Path | None = None,
    metric: Metric | None = None,
    adapt: str | None = None,
    regress: bool | str | Sequence[str] | None = None,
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
    metric : {"uar", "accuracy"}, optional
        For classes, what settings are chosen by. The default, "uar", weights the classes equally, in the
        probabilities too.
    adapt : str, optional
        A column, usually "speaker". Each new sequence is then classified with the help of the other, unlabelled
        sequences that have its value. Labels that are a property of the speaker are refused.
    regress : str, list of str or True, optional
        Predict numbers: the columns of these names, or with True, `y`, which may have a column for each target.
    positive : str, optional
        Of two classes, the one that `sensitivity` is for.
    sensitivity : float, optional
        Label by the threshold that gives at least this share of `positive` on held-out speakers.
        What is unlike the training data then gets no label.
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
    task = task_for(
        Options(
            events=events,
            regress=regress,
            metric=metric,
            grid=grid,
            adapt=adapt,
            positive=positive,
            sensitivity=sensitivity,
            frame_rate=frame_rate,
        )
    )
    with honouring(reading):
        describe(corpus := task.read(Data(X, y, groups, sample_rate, reading), DataOptions()))
    (name, chosen), *others = task.methods(
        method, [DEFAULT_METHOD], {**(settings or {}), **params}, config
    ).items()
    if others:
        raise SeqkernError("A model holds one method. Name it with one --method.")
    if out is not None:
        _check_savable(chosen)
        Path(out).parent.mkdir(parents=True, exist_ok=True)
    if (held_back := rows_to_test(corpus)) is not None and not all_rows:
        size, corpus = count_of(held_back.sum(), task.row), corpus.subset(~held_back)
        say_notes([f"The test split, of {size}, is left out. --all-rows trains on it too."])

    log.info("Training %s on %s", name, count_of(len(corpus), task.row))
    with doing("Training"):
        model = task.train(task.chain(_with_absolute_paths(chosen)), task.for_training(corpus), y, seed)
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
        parameter = parameters_of(step).get(key)
        return "/" in value or "." in value or (parameter is not None and parameter.annotation is str)

    return method.changed(
        {
            step.name: {
                k: str(Path(str(v)).absolute()) for k, v in step.params.items() if names_a_file(step, k, v)
            }
            for step in method.steps
        }
    )
