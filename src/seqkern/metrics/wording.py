"""Scores as text."""

import math
from collections.abc import Mapping
from typing import Any

import pandas as pd

from seqkern.metrics.significance import interval_columns

METRIC_TITLES = {"accuracy": "Accuracy", "uar": "UAR", "ccc": "CCC", "mae": "MAE", "rmse": "RMSE", "f1": "F1"}
# The columns that hold each metric of classes, and its interval.
METRIC_COLUMNS = {metric: interval_columns(metric) for metric in ("accuracy", "uar")}


def with_interval(value: float, low: float, high: float) -> str:
    return "–" if pd.isna(value) else f"{value:.1f} ({low:.1f}–{high:.1f})"


def number(value: float, form: str = "g") -> str:
    return "–" if pd.isna(value) else format(value, form)


def signed(value: float, form: str = "+.1f") -> str:
    return number(value, form).replace("-", "−")


def p_value(p: float) -> str:
    return "< 0.001" if p < 0.001 else number(p, ".3f")


def score_text(line: Mapping[str, Any], metric: str, interval: bool = True) -> str:
    """A metric's value from a line of scores, in the digits that suit it."""
    value, low, high = (line.get(column, math.nan) for column in interval_columns(metric))
    if metric == "coverage":
        return number(value, ".1f")
    if metric == "label_error":
        return f"{value:.2f} ({low:.2f}–{high:.2f})" if not pd.isna(value) else "–"
    if metric not in ("ccc", "mae", "rmse"):
        return with_interval(value, low, high) if interval else number(value, ".1f")
    digits = 2 if metric == "ccc" or not value else max(2 - math.floor(math.log10(value)), 0)
    value, low, high = (signed(each, f".{digits}f") for each in (value, low, high))
    return f"{value} ({low} to {high})" if interval and low != "–" else value
