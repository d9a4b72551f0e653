"""Draw the figures that explain the methods."""

from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from seqkern import audio
from seqkern.evaluation.results import corpus_title
from seqkern.methods.building import build_step
from seqkern.report import illustrations
from seqkern.report.diagrams import draw_dag, draw_letter
from seqkern.report.style import save_with_numbers
from seqkern.stages.runner import Runner


def run(spec: dict[str, Any], outputs: list[Path]) -> None:
    drawn = {
        "kernel_fig1": illustrations.margin(separable=True),
        "kernel_fig2": illustrations.margin(separable=False),
        "kernel_fig3": illustrations.rings_by_kmeans(),
        "kernel_fig4": illustrations.rings_by_kernel(),
        "kernel_fig5": illustrations.nearest_members(),
        "letter_spectrogram": _letter(Runner(spec), *spec["targets"]),
        "dag": draw_dag(),
    }
    for name, (figure, numbers) in drawn.items():
        save_with_numbers(figure, numbers, outputs[0].with_name(name))


def _letter(runner: Runner, symbols_key: str, onset_key: str) -> illustrations.Illustration:
    """The first T on the first fold's test side, with its cached symbols and onset."""
    protocol: Any = runner.nodes[symbols_key].protocol
    rows = runner.folds(protocol)[0][1]
    place = int(np.argmax(runner.labels[rows] == "T"))
    symbols = runner.sides(symbols_key, protocol, 0)[1][place].data
    anchor = runner.sides(onset_key, protocol, 0)[1][place].anchor
    record: Any = runner.records[rows[place]]
    front_end = build_step(next(node for node in runner.nodes.values() if node.parent is None).steps[0])
    corpus = corpus_title(runner.corpus.title, runner.corpus.synthetic)
    numbers = np.arange(len(symbols))
    seconds = (numbers * front_end.shift + front_end.window / 2).round(4)
    frames = pd.DataFrame(
        {"corpus": corpus, "seconds": seconds, "symbol": symbols, "detected_onset": numbers == anchor}
    )
    title = f"The letter {runner.labels[rows[place]]} from a speaker not in training\n{corpus}"
    return draw_letter(title, audio.read(record.audio), frames, record.onset), frames
