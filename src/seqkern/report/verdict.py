"""The sentences that a report opens with: the best method, what to expect of it, and what to worry about."""

from typing import TYPE_CHECKING, Any

from seqkern.corpus.corpus import plural
from seqkern.metrics.comparisons import by_target
from seqkern.metrics.intervals import SIGNIFICANCE
from seqkern.metrics.significance import interval_columns
from seqkern.metrics.wording import METRIC_TITLES

if TYPE_CHECKING:
    from seqkern.report.comparison import Comparison
    from seqkern.report.results import Evaluation

# An interval this wide, in points or in hundredths of CCC, says little.
_WIDE = 20


def opening(result: "Comparison") -> list[str]:
    sentences, doubts = [], []
    for target, part in by_target(result.summary):
        ranked = part.to_dict("records")
        best, *others = [line for line in ranked if line["method"] != "chance"] or ranked
        guess = result.task.guess(result.answers[result.best].table)
        sentences += [_standing(best, others, ranked[0], target)] if result.runs else []
        sentences.append(_expectation(result, best, guess))
        _, low, high = (best[column] * (100 if target else 1) for column in interval_columns(result.metric))
        if not low > guess:
            doubts.append(
                f"{best['method']} is not clearly better than guessing{' for ' + target['target'] if target else ''}"
            )
        elif high - low > _WIDE:
            more = f"{plural(result.grouped.unit)} or {plural(result.task.row)}"
            doubts.append(f"the interval is wide, and more {more} would narrow it")
    return [*sentences, _worry(result, doubts)]


def more_data(result: "Evaluation") -> list[str]:
    """What the best method's learning curve says."""
    sentences = []
    for target, curve in by_target(result.learning_curves.query("method == @result.best")):
        if len(curve) > 2:
            half, whole = (curve.iloc[place][result.metric] for place in (-3, -1))
            change = f"{whole - half:+.2f}" if target else f"{whole - half:+.1f} points"
            rising = (whole - half) * (100 if target else 1) >= 2
            advice = "more is likely to help" if rising else "more of the same is likely to help little"
            name = f" for {target['target']}" if target else ""
            sentences.append(
                f"Doubling the training data changed {METRIC_TITLES[result.metric]}{name} by {change}, so {advice}."
            )
    return sentences


def _standing(
    best: dict[str, Any], others: list[dict[str, Any]], first: dict[str, Any], target: dict[str, str]
) -> str:
    subject = f"For {target['target']}, the" if target else "The"
    if not others:
        return f"{subject} method is {best['method']}."
    close = [line["method"] for line in others if not line["p"] < SIGNIFICANCE or first is not best]
    lead = f"but not clearly ahead of {' or '.join(close)}" if close else "clearly ahead of the others"
    return f"{subject} best method is {best['method']}, {lead}."


def _expectation(result: "Comparison", best: dict[str, Any], guess: float) -> str:
    speakers, per = result.grouped.table["speaker"].to_numpy(), result.task.options.per
    are_new = all(speakers != "") and all(
        set(speakers[train]).isdisjoint(speakers[test]) for train, test in result.folds
    )
    where = f"On more {plural(result.task.row)} from the same sources"
    if are_new and result.folds:
        where = f"On new {plural(result.grouped.unit)} like these"
    return f"{where}, expect {result.task.expectation(best, guess, f' with one decision a {per}' if per else '')}."


def _worry(result: "Comparison", doubts: list[str]) -> str:
    if cues := [line.cue for line in result.confounds.itertuples() if line.found]:
        return f"Don't rely on this yet: the label can also be told from {' and from '.join(dict.fromkeys(cues))}."
    if result.corpus.synthetic:
        return "The data is synthetic, so this says nothing about real recordings."
    if doubts:
        return f"Take care: {'; '.join(dict.fromkeys(doubts))}."
    checked = "No confound was found, but data" if len(result.confounds) else "Data"
    return f"{checked} that is gathered in another way may score lower."
