"""One class for each sequence, with calibrated probabilities, and for two classes a threshold."""

from collections.abc import Container, Sequence
from dataclasses import KW_ONLY, dataclass, replace
from functools import partial
from typing import Annotated, Any, ClassVar, Self, get_args

import numpy as np
import pandas as pd
from pydantic import Field

from seqkern.core.arrays import label_array
from seqkern.core.base import SequenceClassifier
from seqkern.core.errors import SeqkernError
from seqkern.core.messages import doing, some, unknown
from seqkern.core.parameters import Count, Seed, with_init
from seqkern.core.protocols import Metric
from seqkern.core.records import Array, Sequences
from seqkern.corpus.corpus import Corpus
from seqkern.corpus.groups import adapting_advice, adapting_notes, check_one_label, for_adapting
from seqkern.corpus.in_memory import as_corpus
from seqkern.corpus.loader import load_corpus
from seqkern.corpus.options import DataOptions
from seqkern.corpus.unions import with_shared_classes, without_unknown_labels
from seqkern.engine.outcomes import HeldOut
from seqkern.features.base_front_end import BaseFrontEnd
from seqkern.io.container import storable
from seqkern.io.rows import STRATUM
from seqkern.methods.catalogue import DEFAULT_METHOD, DeclaredStep, Method, Step
from seqkern.methods.selection import for_accuracy, regresses
from seqkern.methods.steps import as_data
from seqkern.metrics.classes import class_columns, class_row, margins, two_class_row
from seqkern.metrics.significance import correctness, swapping_p
from seqkern.metrics.wording import score_text
from seqkern.models.calibration import Calibration, for_sizes
from seqkern.models.familiarity import FEWEST_EXAMPLES
from seqkern.models.heads import Assessment, Found, Head, Pools, say_unfamiliar
from seqkern.models.model import ClipModel
from seqkern.models.novelty import Novelty
from seqkern.tasks.clips import ClipTask, training_corpus
from seqkern.tasks.task import Answers, Data, Options


@storable
@dataclass(frozen=True, eq=False)
class ClassHead:
    """The likeliest class; or with `thresholds`, for one sequence and for a usual pool, `positive` from those on."""

    gives_labels: ClassVar[bool] = True

    classes: Array
    calibration: Calibration
    positive: str | None
    thresholds: list[float]

    @property
    def withholds(self) -> bool:
        return bool(self.thresholds)

    @property
    def unfamiliar_gets(self) -> str:
        return "no answer" if self.withholds else "nearly even odds"

    @property
    def names(self) -> list[str]:
        return self.classes.astype(str).tolist()

    def describe(self) -> list[str]:
        return [f"Predicts {len(self.classes):,} classes: {some(self.names, 30)}"]

    def threshold(self, sizes: Array) -> Array:
        single, pooled = self.thresholds
        return for_sizes(single, pooled, sizes, self.calibration.usual_size)[:, 0]

    def decide(self, made: Assessment, reject: float | None = None) -> tuple[Array, Array]:
        probabilities = self.calibration.probabilities(made.scores, made.sizes, made.trust)
        best, withheld = self.calibration.moved(made.scores, made.sizes).argmax(axis=1), made.rejected(reject)
        if self.thresholds:
            column, undoubted = (
                self.names.index(str(self.positive)),
                self.calibration.probabilities(made.scores, made.sizes),
            )
            # Doubt may refer someone or withhold the answer, but it never clears anyone.
            detected = np.maximum(probabilities, undoubted)[:, column] >= self.threshold(made.sizes)
            best, withheld = np.where(detected, column, 1 - column), withheld | made.unfamiliar
        labels = self.classes[best]
        if withheld.any():
            labels = labels.astype(object)
            labels[withheld] = None
        return labels, probabilities

    def columns(
        self, made: Assessment, reject: float | None, taken: Container[str]
    ) -> tuple[pd.DataFrame, pd.DataFrame]:
        labels, probabilities = self.decide(made, reject)
        answers = pd.DataFrame({"label": labels}, dtype=object if labels.dtype == object else None)
        return answers, pd.DataFrame(probabilities.round(8), columns=self.names)

    def windows(self, made: Assessment, reject: float | None, taken: Container[str]) -> list[Found]:
        labels, probabilities = self.decide(made, reject)
        headers = [f"{name} (probability)" if name in taken else name for name in self.names]
        return [
            {
                "label": None if label is None else str(label),
                "probability": max(shares) if label is None else shares[self.names.index(str(label))],
                **dict(zip(headers, shares, strict=True)),
            }
            for label, shares in zip(labels, probabilities.round(4).tolist(), strict=True)
        ]


