"""Saving and loading models."""

from pathlib import Path
from typing import Any

from sklearn.pipeline import Pipeline

from seqkern.core.errors import SeqkernError
from seqkern.io import container
from seqkern.io.inputs import is_path
from seqkern.models.migrations import migrate
from seqkern.models.model import ClipModel, TrainedModel


def save_model(model: Any, path: str | Path) -> None:
    """Write a fitted model to one file, which holds numbers and names but no code.

    The file appears whole or not at all.

    Parameters
    ----------
    model : Model, Pipeline or estimator
        Made of seqkern's estimators, and of those that `register` was given.
    path : str or path
        The file to write.

    Examples
    --------
    >>> seqkern.save_model(seqkern.train(X, y, method="vq"), "strokes.seqkern")
    """
    container.save(model, Path(path))


def load_model(path: str | Path) -> Any:
    """Read what ``seqkern train`` or `save_model` wrote, in this or an earlier release.

    No code in the file, or named by it, is run.

    Parameters
    ----------
    path : str or path
        The model file.

    Returns
    -------
    Model, Pipeline or estimator
        Whatever was saved.

    Examples
    --------
    >>> _ = seqkern.train(X, y, method="vq", out="strokes.seqkern")
    >>> seqkern.load_model("strokes.seqkern").classes_.tolist()
    ['down', 'up']
    """
    model = container.load(Path(path), migrate=migrate)
    if not container.can_store(model) and not isinstance(model, Pipeline):
        raise SeqkernError(f"{path} is a seqkern file, but not a model.")
    if isinstance(model, ClipModel) and not container.is_sealed(Path(path)):
        model._unsealed_file = str(path)
    return model


def trained_model(model: Any) -> TrainedModel:
    """What `train` gave, or what its file holds."""
    name, found = (str(model), load_model(model)) if is_path(model) else ("This", model)
    if not isinstance(found, TrainedModel):
        raise SeqkernError(
            f"{name} is a bare estimator, and not a model from `seqkern train` or `seqkern.train`."
        )
    if "pipeline_" not in vars(found):
        raise SeqkernError(f"{name} has not been trained.")
    return found
