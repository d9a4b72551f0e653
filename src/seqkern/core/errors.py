"""The project's own error."""

from collections.abc import Iterator
from contextlib import contextmanager

from seqkern.core.messages import for_caller


class SeqkernError(ValueError):
    """Something that the user can mend. The message names the cause, and commands show it with no traceback.

    Examples
    --------
    >>> seqkern.make_method("gmm", n_components=0)
    Traceback (most recent call last):
    seqkern.core.errors.SeqkernError: GMMClassifier: n_components=0: input should be greater than or equal to 1.
    """

    def __str__(self) -> str:
        return for_caller(super().__str__())

    def __repr__(self) -> str:
        return f"{type(self).__name__}({str(self)!r})"


@contextmanager
def blaming(where: str) -> Iterator[None]:
    """Say `where` in front of any error of ours."""
    try:
        yield
    except SeqkernError as error:
        raise SeqkernError(f"{where}: {error.args[0]}") from None
