"""What `evaluate` and `score` give."""

import html
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import pandas as pd

from seqkern.corpus.corpus import Corpus, corpus_title
from seqkern.corpus.groups import pool_names
from seqkern.corpus.unions import with_folds
from seqkern.engine.outcomes import ScoreTable
from seqkern.io.tables.csv_files import write_csv
from seqkern.metrics.classes import by_class
from seqkern.metrics.comparisons import break_down, by_target, difference_tests, in_order
from seqkern.models.heads import beside
from seqkern.report import tables
from seqkern.report.comparison import Comparison, stacked
from seqkern.report.sheets import Sheet
from seqkern.tasks import explanations
from seqkern.tasks.classification import Classification
from seqkern.tasks.clips import ClipTask
from seqkern.tasks.task import Answers, Run, Task


class Evaluation(Comparison):
    """Methods on the same folds: what `evaluate` gives. Printing it shows the ranking, and a notebook the report.

    Parameters
    ----------
    task : Task
        What was predicted, with the `options` that it was asked for under.
    corpus : Corpus
        The data.
    answers : dict
        What each method said, beside the truth. Every score is made from these.
    protocol : str
        How the data was held out, in words.
    by : list of str
        The columns that `breakdown` goes by.
    notes : list of str
        What the figures can't show, and what was left out.
    folds : list of (train, test) arrays
        The rows of the corpus on each side of each fold.
    runs : dict
        What each method's last step gave in each fold.
    confounds : DataFrame
        One row for each thing that shouldn't matter, with the `uar` that it gives alone, and whether that was
        `found` to be too much.
    record : dict
        What it takes to repeat the run: the seed, each method's steps, and any command.

    Attributes
    ----------
    summary : DataFrame
        One row for each method and target, best first, with the scores, their 95% intervals, the `difference`
        from the best with its `p`, and `seconds`. Scores of classes are in per cent.

    Examples
    --------
    >>> result = seqkern.evaluate(X, y, speakers, methods=["vq"], by="speaker")
    >>> result.breakdown["value"].tolist()
    ['ann', 'bo', 'cy', 'di']
    >>> result.scores["vq"].scores.shape
    (24, 2)
    """

    task: ClipTask

    @cached_property
    def predictions(self) -> pd.DataFrame:
        """One row for each method and tested sequence, or pool.

        For classes, `margin` is how far the best other class's score lay above the true one's, and each class's
        probability follows. For numbers, there is a row for each `target`, with a 90% interval from `low` to `high`.
        """
        # A pool has no one place.
        places = self.corpus.table.set_index("name")[
            [] if self.task.options.per else ["path", "start", "end"]
        ]
        shares = pd.concat([each.probabilities for each in self.answers.values()], ignore_index=True)
        return beside(self._lines.join(places.dropna(axis=1, how="all"), on="name"), shares.round(6))

    @cached_property
    def scores(self) -> dict[str, ScoreTable]:
        """Each method's held-out score for every class or target, and every tested sequence."""
        return {name: ScoreTable.of(run.outcomes) for name, run in self.runs.items()}

    @cached_property
    def breakdown(self) -> pd.DataFrame:
        """Scores for each value of the `by` columns, with the `p` of the values' differing as much by chance."""
        if not self.by:
            return pd.DataFrame()
        return super().breakdown.merge(
            difference_tests(self._lines, self._named_rows, self.by, self.task.losses)
        )

    @cached_property
    def two_classes(self) -> pd.DataFrame:
        """Each method's AUC, sensitivity and specificity with their intervals. It is empty unless there are two."""
        if not (isinstance(self.task, Classification) and (positive := self.task.positive(self.corpus))):
            return pd.DataFrame()
        return pd.DataFrame(
            {"method": method} | self.task.two_class_scores(self.answers[method], positive)
            for method in self.summary["method"]
        )

    @cached_property
    def by_class(self) -> pd.DataFrame:
        """Each method's counts, precision, recall and F1 for each class."""
        return stacked(
            {name: by_class(each.table) for name, each in self.answers.items() if len(each.probabilities)}
        )

    @cached_property
    def learning_curves(self) -> pd.DataFrame:
        """Scores from fewer training speakers, for the sums of kernels, and with `explain` for the best method."""
        return self._explained(explanations.learning_curve)

    @cached_property
    def kernel_importance(self) -> pd.DataFrame:
        """For each kernel of a sum, its weight, and the held-out score with it `alone` and `without` it."""
        return self._explained(explanations.kernel_importance)

    @cached_property
    def feature_importance(self) -> pd.DataFrame:
        """With `explain`, the best method's held-out score when a group of features is another sequence's."""
        return self._explained(explanations.feature_importance)

    def _explained(self, explain: Callable[[ClipTask, Corpus, Run], pd.DataFrame]) -> pd.DataFrame:
        return stacked({name: explain(self.task, self.corpus, run) for name, run in self.runs.items()})

    def _arranged(self, summary: pd.DataFrame) -> pd.DataFrame:
        first, last = ["method", "accuracy", "uar"], ["difference", "p", "seconds", "n", "corpus", "protocol"]
        summary = summary[[*dict.fromkeys([*summary.filter(first), *summary.columns.drop(last)]), *last]]
        further = {name: self.task.further_scores(each, self.corpus) for name, each in self.answers.items()}
        return summary.join(pd.DataFrame([further[name] for name in summary["method"]]))

    def _printed(self) -> list[Sheet]:
        first, *others = tables.rankings(self)
        return [
            first,
            *(tables.two_classes(self) if "auc" in self.summary else []),
            *others,
            *tables.breakdowns(self),
        ]

    def _page(self, destination: Path | None) -> Any:
        from seqkern.report.reports import clip_page

        return clip_page(self, destination)

    def _write(self, folder: Path, destination: Path) -> None:
        super()._write(folder, destination)
        if all(self.corpus.table["path"]):
            write_csv(with_folds(self.corpus, self.folds).manifest(destination), folder / "folds.csv")


