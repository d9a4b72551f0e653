"""The tables of a comparison of methods. Each function gives none where it has nothing to show."""

from collections.abc import Callable
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from seqkern.core.messages import count_of
from seqkern.corpus.corpus import plural
from seqkern.metrics.classes import TWO_CLASS_MEASURES
from seqkern.metrics.comparisons import by_target, in_order
from seqkern.metrics.events import EVENT_MEASURES
from seqkern.metrics.intervals import SIGNIFICANCE
from seqkern.metrics.wording import METRIC_TITLES, number, p_value, score_text, signed
from seqkern.report.sheets import Sheet

if TYPE_CHECKING:
    from seqkern.report.comparison import Comparison
    from seqkern.report.results import Evaluation, EventEvaluation

_MOST_SUSPECTS = 20
_NUMBERS = {"Value": "label", "Predicted": "predicted", "From": "low", "To": "high"}


def rankings(result: "Evaluation") -> list[Sheet]:
    measures, sheets = result.task.measures, []
    header = ["Method", *measures.values(), "From first", "p", "Seconds"]
    for target, part in by_target(result.summary):
        rows = [
            [
                line["method"],
                *(score_text(line, name) for name in measures),
                number(line["difference"], ".2f" if target else ".1f"),
                p_value(line["p"]),
                number(line["seconds"], ".1f"),
            ]
            for line in part.to_dict("records")
        ]
        sheets.append(
            Sheet(", ".join([part["corpus"].iloc[0], *target.values(), result.protocol]), header, rows)
        )
    sheets[0].notes.append(f"{result.task.meaning} {_how_compared(result)}")
    return sheets


def _how_compared(result: "Comparison") -> str:
    n_speakers = result.answers[result.best].table["speaker"].nunique()
    unit = result.grouped.unit if n_speakers > 1 else result.task.row
    text = f"The 95% intervals are over {plural(unit)}."
    if len(result.answers) > 1:
        text += (
            f" p is for the difference in {METRIC_TITLES[result.metric]} from the first method, swapping results by "
            f"{unit}, with Holm's correction. The best of several scores is a little optimistic."
        )
    least_p = 2.0 ** (1 - n_speakers) * (len(result.answers) - 1)
    if n_speakers > 1 and least_p >= SIGNIFICANCE:
        text += f" With {n_speakers} {plural(unit)} and this many methods, no p can be below {min(least_p, 1):.2g}."
    return f"{text} Seconds cover all folds." if result.runs else text


def two_classes(result: "Evaluation") -> list[Sheet]:
    if result.two_classes.empty:
        return []
    lines, wanted = result.two_classes.to_dict("records"), result.task.options.sensitivity
    rows = [[line["method"], *(score_text(line, name) for name in TWO_CLASS_MEASURES)] for line in lines]
    positive, rule = lines[0]["positive"], "The likelier class is taken."
    if wanted:
        rule = (
            f"Each fold's threshold was chosen on its training side, for a sensitivity of at least {wanted:.0%}. What "
            "is unlike the training data gets no answer, and counts as neither detected nor cleared."
        )
    note = (
        f"Per cent, with 95% intervals. Sensitivity is the recall of {positive}, and specificity that of the "
        f"other class. {rule}"
    )
    return [Sheet(f"Detecting {positive}", ["Method", *TWO_CLASS_MEASURES.values()], rows, notes=[note])]


def breakdowns(result: "Evaluation") -> list[Sheet]:
    sheets = []
    for column in result.by:
        for target, scores in by_target(result.breakdown[result.breakdown["by"] == column]):
            methods = [method for method in result.summary["method"].unique() if method != "chance"] or [
                "chance"
            ]
            lines = {(line["value"], line["method"]): line for line in scores.to_dict("records")}
            values = in_order(set(scores["value"]))
            rows = [
                [
                    value,
                    str(lines[value, methods[0]]["n"]),
                    *(score_text(lines[value, m], result.metric) for m in methods),
                ]
                for value in values
            ]
            rows.append(["p", "", *(p_value(lines[values[0], method]["p"]) for method in methods)])
            title = f"{METRIC_TITLES[result.metric]}{_of(target) or ' (%)'} by {column}"
            note = f"With 95% intervals. p is for the errors differing this much by {column} through chance."
            sheets.append(Sheet(title, [column, "Tested", *methods], rows, notes=[note]))
    return sheets


def classes(result: "Evaluation") -> list[Sheet]:
    lines = {
        line["label"]: line for line in result.by_class.to_dict("records") if line["method"] == result.best
    }
    rows = [
        [label, *(str(lines[label][name]) for name in ("n", "given", "right"))]
        + [number(lines[label][name], ".1f") for name in ("precision", "recall", "f1")]
        for label in in_order(set(lines))
    ]
    header = ["Class", "Tested", "Given this label", "Right", "Precision", "Recall", "F1"]
    return (
        [Sheet(f"Each class under {result.best}", header, rows, notes=["The last three are in per cent."])]
        if rows
        else []
    )


def confounds(result: "Comparison") -> list[Sheet]:
    rows = [
        [
            line.cue.capitalize()[0] + line.cue[1:],
            line.tells,
            "possible confound" if line.found else "no",
            f"{line.uar:.1f}",
            f"{line.chance:.1f}",
        ]
        for line in result.confounds.itertuples()
    ]
    note = (
        "A simple classifier was given each of these alone, in the same folds. One is reported if its UAR is clearly "
        "above chance, and at least halfway to 100, or if it is 90 or more for one class against the rest."
    )
    header = ["What shouldn't matter", "Asked to tell", "Reported", "UAR", "Chance"]
    return [Sheet("Can the label be told from something else?", header, rows, 3, [note])] if rows else []