@with_init
class Model(ClipModel, SequenceClassifier):
    """A method's fitted steps, front end included, with probabilities calibrated on held-out speakers.

    Get one from `train` or `load_model`. The probabilities keep the order of the scores, so the likeliest class is
    the label, unless a `sensitivity` was asked for. For a sequence that is unlike the training data, they are drawn
    towards even, and under a `sensitivity` its label is None.

    Parameters
    ----------
    steps : list of dict
        Each has a `name`, the estimator to `use`, and optionally its `params`.
    sample_rate : int, optional
        The rate at which audio is analysed, in Hz. By default the training data settles it.
    balanced : bool, default=True
        Whether the probabilities assume equally likely classes, or the shares that training had.
    adapt : str, optional
        The column whose values are the cohorts of an `Adapted` last step.
    positive : str, optional
        Of two classes, the one that `sensitivity` is for.
    sensitivity : float, optional
        Label by the threshold that gave at least this share of `positive` on held-out training data.
    n_folds : int, default=3
        The number of folds that probabilities are calibrated on. `KernelSumSVM` needs none, since it gives each
        speaker's held-out scores in closed form.
    random_state : int, RandomState or None, default=0
        Seeds the folds and the steps.

    Attributes
    ----------
    classes_ : array of shape (n_classes,)
        The labels, in the order of the probabilities' columns.
    pipeline_ : Pipeline
        The fitted steps.
    sample_rate_ : int or None
        The rate at which audio is analysed; None for a model of frames.
    about_ : dict
        The release and the corpus that made the model, and its held-out `scores` with their `protocol`.
    training_hashes_ : dict
        Short hashes of the training recordings and speakers, so that `score` can report an overlap.

    Examples
    --------
    >>> model = seqkern.train(X, y, speakers, method="gmm", n_components=2)
    >>> model.predict(X[:2]).tolist()
    ['up', 'down']
    >>> model.predict_proba(X[:2]).round(1).tolist()
    [[0.0, 1.0], [1.0, 0.0]]
    """

    head_: ClassHead

    steps: Sequence[dict[str, Any] | Step]
    _: KW_ONLY
    sample_rate: Count | None = None
    balanced: bool = True
    adapt: str | None = None
    positive: str | None = None
    sensitivity: Annotated[float, Field(gt=0, lt=1)] | None = None
    n_folds: Count = 3
    random_state: Seed = 0

    def fit(self, X: Sequences | Corpus, y: Any = None) -> Self:
        """Fit the steps on all the data, and calibrate them on held-out parts of it.

        Parameters
        ----------
        X : list of sequences, or Corpus
            Anything that `make_corpus` takes, or what it gives.
        y : array of shape (n_sequences,), optional
            The labels. A corpus brings its own.

        Returns
        -------
        self
        """
        corpus = training_corpus(self, X)
        labels = label_array(corpus.labels if y is None else y, len(corpus))
        self._index_classes(labels)
        positive_class(labels, self.positive, self.sensitivity)
        metric: Metric = "uar" if self.balanced else "accuracy"
        task = Classification(Options(metric=metric, positive=self.positive, sensitivity=self.sensitivity))
        fitted = task.fit(
            self, for_adapting(corpus, self.adapt) if self.adapt else corpus, labels, self.classes_
        )
        if self.sensitivity and not self.familiarity_ and isinstance(self.pipeline_[0], BaseFrontEnd):
            raise SeqkernError(
                f"--sensitivity: {corpus.title} is too small to learn what is unlike it, so the model could clear "
                f"anything. It takes {FEWEST_EXAMPLES} sequences or more."
            )
        if self.familiarity_ and fitted.held_out:
            features, vectors = (
                [each for each in side if not each.copy] for side in (fitted.features, fitted.vectors)
            )
            with doing("learning to notice unfamiliar input"):
                self.novelty_ = Novelty.learn(
                    self.pipeline_, features, vectors, labels, fitted.held_out, self._seed
                )
        return self

    @property
    def temperature_(self) -> float:
        """What the scores' gaps to the best are divided by."""
        return self.head_.calibration.single[0]

    def predict(self, X: Any, sample_rate: int | None = None, groups: Any = None) -> Array:
        """Give each sequence's label.

        Parameters
        ----------
        X : list of sequences, path or Corpus
            Paths, `Waveform` records, ``(samples, rate)`` pairs or frames; or one file, folder or manifest.
        sample_rate : int, optional
            The rate of audio that is given as plain arrays, in Hz. It may be left out only if training had
            plain arrays too, whose rate is then assumed.
        groups : array of shape (n_sequences,), optional
            For a model that adapts, each sequence's speaker. A manifest or `Utterance` records bring their own.

        Returns
        -------
        array of shape (n_sequences,)
            The labels. Under a `sensitivity`, a sequence that is unlike the training data has None.
        """
        made = self.assess(X, sample_rate, groups)
        if self.head_.withholds:
            say_unfamiliar(self.head_, made)
        return self.decide(made)[0]

    def predict_proba(self, X: Any, sample_rate: int | None = None, groups: Any = None) -> Array:
        """Give each class's calibrated probability.

        Parameters
        ----------
        X : list of sequences, path or Corpus
            As for `predict`.
        sample_rate : int, optional
            As for `predict`.
        groups : array of shape (n_sequences,), optional
            As for `predict`.

        Returns
        -------
        array of shape (n_sequences, n_classes)
            The columns follow `classes_`.
        """
        assessment = self.assess(X, sample_rate, groups)
        say_unfamiliar(self.head_, assessment)
        return self.decide(assessment)[1]

    def score(self, X: Any, y: Any, sample_weight: Any = None) -> float:
        """Give the accuracy, in which a sequence that gets no label counts as wrong.

        Parameters
        ----------
        X : list of sequences, path or Corpus
            As for `predict`.
        y : array of shape (n_sequences,)
            The true labels.
        sample_weight : array of shape (n_sequences,), optional
            How much each sequence counts.

        Returns
        -------
        float
        """
        labels = self.predict(X)
        true = label_array(y, len(labels))
        # Labels that were read from files are text, even where they look like numbers.
        is_right = (labels == true) | (pd.notna(labels) & (labels.astype(str) == true.astype(str)))
        return float(np.average(is_right, weights=sample_weight))

    def _purpose(self) -> list[str]:
        if not self.sensitivity:
            return super()._purpose()
        return [
            *super()._purpose(),
            f"Its threshold is for a sensitivity of at least {self.sensitivity:.0%} to {self.positive}",
        ]


