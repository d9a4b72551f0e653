"""What the estimators in older model files need in order to give the answers that they gave."""

from typing import Any

import numpy as np

from seqkern.core import registry
from seqkern.io.container import RECORDS

# Fitted values that are only ever positive. Format 1 has no checksum, so an edit shows only in its values.
_POSITIVE = ("temperature_", "scale_", "variance_", "variances_", "gamma_", "n_frames_")


def migrate(version: int, name: str, params: dict[str, Any], fitted: dict[str, Any]) -> None:
    """Bring one stored estimator up to date, by changing its parameters and fitted attributes in place."""
    for step in [_from_format_1, _from_format_2, _from_format_3][version - 1 :]:
        step(name, params, fitted)


def _from_format_1(name: str, params: dict[str, Any], fitted: dict[str, Any]) -> None:
    _check_values(name, fitted)
    if name in ("Model", "Search"):
        _shorten_names(params["steps"])
    if name == "Model" and fitted:
        fitted["training_hashes_"] = hashes = fitted.pop("heard_")
        last = fitted["pipeline_"][-1]
        if not np.array_equal(fitted["classes_"], last.classes_) or hashes["speakers"].ndim != 1:
            raise ValueError("the model's classes or hashes are not those of its steps")
        fitted["temperature_"] = float(fitted["temperature_"])
        # Only the command recorded its training data. In Python, the user named the rate of plain arrays.
        in_python = len(hashes["recordings"]) == 0
        fitted["audible_"] = True if params["sample_rate"] else None if in_python else False
        fitted["familiarity_"] = None
        fitted["sample_rate_"] = params["sample_rate"]
        fitted["array_rate_"] = params["sample_rate"] if in_python else None
    if name in ("VaryingShift", "MultipleVaryingShift"):
        params["follow_front_end"] = False
    if name in ("Standardize", "SVM", "ScoreVectorSVM", "KernelSumSVM"):
        params["bound"] = None
    if name == "Descriptors":
        params |= {"widen": False, "n_copies": 0}
    if name == "KernelSumSVM" and fitted:
        # The views' shares were folded into their factors.
        fitted["shares_"] = dict.fromkeys(fitted["means_"], 1.0)
    if name == "Views" and fitted:
        _rearrange_views(params, fitted)


def _from_format_2(name: str, params: dict[str, Any], fitted: dict[str, Any]) -> None:
    """Its models have a temperature and no power, and they record neither their training nor held-out scores."""
    if name == "EncoderStatistics":
        params |= {"precision": "float32", "n_copies": 0}
    if name == "Model" and fitted:
        shape = [fitted.pop("temperature_"), 1.0]
        fitted |= {
            "calibration_": {"single": shape, "pooled": shape},
            "thresholds_": None,
            "novelty_": None,
            "about_": {},
        }


def _from_format_3(name: str, params: dict[str, Any], fitted: dict[str, Any]) -> None:
    """Its models have no head, and hold dicts where there are records now."""
    if not fitted or name not in ("Model", "RegressionModel", "EventModel"):
        return
    if name == "EventModel":
        search, calibration = fitted.pop("search_"), fitted["calibration_"]
        parts = {
            "network": RECORDS["Network"](**search["network"]),
            "graph": RECORDS["Graph"](**search["graph"]),
        }
        fitted["segmenter_"] = RECORDS["Segmenter"](**search | parts)
        fitted["calibration_"] = RECORDS["Calibration"](**calibration) if calibration else None
        fitted["framing_"] = RECORDS["StreamFraming"](
            fitted["sample_rate_"], fitted["rate_"], fitted.pop("hop_"), fitted.pop("scaling_")
        )
        params["frame_rate"] = None if fitted["sample_rate_"] or fitted["rate_"] == 1 else fitted["rate_"]
        del fitted["rate_"]
        return
    if name == "Model":
        calibration = RECORDS["Calibration"](**fitted.pop("calibration_"))
        # A higher threshold detected fewer than the likelier class does, though a sensitivity is a least value.
        thresholds = [min(threshold, 0.5) for threshold in fitted.pop("thresholds_") or []]
        fitted["head_"] = RECORDS["ClassHead"](
            fitted["classes_"], calibration, params.get("positive"), thresholds
        )
    else:
        intervals = RECORDS["Intervals"](**fitted.pop("intervals_"))
        fitted["head_"] = RECORDS["NumberHead"](fitted["targets_"], intervals, fitted.pop("range_"))
        del fitted["means_"]
    if old := fitted["familiarity_"]:
        whole = RECORDS["Ellipsoid"](old["mean"], old["scale"], old["root"], old["limit"])
        liveliness = old["liveliness"] - 0.1 if "liveliness" in old else None
        fitted["familiarity_"] = RECORDS["Familiarity"](
            whole, old.get("quantiles"), old.get("lengths"), least_liveliness=liveliness
        )
    if old := fitted["novelty_"]:
        fitted["novelty_"] = RECORDS["Novelty"](**old, causes_doubt=True)


def _rearrange_views(params: dict[str, Any], fitted: dict[str, Any]) -> None:
    """Format 1 has one Fisher view, and prepares frames only by standardising them."""
    scaling, fisher, preparation = (
        fitted.pop("static_scaling_"),
        fitted.pop("fisher_"),
        registry.load("FramePreparation")(compress=False),
    )
    vars(preparation).update(n_features_in_=len(scaling.mean_), scaling_=scaling, axes_=None)
    fitted |= {"preparation_": preparation, "views_": params["views"]}
    fitted |= {"fishers_": {"fisher": [fitted["scaling_"], fisher]} if fisher else {}}
    fitted |= dict.fromkeys(["levels_", "convolutions_", "quantiles_"])


def _shorten_names(steps: list[dict[str, Any]]) -> None:
    """Format 1 names a step by a module that may have moved since."""
    for step in steps:
        module, _, name = step["use"].partition(":")
        if module.startswith("seqkern.") and name in registry.exports():
            step["use"] = name
        if step["use"] == "Search":
            _shorten_names(step["params"]["steps"])


def _check_values(name: str, fitted: dict[str, Any]) -> None:
    for key, value in fitted.items():
        numbers = isinstance(value, float) or (isinstance(value, np.ndarray) and value.dtype.kind == "f")
        if (numbers and np.isnan(value).any()) or (
            key in _POSITIVE and not np.all((value > 0) & (value < np.inf))
        ):
            raise ValueError(f"{name}.{key} has an impossible value")
    if "classes_" in fitted and not np.array_equal(np.unique(fitted["classes_"]), fitted["classes_"]):
        raise ValueError(f"the classes of {name} are not distinct and in order")
