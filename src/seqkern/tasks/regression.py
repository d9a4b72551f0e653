"""Numbers for each sequence, with prediction intervals."""

import re
from collections.abc import Container, Sequence
from dataclasses import KW_ONLY, dataclass, replace
from functools import partial
from typing import Any, ClassVar, Self

import numpy as np
import pandas as pd

from seqkern.core.arrays import value_matrix
from seqkern.core.base import SequenceRegressor
from seqkern.core.errors import SeqkernError
from seqkern.core.folds import value_bands
from seqkern.core.messages import count_of, some
from seqkern.core.parameters import Count, Seed, with_init
from seqkern.core.records import Array, Sequences
from seqkern.corpus.corpus import GIVEN, Corpus
from seqkern.corpus.in_memory import as_corpus
from seqkern.corpus.loader import load_corpus
from seqkern.corpus.options import DataOptions, data_options
from seqkern.engine.outcomes import HeldOut
from seqkern.io.container import storable
from seqkern.io.inputs import is_path
from seqkern.io.rows import STRATUM
from seqkern.io.tables.columns import is_dataframe
from seqkern.io.tables.names import column_key, number_in
from seqkern.methods.catalogue import DEFAULT_METHOD, DeclaredStep, Method, Step
from seqkern.methods.selection import for_numbers, regresses
from seqkern.methods.steps import as_data
from seqkern.metrics.regression import ccc_swapping_p, regression_row
from seqkern.metrics.wording import score_text
from seqkern.models.calibration import Intervals, error_range
from seqkern.models.heads import Assessment, Found, Head, Pools, say_unfamiliar
from seqkern.models.model import ClipModel
from seqkern.tasks.clips import ClipTask, training_corpus
from seqkern.tasks.task import Answers, Data, Options

_FEWEST = 4
# More digits than any prediction has, and as many as stay the same whichever clips share a batch.
_DIGITS, _STEADY_DIGITS = 9, 6


@storable
@dataclass(frozen=True, eq=False)
class NumberHead:
    """The scores as they are. Doubt widens their `intervals`, until those hold the `usual` range of the targets."""

    gives_labels: ClassVar[bool] = False
    withholds: ClassVar[bool] = False
    unfamiliar_gets: ClassVar[str] = "a wide interval"

    targets: list[str]
    intervals: Intervals
    usual: Array

    def describe(self) -> list[str]:
        return [f"Predicts the numbers: {some(self.targets, 30)}"]

    def decide(self, made: Assessment, reject: float | None = None) -> tuple[Array, Array]:
        ends, trust = self.intervals.ends(made.scores, made.sizes), made.trust[:, None]
        widest = np.array([np.minimum(ends[0], self.usual[0]), np.maximum(ends[1], self.usual[1])])
        answered = np.where(made.rejected(reject), np.nan, 1)[:, None]
        return answered * made.scores, answered * (trust * ends + (1 - trust) * widest)

    def columns(
        self, made: Assessment, reject: float | None, taken: Container[str], digits: int = _DIGITS
    ) -> tuple[pd.DataFrame, pd.DataFrame]:
        values, ends = self.decide(made, reject)
        columns = {
            (f"{name} (predicted)" if name in taken else name) + ending: _significant(
                numbers[:, column], digits
            )
            for column, name in enumerate(self.targets)
            for ending, numbers in zip(("", "_low", "_high"), (values, *ends), strict=True)
        }
        return pd.DataFrame(columns), pd.DataFrame(index=range(len(values)))

    def windows(self, made: Assessment, reject: float | None, taken: Container[str]) -> list[Found]:
        return self.columns(made, reject, taken, _STEADY_DIGITS)[0].to_dict("records")


