"""Draw every figure of results, from scores and predictions alone."""

from pathlib import Path
from typing import Any

import pandas as pd

from seqkern.config import Config
from seqkern.evaluation.ranking import break_down, confusions
from seqkern.evaluation.results import read_results
from seqkern.planning.figures import BY_SPEAKER, CONFUSED
from seqkern.report.charts import draw_confusions, draw_published, draw_speakers
from seqkern.report.style import save_with_numbers
from seqkern.report.sweeps import draw_sweep, sweep_numbers
from seqkern.report.tables import table_numbers


def run(spec: dict[str, Any], outputs: list[Path]) -> None:
    config, folder = Config(**spec["config"]), outputs[0].parent
    scores = read_results(spec["folder"], "scores", spec["studies"])
    predictions = read_results(spec["folder"], "predictions", spec["studies"])
    for name, sweep in config.sweeps.items():
        numbers = sweep_numbers(name, sweep, scores, predictions)
        save_with_numbers(draw_sweep(sweep, numbers), numbers, folder / name)

    tables = [(name, table) for name, table in config.tables.items() if table.metric == "accuracy"]
    published = pd.concat(table_numbers(name, table, scores).assign(table=name) for name, table in tables)
    shown = [
        "table",
        "setting",
        "corpus",
        "protocol",
        "published_on",
        "published",
        "accuracy",
        "ci_low",
        "ci_high",
    ]
    published = published.dropna(subset="published")[shown].astype({"published": float})
    save_with_numbers(draw_published(published), published, folder / "published_vs_reproduced")

    tested = predictions.merge(scores[["experiment", "column", "corpus", "protocol"]])
    matrices = {
        f"{method}\n{rows['corpus'].iloc[0]}, {rows['protocol'].iloc[0]}": confusions(rows)
        for method, rows in _pick(tested, CONFUSED).groupby("method", sort=False)
    }
    cells = pd.concat(
        {title.replace("\n", ", "): m.stack() for title, m in matrices.items()}, names=["setting"]
    )
    save_with_numbers(
        draw_confusions(matrices), cells.round(2).reset_index(name="per_cent"), folder / "confusion_matrices"
    )

    picked = _pick(tested, BY_SPEAKER)
    speakers = break_down(picked, picked, ["speaker"]).assign(**picked.iloc[0][["corpus", "protocol"]])
    save_with_numbers(draw_speakers(speakers), speakers, folder / "recall_by_speaker")


def _pick(predictions: pd.DataFrame, wanted: dict[str, tuple[str, str]]) -> pd.DataFrame:
    groups = predictions.groupby(["experiment", "column"])
    return pd.concat(
        [groups.get_group(key).assign(method=method) for method, key in wanted.items()], ignore_index=True
    )
