"""A method for classes, turned into one for numbers."""

from sklearn.base import is_regressor

from seqkern.core.errors import SeqkernError
from seqkern.methods.building import build_step, parameters_of
from seqkern.methods.catalogue import Method, Step

_COUNTERPARTS = {
    "KernelSumSVM": "KernelSumRidge",
    "SVM": "KernelSumRidge",
    "ScoreVectorSVM": "KernelSumRidge",
    "Chance": "MeanValue",
}


def for_numbers(method: Method) -> Method:
    """The method with a regressor in place of its classifier, which keeps the settings that mean the same."""
    last = method.steps[-1]
    if regresses(method):
        return method
    if last.use not in _COUNTERPARTS:
        raise SeqkernError(
            "It can't predict numbers. `auto` and `encoder` can, and so can each method with an SVM on a vector."
        )
    step = Step(name=last.name, use=_COUNTERPARTS[last.use])
    settings = {
        name: parameter.default for name, parameter in parameters_of(last).items() if name == "standardize"
    }
    kept = {name: value for name, value in (settings | last.params).items() if name in parameters_of(step)}
    return method.replaced(step.changed({name: value for name, value in kept.items() if name != "C"}))


def regresses(method: Method) -> bool:
    return bool(is_regressor(build_step(method.steps[-1], classifies=True)))
