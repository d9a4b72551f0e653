"""Draw every figure of results, from scores and predictions alone."""

from pathlib import Path
from typing import Any

import pandas as pd

from seqkern.metrics.classes import class_row, confusions
from seqkern.metrics.comparisons import break_down
from seqkern.papers.agreement import published_numbers
from seqkern.papers.captions import BY_SPEAKER, CONFUSED
from seqkern.papers.charts import draw_published, draw_speakers
from seqkern.papers.config import Config
from seqkern.papers.results import read_results
from seqkern.papers.sweeps import draw_sweep, sweep_numbers
from seqkern.report.charts import draw_confusions
from seqkern.report.style import save_with_numbers, style


def draw_results(
    spec: dict[str, Any], scores: list[Path], predictions: list[Path], pictures: list[Path]
) -> None:
    with style():
        results = read_results(scores), read_results(predictions)
        _draw(Config(**spec["config"]), *results, spec["as_published"], pictures[0].parent)


def _draw(
    config: Config, scores: pd.DataFrame, predictions: pd.DataFrame, as_published: list[str], folder: Path
) -> None:
    for name, sweep in config.sweeps.items():
        numbers = sweep_numbers(name, sweep, scores, predictions)
        save_with_numbers(draw_sweep(sweep, numbers, sweep.corpus in as_published), numbers, folder / name)

    published = published_numbers(config, scores, as_published)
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
    speakers = break_down(picked, picked, ["speaker"], class_row).assign(
        **picked.iloc[0][["corpus", "protocol"]]
    )
    save_with_numbers(draw_speakers(speakers), speakers, folder / "recall_by_speaker")


def _pick(predictions: pd.DataFrame, wanted: dict[str, tuple[str, str]]) -> pd.DataFrame:
    groups = predictions.groupby(["experiment", "column"])
    return pd.concat(
        [groups.get_group(key).assign(method=method) for method, key in wanted.items()], ignore_index=True
    )