class EventEvaluation(Comparison):
    """Found events against true ones: what `evaluate` and `score` give with ``events=True``.

    Parameters
    ----------
    task : Task
        What was predicted, with the `options` that it was asked for under.
    corpus : Corpus
        The data.
    answers : dict
        What each method said, beside the truth. Every score is made from these.
    protocol : str
        How the data was held out, in words.
    by : list of str
        The columns that `breakdown` goes by.
    notes : list of str
        What the figures can't show, and what was left out.
    folds : list of (train, test) arrays
        The rows of the corpus on each side of each fold.
    runs : dict
        What each method's last step gave in each fold.
    confounds : DataFrame
        One row for each thing that shouldn't matter, with the `uar` that it gives alone, and whether that was
        `found` to be too much.
    record : dict
        What it takes to repeat the run: the seed, each method's steps, and any command.

    Attributes
    ----------
    summary : DataFrame
        One row a method, best first, with 95% intervals. `label_error` is the edit distance between the true and
        the found labels in per cent of the true ones. `precision`, `recall` and `f1` count onsets within the
        `tolerance`. `false_alarms` is the number of found events an hour that overlap no true one.

    Examples
    --------
    Each of two series has eight strokes, 60 frames apart, and an Audacity label file that times them in frames.

    >>> from pathlib import Path
    >>> for name, own in {"train": range(8), "test": range(8, 16)}.items():
    ...     Path(name).mkdir()
    ...     np.save(f"{name}/pen.npy", np.vstack([np.pad(X[i][:20], [(20, 20), (0, 0)]) for i in own]))
    ...     lines = [f"{60 * n + 20}\\t{60 * n + 40}\\t{y[i]}\\n" for n, i in enumerate(own)]
    ...     _ = Path(name, "pen.txt").write_text("".join(lines))
    >>> seqkern.evaluate("train", events=True, test="test").summary[["method", "n_true", "label_error", "f1"]]
       method  n_true  label_error     f1
    0    auto       8          0.0  100.0
    1  chance       8         50.0    0.0
    """

    @property
    def tolerance(self) -> float:
        """How many seconds a found event's onset may lie from a true one's of the same label."""
        return float(self._lines["tolerance"].iloc[0])

    @property
    def found(self) -> dict[int, pd.DataFrame]:
        """From each tested recording's row to the events that the best method found in it."""
        return self.answers[self.best].found

    @cached_property
    def predictions(self) -> pd.DataFrame:
        """One row a found event, whether it `matched` a true one, and its `method`. The baseline's are left out."""
        paths = self.corpus.table["path"]
        return pd.concat(
            [
                events.assign(method=name, path=paths[row])[["path", *events, "method"]]
                for name in self._learners
                for row, events in self.answers[name].found.items()
            ],
            ignore_index=True,
        )

    @cached_property
    def breakdown(self) -> pd.DataFrame:
        """The scores for each value of the `by` columns, and their `method`. The baseline's are left out."""
        if not self.by:
            return pd.DataFrame()
        scores = super().breakdown.query("method in @self._learners").reset_index(drop=True)
        return scores[[*scores.columns.drop("method"), "method"]]

    @cached_property
    def by_class(self) -> pd.DataFrame:
        """For each label, how many events were true, and how many the best method found and matched."""
        found, events = self.predictions.query("method == @self.best"), self.corpus.labels
        true = pd.Series([event.label for row in self.found for event in events[row]], dtype=object)
        counted = {
            "n_true": true,
            "n_found": found["label"],
            "n_matched": found["label"][found["matched"].astype(bool)],
        }
        counts = (
            pd.DataFrame({name: own.value_counts() for name, own in counted.items()}).fillna(0).astype(int)
        )
        return counts.loc[in_order(set(counts.index))].reset_index(names="label")

    @property
    def table(self) -> pd.DataFrame:
        """What `seqkern score` prints: the summary, and then any breakdown."""
        return pd.concat([self.summary, self.breakdown]).drop(columns="method")

    @property
    def _learners(self) -> list[str]:
        return [name for name in self.summary["method"] if name != "chance" or name == self.best]

    def _arranged(self, summary: pd.DataFrame) -> pd.DataFrame:
        of_methods = ["method", "difference", "p", "seconds"]
        scores = summary.columns.drop([*of_methods, "corpus", "protocol"])
        last = of_methods if self.runs else ["method"]
        return summary.assign(tolerance=self.tolerance)[[*scores, "tolerance", "corpus", "protocol", *last]]

    def _printed(self) -> list[Sheet]:
        return tables.event_scores(self) + tables.event_breakdowns(self)

    def _page(self, destination: Path | None) -> Any:
        from seqkern.report.reports import event_page

        return event_page(self)


