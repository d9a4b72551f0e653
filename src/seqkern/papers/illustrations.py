"""Draw the figures that explain the methods."""

from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from seqkern.corpus.corpus import Corpus, corpus_title, read_corpus
from seqkern.engine.engine import Cache
from seqkern.features.onset import timing_of
from seqkern.io.audio import waveforms
from seqkern.io.store import Store
from seqkern.papers import point_figures
from seqkern.papers.letter_figure import draw_letter
from seqkern.papers.rule_figure import draw_rules
from seqkern.report.style import save_with_numbers, style
from seqkern.workflow.stage_job import job_engine, targets_by_protocol


def draw_illustrations(
    spec: dict[str, Any], corpus: Path, sources: list[Path], graph: Path, pictures: list[Path]
) -> None:
    with style():
        for name, (figure, numbers) in _drawn(spec, read_corpus(corpus), sources, graph).items():
            save_with_numbers(figure, numbers, pictures[0].with_name(name))


def _drawn(
    spec: dict[str, Any], corpus: Corpus, sources: list[Path], graph: Path
) -> dict[str, point_figures.Illustration]:
    return {
        "kernel_fig1": point_figures.margin(separable=True),
        "kernel_fig2": point_figures.margin(separable=False),
        "kernel_fig3": point_figures.rings_by_kmeans(),
        "kernel_fig4": point_figures.rings_by_kernel(),
        "kernel_fig5": point_figures.nearest_members(),
        "letter_spectrogram": _letter(spec, corpus, Store(sources[0], sources)),
        "dag": draw_rules(graph.read_text("utf-8")),
    }


def _letter(spec: dict[str, Any], corpus: Corpus, store: Store) -> point_figures.Illustration:
    """The first T on the first fold's test side, with its stored symbols and onset."""
    [(protocol, nodes)] = targets_by_protocol(spec).items()
    engine = job_engine(corpus, protocol, Cache(corpus.key, store, store, spec["parts"], "train"))
    rows = engine.folds[0][1]
    place = int(np.argmax(corpus.labels[rows] == "T"))
    quantised, detected = (engine.output(node, 0).test[place] for node in nodes)
    window, shift = timing_of(quantised, None, None)
    numbers, title = np.arange(len(quantised.data)), corpus_title(corpus.title, corpus.synthetic)
    frames = pd.DataFrame(
        {
            "corpus": title,
            "seconds": (numbers * shift + window / 2).round(4),
            "symbol": quantised.data,
            "detected_onset": numbers == detected.anchor,
        }
    )
    record = engine.records[rows[place]]
    heading = f"A held-out “{corpus.labels[rows[place]]}”\n{title}"
    return draw_letter(heading, waveforms.sound_of(record), frames, record.onset), frames
