"""The tables of a comparison of methods. Each function gives none where it has nothing to show."""

from collections.abc import Callable
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from seqkern.metrics.answers import pool_names
from seqkern.metrics.breakdown import in_order
from seqkern.metrics.intervals import SIGNIFICANCE
from seqkern.metrics.ranking import by_target
from seqkern.metrics.results import METRIC_TITLES
from seqkern.metrics.two_classes import MEASURES
from seqkern.metrics.wording import number, p_value, score_text, signed
from seqkern.report.sheets import Sheet

if TYPE_CHECKING:
    from seqkern.report.comparison import Evaluation

_MOST_SUSPECTS = 20
_NUMBERS = {"Value": "label", "Predicted": "predicted", "From": "low", "To": "high"}


def rankings(result: "Evaluation") -> list[Sheet]:
    n_speakers = result.predictions["speaker"].nunique()
    unit = "speaker" if n_speakers > 1 else "sequence"
    if result.corpus.targets:
        metrics, form, own = ["ccc", "mae", "rmse"], ".2f", {"Within interval": "coverage"}
        meaning = (
            "CCC is the concordance correlation: 1 for perfect predictions, and 0 for the mean, which `chance` gives. "
            "The share of true values within their 90% prediction interval is in per cent."
        )
    else:
        metrics, form, own = ["accuracy", "uar"], ".1f", {}
        meaning = "Scores are in per cent. UAR is the mean of the classes' recalls."
    note = (
        f"{meaning} The 95% intervals are over {unit}s. p is for the difference in {METRIC_TITLES[result.metric]} from "
        f"the first method, swapping results by {unit}, with Holm's correction. Seconds cover all folds. The best of "
        "several scores is a little optimistic."
    )
    least_p = 2.0 ** (1 - n_speakers) * (len(result.scores) - 1)
    if n_speakers > 1 and least_p >= SIGNIFICANCE:
        note += f" With {n_speakers} speakers and this many methods, no p can be below {min(least_p, 1):.2g}."
    header = ["Method", *map(METRIC_TITLES.__getitem__, metrics), *own, "From first", "p", "Seconds"]
    sheets: list[Sheet] = []
    for target, part in by_target(result.summary):
        rows = [
            [line["method"], *(score_text(line, metric) for metric in metrics)]
            + [number(line[column], ".1f") for column in own.values()]
            + [number(line["difference"], form), p_value(line["p"]), number(line["seconds"], ".1f")]
            for line in part.to_dict("records")
        ]
        title = ", ".join([part["corpus"].iloc[0], *target.values(), result.protocol])
        sheets.append(Sheet(title, header, rows, notes=[] if sheets else [note]))
    return sheets


def two_classes(result: "Evaluation") -> list[Sheet]:
    rows = [
        [line["method"], *(score_text(line, name) for name in MEASURES)]
        for line in result.two_classes.to_dict("records")
    ]
    wanted = result.question.sensitivity
    rule = (
        f"Each fold's threshold was chosen on its training side, for a sensitivity of {wanted:.0%}."
        if wanted
        else "The likelier class is taken."
    )
    note = (
        f"Per cent, with 95% intervals. Sensitivity is the recall of {result.positive}, and specificity that of the "
        f"other class. {rule}"
    )
    return (
        [Sheet(f"Detecting {result.positive}", ["Method", *MEASURES.values()], rows, notes=[note])]
        if rows
        else []
    )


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


def confounds(result: "Evaluation") -> list[Sheet]:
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
            "Held-out scores from each kernel's part of the fitted model. Kernels overlap, so few are missed."
        )
        header = ["Kernel", "Weight", f"{title} alone", f"{title} without"]
        sheets += [Sheet(f"The kernels of {result.best}{_of(target)}", header, rows, notes=[note])] * bool(
            rows
        )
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
        sheets += [
            Sheet(
                f"The features of {result.best}{_of(target)}",
                ["Swapped", title, "Change"],
                rows,
                notes=[note],
            )
        ] * bool(rows)
    return sheets


def suspects(result: "Evaluation", link: Callable[[dict[str, Any]], str]) -> list[Sheet]:
    """The answers that disagree most with their labels. `link` gives the address of a row of the corpus."""
    answers, table = result.answers[result.best], result.corpus.table
    places = table.set_axis(pool_names(result.corpus, result.question.per)).groupby(level=0).head(1)
    sheets = []
    for target, part in by_target(answers.table):
        if target:
            outside = np.maximum(part["low"] - part["label"], part["label"] - part["high"])
            worst = part.loc[outside[outside > 0].nlargest(_MOST_SUSPECTS).index]
            shown = {name: worst[column].map("{:.4g}".format) for name, column in _NUMBERS.items()}
            note = "The values that lie farthest outside their 90% intervals. One in ten should lie outside."
        else:
            worst = part[part["label"] != part["predicted"]].nlargest(_MOST_SUSPECTS, "margin")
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
            {(result.question.per or "sequence").capitalize(): worst["name"]}
            | {"Speaker": worst["speaker"]}
            | shown
        )
        cells = cells.loc[:, (cells != "").any() | cells.empty]
        sounds = [link(place) for place in places.loc[worst["name"]].to_dict("records")]
        n_labels = len(
            cells.columns.intersection([cells.columns[0], "Speaker", *["Label", "Predicted"] * (not target)])
        )
        title = f"Labels to check, by {result.best}{_of(target)}"
        sheets.append(
            Sheet(
                title,
                list(cells),
                cells.to_numpy().tolist(),
                n_labels,
                [note if len(cells) else "None."],
                sounds * any(sounds),
            )
        )
    return sheets


def best_line(result: "Evaluation", target: dict[str, str]) -> dict[str, Any]:
    """The best method's line of the summary, for a target."""
    lines = result.summary.to_dict("records")
    return next(line for line in lines if line["method"] == result.best and target.items() <= line.items())


def _of(target: dict[str, str]) -> str:
    return f" for {target['target']}" if target else ""