@dataclass(repr=False)
class Score:
    """What `score` found.

    Parameters
    ----------
    summary : DataFrame
        Accuracy and UAR in per cent, with 95% intervals: one row in all, and one for each value of `by`.
        For numbers, it has CCC, MAE and RMSE for each target. With `reject`, it has the per cent `answered`, and
        that among sequences whose labels the model doesn't know. Under a threshold, it has the number of
        sequences that went `unanswered`, which count as wrong.
    predictions : DataFrame
        One row a sequence, with its `label` and what was `predicted`.
    notes : list of str
        What the figures can't show, such as speakers or recordings that the model was trained on.

    Examples
    --------
    >>> result = seqkern.score(seqkern.train(X, y, method="vq"), X, y)
    >>> result.notes[0]
    '24 of 24 sequences are duplicates of training data, which flatters the score.'
    """

    summary: pd.DataFrame
    predictions: pd.DataFrame
    notes: list[str]

    @property
    def table(self) -> pd.DataFrame:
        """What the command prints."""
        return self.summary

    def _repr_html_(self) -> str:
        notes = "".join(f"<p>Note: {html.escape(note)}</p>" for note in self.notes)
        return self.summary.to_html(index=False, na_rep="") + notes

    def __repr__(self) -> str:
        return "\n".join([self.summary.to_string(index=False), *(f"Note: {note}" for note in self.notes)])


def comparison_for(task: Task) -> type[Comparison]:
    return Evaluation if isinstance(task, ClipTask) else EventEvaluation


def score_of(
    task: Task, corpus: Corpus, name: str, model: Any, answers: Answers, by: list[str], notes: list[str]
) -> Score | Comparison:
    """The result for one trained model, which tables call `name`."""
    if not isinstance(task, ClipTask):
        return EventEvaluation(task, corpus, {name: answers}, "a trained model", by, notes)
    whole = {"by": "", "value": "all"} if by else {}
    summary = pd.DataFrame(
        {"model": name}
        | target
        | whole
        | (task.scores(judged) if len(judged := task.judged(part)) else {"n": 0})
        for target, part in by_target(answers.table)
    )
    if by:
        rows = corpus.table.assign(name=pool_names(corpus, task.options.per))
        parts = break_down(task.judged(answers.table).assign(method=name), rows, by, task.scores)
        summary = pd.concat([summary, parts.rename(columns={"method": "model"})], ignore_index=True)
    summary["corpus"] = corpus_title(corpus.title, corpus.synthetic)
    return Score(
        summary.join(pd.DataFrame([task.further_scores(answers, corpus, model)])), answers.table, notes
    )