class Classification(ClipTask):
    predicts, switch, model_type = "classes", None, Model
    takes = {"metric", "grid", "adapt", "per", "positive", "sensitivity", "reject", "explain"}
    default_methods = [DEFAULT_METHOD, "gmm", "mean-svm", "chance"]
    measures = {"accuracy": "Accuracy", "uar": "UAR"}
    meaning = "Scores are in per cent. UAR is the mean of the classes' recalls."

    @property
    def metric(self) -> str:
        if self.options.metric not in (None, *get_args(Metric)):
            raise SeqkernError(unknown("metric", str(self.options.metric), get_args(Metric)))
        return self.options.metric or "uar"

    def read(self, data: Data, base: DataOptions) -> Corpus:
        corpus = as_corpus(*data, load=partial(load_corpus, options=base))
        label_array(corpus.table["label"], len(corpus))
        return replace(corpus, targets={}, table=corpus.table.drop(columns=STRATUM, errors="ignore"))

    def comparable(self, training: Corpus, testing: Corpus) -> tuple[Corpus, Corpus, list[str]]:
        return with_shared_classes(training, testing)

    def for_training(self, corpus: Corpus) -> Corpus:
        positive_class(corpus.labels, self.options.positive, self.options.sensitivity)
        return for_adapting(corpus, self.options.adapt) if self.options.adapt else corpus

    def for_scoring(self, model: Model, corpus: Corpus) -> tuple[Corpus, list[str]]:
        positive_class(model.classes_, self.options.positive)
        notes: list[str] = []
        if self.options.reject is None:  # Otherwise they show how much that should be refused is answered.
            kept, notes = without_unknown_labels(corpus.table, model.head_.names)
            corpus = corpus.subset(kept.to_numpy())
        return corpus, notes + adapting_notes(corpus, model.adapt)

    def grouped(self, corpus: Corpus) -> Corpus:
        if self.options.per:
            check_one_label(corpus, self.options.per)
        return super().grouped(corpus)

    def advice(self, corpus: Corpus) -> list[str]:
        return adapting_notes(corpus, self.options.adapt) if self.options.adapt else adapting_advice(corpus)

    def confound_questions(self, corpus: Corpus) -> dict[str, Array]:
        return {"the classes apart": corpus.labels}

    def checked(self, method: Method) -> Method:
        if regresses(method):
            raise SeqkernError("It predicts numbers: use --regress.")
        return for_accuracy(method) if self.metric == "accuracy" else method

    def train(self, chain: list[DeclaredStep], corpus: Corpus, y: Any, seed: Any) -> Model:
        positive = None if self.options.positive is None else str(self.options.positive)
        return Model(
            [as_data(each.step) for each in chain],
            sample_rate=corpus.sample_rate,
            balanced=self.metric == "uar",
            adapt=self.options.adapt,
            positive=positive,
            sensitivity=self.options.sensitivity,
            random_state=seed,
        ).fit(corpus, y)  # Labels from Python keep their type, where the corpus has them as text.

    def head(self, held_out: HeldOut, targets: Array, speakers: Array, corpus: Corpus) -> Head:
        classes, scores = np.asarray(held_out.classes), held_out.scores
        columns = class_columns(targets, classes)
        people = Pools.of_speakers(speakers, columns)
        head = ClassHead(classes, Calibration.learn(scores, columns, self.metric == "uar", people), None, [])
        if not (wanted := self.options.sensitivity):
            return head
        positive, thresholds = str(self.options.positive), []
        for pools in (Pools.of(held_out.rows), people):
            is_positive = targets[pools.firsts].astype(str) == positive
            chances = head.calibration.probabilities(pools.mean(scores), pools.sizes)[
                :, head.names.index(positive)
            ]
            thresholds.append(threshold_for(wanted, chances[is_positive], chances[~is_positive]))
        return replace(head, positive=positive, thresholds=thresholds)

    def lines(
        self, head: ClassHead, made: Assessment, places: pd.DataFrame, targets: Array, pools: Pools
    ) -> Answers:
        labels, probabilities = head.decide(made, self.options.reject)
        true = targets[pools.firsts].astype(str)
        table = places.assign(
            label=true.astype(object),
            predicted=pd.Series([None if label is None else str(label) for label in labels], dtype=object),
            margin=margins(
                head.calibration.moved(made.scores, made.sizes), class_columns(true, np.array(head.names))
            ),
        )
        if head.thresholds:
            table["threshold"] = head.threshold(made.sizes).round(6)
        return Answers(table, pd.DataFrame(probabilities, columns=head.names))

    def judged(self, lines: pd.DataFrame) -> pd.DataFrame:
        # A label that the model doesn't know has no margin.
        return super().judged(lines if self.options.reject is None else lines[lines["margin"].notna()])

    def scores(self, lines: pd.DataFrame) -> dict[str, Any]:
        return class_row(lines)

    def positive(self, corpus: Corpus, model: Any = None) -> str | None:
        """The class whose recall is the sensitivity, if there are two."""
        if model is None:
            return positive_class(corpus.labels, self.options.positive)
        labels, classes = corpus.labels, model.head_.names
        named = model.positive if self.options.positive is None else self.options.positive
        return positive_class(np.append(labels[np.isin(labels, classes)], classes), named)

    def two_class_scores(self, answers: Answers, positive: str) -> dict[str, Any]:
        lines = self.judged(answers.table)
        chances = answers.probabilities.reindex(columns=[positive], fill_value=0.0)[positive][lines.index]
        return {"positive": positive, **two_class_row(lines, chances.to_numpy(), positive)}

    def further_scores(self, answers: Answers, corpus: Corpus, model: Any = None) -> dict[str, Any]:
        lines, found = answers.table, super().further_scores(answers, corpus, model)
        if self.options.reject is not None:
            answered, known = 100.0 * lines["predicted"].notna(), lines["margin"].notna()
            found = {
                "answered": round(answered[known].mean(), 2),
                "unknown_answered": round(answered[~known].mean(), 2),
            }
        is_asked = (
            self.options.per or self.options.positive is not None or (model and model.positive is not None)
        )
        if is_asked and (positive := self.positive(corpus, model)):
            found |= self.two_class_scores(answers, positive)
        return found | ({"unanswered": int(lines["predicted"].isna().sum())} if "threshold" in lines else {})

    def p_value(self, first: pd.DataFrame, second: pd.DataFrame) -> float:
        return swapping_p(correctness(first), correctness(second), self.metric)

    def losses(self, lines: pd.DataFrame) -> Array:
        wrong = (lines["predicted"] != lines["label"]).astype(float)
        # For UAR, a value is no worse for having the harder classes.
        return (
            wrong
            - (wrong.groupby(lines["label"]).transform("mean") if self.metric == "uar" else wrong.mean())
        ).to_numpy()

    def guess(self, lines: pd.DataFrame) -> float:
        shares = lines["label"].value_counts(normalize=True)
        return 100 * (1 / len(shares) if self.metric == "uar" else shares.max())

    def expectation(self, scores: dict[str, Any], guess: float, each: str) -> str:
        name = "a UAR" if self.metric == "uar" else "an accuracy"
        return f"{name} of {score_text(scores, self.metric)} per cent{each}, where guessing gives {guess:.1f}"


