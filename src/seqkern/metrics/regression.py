"""CCC, MAE and RMSE of one target's predictions, with intervals and a paired test over speakers."""

import numpy as np
import pandas as pd

from seqkern.core.records import Array
from seqkern.metrics.intervals import Mean, jackknife_reach, mean_of_ratios
from seqkern.metrics.significance import interval_columns, sign_flip_p, tallies, units_of


def regression_row(predictions: pd.DataFrame) -> dict[str, float]:
    """The three scores with their intervals, and the per cent of true values within their prediction intervals."""
    errors = (predictions["predicted"] - predictions["label"]).abs()
    mae, mse = (mean_of_ratios(*tallies(predictions, "accuracy", loss)) for loss in (errors, errors**2))
    found = {
        "ccc": _ccc_interval(predictions, mae.freedom),
        "mae": _positive(mae),
        "rmse": _positive(mse) ** 0.5,
    }
    row = {
        column: float(f"{value:.4g}")
        for name, values in found.items()
        for column, value in zip(interval_columns(name), values, strict=True)
    }
    if "low" in predictions:
        covered = predictions["label"].between(predictions["low"], predictions["high"])
        row["coverage"] = round(100 * covered[predictions["low"].notna()].mean(), 1)
    return {"n": len(predictions)} | row


def ccc_swapping_p(first: pd.DataFrame, second: pd.DataFrame) -> float:
    """The two-sided p of their difference in CCC, from swapping the two methods' predictions by speaker."""
    one, other = _by_unit(first), _by_unit(second)
    middle = (one + other).sum(axis=0) / 2
    return sign_flip_p((one - other) / 2, lambda sums: _ccc(middle + sums) - _ccc(middle - sums))


def _moments(predicted: Array, values: Array) -> Array:
    # In standard units, so that large values lose no digits.
    x, y = (np.array([predicted, values]) - values.mean()) / (values.std() or 1)
    return np.column_stack([np.ones(len(x)), x, y, x * x + y * y, x * y])


def _by_unit(predictions: pd.DataFrame) -> Array:
    moments = _moments(predictions["predicted"].to_numpy(float), predictions["label"].to_numpy(float))
    return pd.DataFrame(moments).groupby(units_of(predictions["speaker"])).sum().to_numpy()


def _ccc(sums: Array) -> Array:
    """Lin's concordance correlation coefficient, from sums of `_moments`."""
    _, x, y, squares, products = np.moveaxis(sums / sums[..., :1], -1, 0)
    return np.round(2 * (products - x * y) / np.maximum(squares - 2 * x * y, 1e-12), 12) + 0.0


def _ccc_interval(predictions: pd.DataFrame, freedom: float) -> Array:
    """A jackknife's over speakers, on Fisher's scale."""
    units = _by_unit(predictions)
    value = _ccc(units.sum(axis=0))
    if len(units) < 3:
        return np.array([value, np.nan, np.nan])
    whole, left_out = (
        np.arctanh(ccc.clip(-0.999999, 0.999999)) for ccc in (value, _ccc(units.sum(axis=0) - units))
    )
    reach = jackknife_reach(left_out, freedom)
    return np.array([value, *np.tanh([whole - reach, whole + reach])])


def _positive(mean: Mean) -> Array:
    """A mean loss and its interval, on a log scale, since a few speakers often have most of the error."""
    return mean.value * np.exp(np.array([0, -1, 1]) * mean.reach() / (mean.value or 1))
