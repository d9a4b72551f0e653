"""The task that a caller's options ask for, or that a model was trained for."""

from seqkern.core.errors import SeqkernError
from seqkern.core.flags import flag_of
from seqkern.models.model import TrainedModel
from seqkern.tasks.classification import Classification
from seqkern.tasks.events import EventDetection
from seqkern.tasks.regression import Regression
from seqkern.tasks.task import Options, Task

# The last needs no option to ask for it.
TASKS: list[type[Task]] = [EventDetection, Regression, Classification]


def task_for(options: Options, model: TrainedModel | None = None) -> Task:
    """The task, once it is known to honour every option that was given."""
    asked = [task for task in TASKS if task.switch in options.given]
    trained = [task for task in TASKS if isinstance(model, task.model_type)]
    task = [*asked, *trained, TASKS[-1]][0]
    if refused := [name for name in options.given if name not in task.takes]:
        raise _refusal(refused[0], task, options, model)
    return task(options)


def _refusal(name: str, task: type[Task], options: Options, model: TrainedModel | None) -> SeqkernError:
    takers = [other for other in reversed(TASKS) if name in other.takes]
    metric_flag = "--accuracy" if options.metric == "accuracy" else "metric="
    flag = metric_flag if name == "metric" else flag_of(name)
    if task.switch in options.given:
        cause = f"can't go with --{task.switch}"
    elif model:
        cause = f"can't apply to a model of {task.predicts}"
    else:
        cause = f"needs --{takers[0].switch}"
    purposes = " and ".join(other.predicts for other in takers)
    return SeqkernError(f"{flag} {cause}. It is for {purposes}.")