@with_init
class RegressionModel(ClipModel, SequenceRegressor):
    """A method's fitted steps for numbers, with 90% prediction intervals from held-out speakers.

    Get one from `train` with `regress`, or from `load_model`. For a sequence that is unlike the training data, the
    interval widens until it holds the range of the training values.

    Parameters
    ----------
    steps : list of dict
        Each has a `name`, the estimator to `use`, and optionally its `params`. The last is a regressor.
    sample_rate : int, optional
        The rate at which audio is analysed, in Hz. By default the training data settles it.
    n_folds : int, default=3
        The number of folds that the intervals are learned on. `KernelSumRidge` needs none.
    random_state : int, RandomState or None, default=0
        Seeds the folds and the steps.

    Attributes
    ----------
    targets_ : list of str
        The names of what is predicted.
    pipeline_ : Pipeline
        The fitted steps.
    about_ : dict
        The release and the corpus that made the model, and its held-out `scores` with their `protocol`.

    Examples
    --------
    >>> model = seqkern.train(X, [x[-1, 0] for x in X], speakers, method="mean-svm", regress="end")
    >>> low, high = model.predict_interval(X[:2])
    >>> (low < model.predict(X[:2])).tolist()
    [True, True]
    """

    steps: Sequence[dict[str, Any] | Step]
    _: KW_ONLY
    sample_rate: Count | None = None
    n_folds: Count = 3
    random_state: Seed = 0

    def fit(self, X: Sequences | Corpus, y: Any = None) -> Self:
        """Fit the steps on all the data, and learn the intervals from held-out parts of it.

        Parameters
        ----------
        X : list of sequences, or Corpus
            Anything that `make_corpus` takes, or what it gives.
        y : array of shape (n_sequences,) or (n_sequences, n_targets), optional
            The values. A corpus that has targets brings its own.

        Returns
        -------
        self
        """
        corpus = training_corpus(self, X)
        if y is None and not corpus.targets:
            raise SeqkernError("Regression needs the sequences' values as y.")
        given = (corpus.labels[:, 0] if len(corpus.targets) == 1 else corpus.labels) if y is None else y
        values = self._targets(given, len(corpus))
        self.targets_ = list(corpus.targets) or target_names(True, y)
        Regression(Options(regress=self.targets_)).fit(self, corpus, values, None)
        return self

    @property
    def reading(self) -> DataOptions:
        """How to read new data, so that the targets' columns are taken for neither times nor features."""
        return super().reading.model_copy(update={"numbers": self.targets_})

    def predict(self, X: Any, sample_rate: int | None = None) -> Array:
        """Give each sequence's values.

        Parameters
        ----------
        X : list of sequences, path or Corpus
            Paths, `Waveform` records, ``(samples, rate)`` pairs or frames; or one file, folder or manifest.
        sample_rate : int, optional
            The rate of audio that is given as plain arrays, in Hz.

        Returns
        -------
        array of shape (n_sequences,) or (n_sequences, n_targets)
        """
        return self._answers(X, sample_rate)[0]

    def predict_interval(self, X: Any, sample_rate: int | None = None) -> tuple[Array, Array]:
        """Give the intervals that hold a new speaker's true values nine times in ten.

        Parameters
        ----------
        X : list of sequences, path or Corpus
            As for `predict`.
        sample_rate : int, optional
            As for `predict`.

        Returns
        -------
        low, high : array
            Each has the shape that `predict` gives.
        """
        _, low, high = self._answers(X, sample_rate)
        return low, high

    def _answers(self, X: Any, sample_rate: int | None) -> list[Array]:
        assessment = self.assess(X, sample_rate)
        say_unfamiliar(self.head_, assessment)
        values, ends = self.decide(assessment)
        return [self._shaped(each) for each in (values, *ends)]


class Regression(ClipTask):
    predicts, switch, model_type = "numbers", "regress", RegressionModel
    takes = {"regress", "per", "reject", "explain"}
    default_methods = [DEFAULT_METHOD, "mean-svm", "chance"]
    metric = "ccc"
    measures = {"ccc": "CCC", "mae": "MAE", "rmse": "RMSE", "coverage": "Within interval"}
    meaning = (
        "CCC is the concordance correlation: 1 for perfect predictions, and 0 for the mean, which `chance` gives. "
        "The share of true values within their 90% prediction interval is in per cent."
    )

    def read(self, data: Data, base: DataOptions) -> Corpus:
        # A model, or the corpus that is trained on, has named the targets already.
        names, reading, columns = (
            base.numbers or target_names(self.options.regress, data.y),
            dict(data.reading),
            None,
        )
        if data.y is not None and not (is_path(data.X) or isinstance(data.X, Corpus)):
            has_names = is_dataframe(data.y) and set(names) <= set(map(str, data.y.columns))
            values = value_matrix(data.y.rename(columns=str)[names] if has_names else data.y, len(data.X))
            if values.shape[1] != len(names):
                count = count_of(values.shape[1], "number")
                raise SeqkernError(f"y has {count} a sequence, and needs {len(names)}: {some(names)}.")
            columns = {GIVEN + column_key(name): own for name, own in zip(names, values.T, strict=True)}
            ignored = data_options(None, {"ignore_column": reading.get("ignore_column", ())}).ignore_column
            reading["ignore_column"] = [*ignored, *names]
        load = partial(load_corpus, options=base.model_copy(update={"labelled": False, "numbers": names}))
        corpus = as_corpus(*data._replace(reading=reading), load=load, columns=columns)
        return with_targets(corpus, names, reading.get("skip_unusable", False))

    def for_training(self, corpus: Corpus) -> Corpus:
        for name, values in zip(corpus.targets, corpus.labels.T, strict=False):
            if len(values) < _FEWEST:
                raise SeqkernError(
                    f"--regress needs {_FEWEST} sequences or more, and {corpus.title} has {len(values)}."
                )
            if np.ptp(values) == 0:
                raise SeqkernError(
                    f"--regress: every {name} in {corpus.title} is {values[0]:g}, so there is nothing to learn."
                )
        return corpus

    def confound_questions(self, corpus: Corpus) -> dict[str, Array]:
        return {
            f"high from low {name}": own > (np.median(own) if np.median(own) < own.max() else own.min())
            for name, own in zip(corpus.targets, corpus.labels.T, strict=True)
        }

    def recipe(self, method: Method) -> Method:
        return for_numbers(method)

    def checked(self, method: Method) -> Method:
        if not regresses(method):
            raise SeqkernError("It predicts classes, not numbers.")
        if method.grid:
            raise SeqkernError(
                "A grid can't be searched for numbers. Compare variants instead, with -m NAME=METHOD."
            )
        return method

    def train(self, chain: list[DeclaredStep], corpus: Corpus, y: Any, seed: Any) -> RegressionModel:
        steps = [as_data(each.step) for each in chain]
        return RegressionModel(steps, sample_rate=corpus.sample_rate, random_state=seed).fit(corpus)

    def head(self, held_out: HeldOut, targets: Array, speakers: Array, corpus: Corpus) -> Head:
        centre = targets.mean(axis=0) if len(targets) else np.nan
        return NumberHead(
            list(corpus.targets) or target_names(self.options.regress),
            Intervals.learn(held_out.scores, targets, Pools.of_speakers(speakers)),
            centre + error_range(targets - centre),
        )

    def lines(
        self, head: NumberHead, made: Assessment, places: pd.DataFrame, targets: Array, pools: Pools
    ) -> Answers:
        numbers, ends = head.decide(made, self.options.reject)
        values, low, high = map(_significant, (numbers, *ends))
        true = pools.mean(targets)
        parts = (
            places.assign(
                label=true[:, i], predicted=values[:, i], target=name, low=low[:, i], high=high[:, i]
            )
            for i, name in enumerate(head.targets)
        )
        return Answers(pd.concat(parts, ignore_index=True))

    def scores(self, lines: pd.DataFrame) -> dict[str, Any]:
        return regression_row(lines)

    def p_value(self, first: pd.DataFrame, second: pd.DataFrame) -> float:
        return ccc_swapping_p(first, second)

    def losses(self, lines: pd.DataFrame) -> Array:
        errors = (lines["predicted"] - lines["label"]).abs()
        return (errors - errors.mean()).to_numpy()

    def guess(self, lines: pd.DataFrame) -> float:
        return 0.0

    def expectation(self, scores: dict[str, Any], guess: float, each: str) -> str:
        return f"a CCC of {score_text(scores, 'ccc')}{each}, and a mean error of {score_text(scores, 'mae', False)}"


