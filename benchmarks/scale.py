"""`train` and `predict` on 3,000 and 30,000 synthetic utterances of three seconds, with time and memory.

`python -m benchmarks.scale [METHOD...]` needs 3 GB of disk. Rows of other methods in scale.csv are kept.
"""

import sys
import tempfile
from itertools import cycle
from pathlib import Path

import numpy as np
import pandas as pd
import soundfile
from matplotlib.ticker import LogLocator

from benchmarks.processes import RESULTS, SEQKERN, timed
from seqkern.datasets.demo import write_emotions
from seqkern.io.measures import SYNTHETIC_COMMENT
from seqkern.io.tables.csv_files import write_csv
from seqkern.report.style import COLOURS, MARKERS, new_figure, save_figure

SIZES = [3_000, 30_000]
SAMPLES = 3 * 16_000
METHODS = [
    *["auto", "gmm", "vbgmm", "dhmm", "cdhmm", "string-svm", "segment-svm", "supervector-svm"],
    *["outer-product-svm", "score-vector-svm", "nearest-frame"],
]
TABLE = RESULTS / "scale.csv"


def write_utterances(folder: Path) -> None:
    """Each is a voice's phrases in one emotion, shuffled, cut at random and given noise of its own."""
    rng = np.random.default_rng(0)
    phrases = pd.DataFrame(write_emotions(folder, n_voices=20))
    groups = [
        (label, speaker, [soundfile.read(folder / path, dtype="float32")[0] for path in rows["path"]])
        for (speaker, label), rows in phrases.groupby(["speaker", "label"])
    ]
    rows = []
    for number, (label, speaker, sounds) in zip(range(max(SIZES)), cycle(groups)):
        joined = np.concatenate([sounds[index] for index in rng.permutation(len(sounds))])
        samples = np.resize(np.roll(joined, rng.integers(len(joined))), SAMPLES)
        with soundfile.SoundFile(folder / f"{number}.wav", "w", 16_000, 1) as file:
            file.comment = SYNTHETIC_COMMENT
            file.write(samples + 0.002 * rng.standard_normal(SAMPLES, dtype=np.float32))
        rows.append({"path": f"{number}.wav", "label": label, "speaker": speaker})
    for size in SIZES:
        write_csv(pd.DataFrame(rows[:size]), folder / f"{size}.csv")


def measure(method: str, size: int, folder: Path) -> list[dict[str, object]]:
    data, model = folder / f"{size}.csv", folder / "model"
    runs = {"train": timed(SEQKERN, "train", data, "-m", method, "--out", model, check=False)}
    if not runs["train"].error:
        runs["predict"] = timed(SEQKERN, "predict", model, data, check=False)
    return [
        {"method": method, "utterances": size, "command": name, **vars(run)} for name, run in runs.items()
    ]


def draw(table: pd.DataFrame) -> None:
    figure = new_figure(9, 6, "Synthetic utterances of three seconds, on two cores")
    axes = figure.subplots(2, 2, sharex=True)
    finished = table[table["error"] == ""]
    for row, (value, unit) in zip(
        axes, [("seconds", "Time (s)"), ("peak_mb", "Peak memory (MB)")], strict=True
    ):
        for axis, command in zip(row, ["train", "predict"], strict=True):
            methods = finished[finished["command"] == command].groupby("method")
            for number, (method, runs) in enumerate(methods):
                style = {
                    "color": COLOURS[number % 8],
                    "marker": MARKERS[number % 7],
                    "linestyle": "--" if number > 7 else "-",
                }
                axis.loglog(runs["utterances"], runs[value], label=method, **style)
            axis.set(title=command, ylabel=unit, xlabel="Utterances")
            axis.set_xticks(SIZES, [f"{size:,}" for size in SIZES])
            axis.minorticks_off()
            axis.yaxis.set_major_locator(LogLocator(subs=[1, 2, 5]))
            axis.yaxis.set_major_formatter("{x:,.0f}")
    figure.legend(*axes[0, 0].get_legend_handles_labels(), loc="outside right center")
    save_figure(figure, TABLE)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        write_utterances(Path(scratch))
        for name in sys.argv[1:] or METHODS:
            rows = pd.DataFrame([row for size in SIZES for row in measure(name, size, Path(scratch))])
            print(rows.to_string(index=False, header=False), flush=True)
            earlier = (
                [pd.read_csv(TABLE, keep_default_na=False).query("method != @name")] if TABLE.exists() else []
            )
            write_csv(pd.concat([*earlier, rows]), TABLE)
    draw(pd.read_csv(TABLE, keep_default_na=False))