def positive_class(labels: Array, named: str | None, sensitivity: float | None = None) -> str | None:
    """The class to detect: the one that was named, or else the rarer. None where there aren't two."""
    classes, counts = np.unique(labels.astype(str), return_counts=True)
    if sensitivity is not None and (named is None or not 0 < sensitivity < 1):
        raise SeqkernError(
            "--sensitivity takes a share between 0 and 1, such as 0.9, of the class named with --positive."
        )
    if len(classes) != 2:
        if named is not None:
            raise SeqkernError(
                f"--positive needs two classes, and there are {some(list(classes))}. --map merges classes."
            )
        return None
    if named is not None and str(named) not in classes:
        raise SeqkernError(f"--positive: {unknown('class', str(named), classes.tolist())}")
    return str(classes[int(counts[1] <= counts[0])] if named is None else named)


def threshold_for(sensitivity: float, positives: Array, negatives: Array) -> float:
    """The probability that a new positive reaches with at least that chance, from those of held-out cases."""
    if len(positives) == 0:
        raise SeqkernError("There are too few speakers of the positive class to choose a threshold on.")
    if len(negatives) and negatives.max() < positives.min():
        between = float(negatives.max() + positives.min()) / 2
        return between if negatives.max() >= 0.5 else min(between, 0.5)
    # Asking for a sensitivity never detects fewer than taking the likelier class would.
    return min(float(np.quantile(positives, 1 - sensitivity, method="weibull")), 0.5)