def target_names(regress: bool | str | Sequence[str] | None, y: Any = None) -> list[str]:
    """The names that were asked for, or those that `y` has, or else "target"."""
    if regress is not True:
        return [regress] if isinstance(regress, str) else list(dict.fromkeys(regress or []))
    if np.ndim(y) < 2:
        return [str(getattr(y, "name", None) or "target")]
    return [str(name) for name in getattr(y, "columns", [f"target{n + 1}" for n in range(np.shape(y)[1])])]


def with_targets(corpus: Corpus, names: list[str], skip_unusable: bool = False) -> Corpus:
    """The corpus with those columns as what is to be predicted."""
    columns = {name: _numbered_column(corpus, name) for name in names}
    cells = corpus.table[list(columns.values())]
    values = cells.map(number_in).to_numpy(float)
    faults = [
        f"{corpus.table['name'].iloc[row]}: its {names[place]} is {cells.iloc[row, place] or 'empty'}"
        for row, place in np.argwhere(np.isnan(values))
    ]
    usable = ~np.isnan(values).any(axis=1)
    if faults and not (skip_unusable and usable.any()):
        advice = " Mend them, or pass --skip-unusable to go on without them." if usable.any() else ""
        count = count_of(len(faults), "value is not a number", "values are not numbers")
        raise SeqkernError(f"{corpus.title}: {count}.{advice}\n  " + some(faults, 5, "\n  "))
    kept = corpus.subset(usable)
    numbers = dict(zip(columns.values(), values[usable].T.astype(str).astype(object), strict=True))
    strata = value_bands(values[usable]).astype(str).astype(object)
    skipped = [f"Skipped {(~usable).sum():,} without a number: {some(faults, 5, '; ')}."] if faults else []
    return replace(
        kept,
        table=kept.table.assign(**numbers, **{STRATUM: strata}),
        targets=columns,
        notes=kept.notes + skipped,
    )


def _numbered_column(corpus: Corpus, name: str) -> str:
    column = corpus.user_column(name, "--regress")
    with_commas = [cell for cell in corpus.table[column] if "," in cell]
    if with_commas and all(re.fullmatch(r"[+-]?[1-9]\d{0,2},\d{3}", cell) for cell in with_commas):
        raise SeqkernError(
            f"{corpus.title}: the comma in the {name} {with_commas[0]} may mark thousands or decimals. "
            "Write the numbers with a decimal point, and with nothing between the thousands."
        )
    return column


def _significant(values: Array, digits: int = _DIGITS) -> Array:
    return np.char.mod(f"%.{digits}g", values).astype(float)