def importance(result: "Evaluation") -> list[Sheet]:
    sheets, metric = [], result.metric
    title = METRIC_TITLES[metric]
    for target, part in by_target(result.kernel_importance.query("method == @result.best")):
        rows = [
            [
                line["kernel"],
                f"{line['weight']:.2f}",
                *(score_text({metric: line[side]}, metric, False) for side in ("alone", "without")),
            ]
            for line in sorted(part.to_dict("records"), key=lambda line: -line["alone"])
        ]
        note = (
            "Held-out scores from each kernel's part of the fitted model, with no threshold and no doubt. Kernels "
            "overlap, so few are missed."
        )
        header = ["Kernel", "Weight", f"{title} alone", f"{title} without"]
        sheets.append(Sheet(f"The kernels of {result.best}{_of(target)}", header, rows, notes=[note]))
    for target, part in by_target(result.feature_importance):
        whole = best_line(result, target)[metric]
        rows = [
            [
                line["features"],
                score_text(line, metric),
                signed(line[metric] - whole, "+.2f" if target else "+.1f"),
            ]
            for line in sorted(part.to_dict("records"), key=lambda line: line[metric])
        ]
        note = "Held-out scores when each test sequence gets those features from a random training sequence."
        header = ["Swapped", title, "Change"]
        sheets.append(Sheet(f"The features of {result.best}{_of(target)}", header, rows, notes=[note]))
    return [sheet for sheet in sheets if sheet.rows]


def suspects(result: "Evaluation", link: Callable[[dict[str, Any]], str]) -> list[Sheet]:
    """The answers that disagree most with their labels. `link` gives the address of a row of the corpus."""
    answers, unit = result.answers[result.best], result.grouped.unit.capitalize()
    places = result._named_rows.drop_duplicates("name").set_index("name")
    sheets = []
    for target, part in by_target(answers.table):
        if target:
            outside = np.maximum(part["low"] - part["label"], part["label"] - part["high"])
            worst = part.loc[outside[outside > 0].nlargest(_MOST_SUSPECTS).index]
            shown = {name: worst[column].map("{:.4g}".format) for name, column in _NUMBERS.items()}
            note = "The values that lie farthest outside their 90% intervals. One in ten should lie outside."
        else:
            worst = part[(part["label"] != part["predicted"]) & part["predicted"].notna()].nlargest(
                _MOST_SUSPECTS, "margin"
            )
            others = [each.table for method, each in result.answers.items() if method != "chance"]
            wrong = np.sum([other["label"] != other["predicted"] for other in others], axis=0)
            shown = {"Label": worst["label"], "Predicted": worst["predicted"]}
            shown["Probability"] = [
                f"{answers.probabilities.loc[row, label]:.2f}" for row, label in worst["predicted"].items()
            ]
            shown["Methods wrong"] = (
                [f"{wrong[row]} of {len(others)}" for row in worst.index] if others else ""
            )
            note = "The errors that it was surest of. Where every method is wrong, check the label."
        cells = pd.DataFrame(
            {(result.task.options.per or "sequence").capitalize(): worst["name"]}
            | {unit: worst["speaker"]}
            | shown
        )
        cells = cells.loc[:, (cells != "").any() | cells.empty]
        sounds = [link(place) for place in places.loc[worst["name"]].to_dict("records")]
        n_labels = len(
            cells.columns.intersection([cells.columns[0], unit, *([] if target else ["Label", "Predicted"])])
        )
        title = f"Labels to check, by {result.best}{_of(target)}"
        sheets.append(
            Sheet(
                title,
                list(cells),
                cells.to_numpy().tolist(),
                n_labels,
                [note if len(cells) else "None."],
                sounds if any(sounds) else [],
            )
        )
    return sheets


def event_scores(result: "EventEvaluation") -> list[Sheet]:
    """A column for each method, since the measures are many."""
    lines, corpus = result.summary.to_dict("records"), result.corpus
    rows = [[title, *(score_text(line, name) for line in lines)] for name, title in EVENT_MEASURES.items()]
    if result.runs:
        rows += [
            ["p", *(p_value(line["p"]) for line in lines)],
            ["Seconds", *(number(line["seconds"], ".1f") for line in lines)],
        ]
    within = f"{result.tolerance:g} {'s' if corpus.sample_rate or corpus.frame_rate else 'frames'}"
    events = count_of(lines[0]["n_true"], "event")
    title = f"{lines[0]['corpus']}, {result.protocol}: {events}, with onsets matched within {within}"
    note = (
        "All but the false alarms are in per cent. The label error is the edit distance between the true and the "
        f"found labels. A false alarm is a found event that overlaps no true one. {_how_compared(result)}"
    )
    return [Sheet(title, ["Measure", *result.summary["method"]], rows, notes=[note])]


def event_breakdowns(result: "EventEvaluation") -> list[Sheet]:
    return [
        Sheet(
            f"{method} by {column}",
            [column, *EVENT_MEASURES.values()],
            [
                [line["value"], *(score_text(line, name) for name in EVENT_MEASURES)]
                for line in part.to_dict("records")
            ],
        )
        for (column, method), part in (
            result.breakdown.groupby(["by", "method"], sort=False) if result.by else []
        )
    ]


def event_classes(result: "EventEvaluation") -> list[Sheet]:
    rows = result.by_class.astype(str).to_numpy().tolist()
    return (
        [Sheet(f"Each class under {result.best}", ["Label", "True", "Found", "Matched"], rows)]
        if rows
        else []
    )


def best_line(result: "Evaluation", target: dict[str, str]) -> dict[str, Any]:
    """The best method's line of the summary, for a target."""
    lines = result.summary.to_dict("records")
    return next(line for line in lines if line["method"] == result.best and target.items() <= line.items())


def _of(target: dict[str, str]) -> str:
    return f" for {target['target']}" if target else ""
