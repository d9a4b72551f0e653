"""How a corpus is split into training and test data, and what is scored. Nothing here imports NumPy."""

from typing import Literal, TypeAlias

from pydantic import Field

from seqkern.core.schema import Strict

Metric: TypeAlias = Literal["uar", "accuracy"]
ProtocolKind: TypeAlias = Literal["speaker-folds", "leave-one-speaker-out", "random", "given"]


class Protocol(Strict):
    """A rule for making folds.

    Attributes:
        group: The column that the two speaker protocols keep on one side.
        or_random: Makes random folds for a corpus that lacks that column, which is otherwise refused.
        test_share: Makes `random` a number of stratified splits, its `repeats`, instead of `n_folds` folds.
        train_share: The share of each fold's training side that is used.
        folds_file: For `given`: a CSV of `file, fold`, looked for here and in `$SEQKERN_DATA`.
    """

    kind: ProtocolKind
    group: str = "speaker"
    or_random: bool = False
    n_folds: int = Field(default=5, ge=2)
    test_share: float | None = Field(default=None, gt=0, lt=1)
    repeats: int = Field(default=1, ge=1)
    train_share: float = Field(default=1.0, gt=0, le=1)
    folds_file: str | None = None
    seed: int = Field(default=0, ge=0)

    def title(self, n_folds: int, unit: str | None = None) -> str:
        """The protocol in words. A small corpus may have given fewer folds than were asked for."""
        if self.kind == "speaker-folds":
            return f"{n_folds} folds by {unit or self.group}"
        if self.kind == "leave-one-speaker-out":
            return f"one {unit or self.group} out"
        if self.kind == "given":
            return f"{n_folds} given folds" if n_folds > 1 else "given split"
        if self.test_share is None:
            return f"{n_folds} random folds"
        splits = "one split" if self.repeats == 1 else f"{self.repeats} splits"
        return f"random {100 - 100 * self.test_share:.0f}/{100 * self.test_share:.0f}, {splits}"
