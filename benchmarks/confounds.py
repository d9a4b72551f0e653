"""The check for confounds: what it reports on real corpora, and on EmoDB with arbitrary labels, clean and spoiled.

    python -m benchmarks.confounds

The arbitrary labels go to random halves of the recordings, or of the speakers, twenty times each.
"""

from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import cache
from itertools import product
from typing import Any

import numpy as np
import pandas as pd

import seqkern
from benchmarks.inputs import SAMPLE_RATE, development_folder, emodb_waveforms, load_named
from benchmarks.processes import RESULTS
from seqkern.core.protocols import Protocol
from seqkern.core.records import Array, take
from seqkern.corpus.splits import default_protocol, make_folds
from seqkern.io.audio.waveforms import resampled
from seqkern.io.tables.csv_files import write_csv
from seqkern.metrics.confounds import check_confounds
from seqkern.tasks.choice import task_for
from seqkern.tasks.regression import with_targets
from seqkern.tasks.task import Options

DRAWS, SIZE = 20, 200


def hiss(decibels: float) -> Callable[[Array, np.random.Generator], Array]:
    return lambda x, rng: x + rng.normal(0, x.std() * 10 ** (-decibels / 20), len(x))


PLANTED = {
    "nothing": lambda x, _: x,
    "hiss at 25 dB": hiss(25),
    "hiss at 35 dB": hiss(35),
    "a band of 4 kHz": lambda x, _: (
        resampled(resampled(seqkern.Waveform(x, SAMPLE_RATE), 8000), SAMPLE_RATE).samples
    ),
    "6 dB less level": lambda x, _: x / 2,
    "the first half only": lambda x, _: x[: len(x) // 2],
}


def reported(corpus: seqkern.Corpus) -> list[str]:
    folds = make_folds(corpus.table, Protocol(kind=default_protocol(corpus.table)))
    checked = check_confounds(
        corpus, folds, task_for(Options(regress=list(corpus.targets))).confound_questions(corpus)
    )
    return [f"{line.cue} tells {line.tells} ({line.uar:.0f})" for line in checked.itertuples() if line.found]


def real_corpora() -> Iterator[tuple[str, seqkern.Corpus]]:
    yield from ((name, load_named(name)) for name in ("emodb", "an4-eset", "fsdd", "nemo", "esc10"))
    manifest = development_folder("speechocean") / "manifest.csv"
    yield "speechocean, gender", seqkern.load_corpus(manifest, label_column="gender")
    yield "speechocean, age", with_targets(seqkern.load_corpus(manifest, labelled=False), ["age"])
    folders = sorted(development_folder("series").glob("*/"))
    yield from (
        (folder.name, seqkern.load_corpus(folder)) for folder in folders if folder.name != "Covid3Month"
    )


@cache
def _emodb() -> seqkern.Corpus:
    return load_named("emodb")


def planted(spoil: Any, by_speaker: bool, rng: np.random.Generator) -> seqkern.Corpus:
    emodb = _emodb().subset(rows := np.sort(rng.permutation(len(emodb_waveforms()))[:SIZE]))
    units = pd.factorize(emodb.table["speaker"])[0] if by_speaker else np.arange(SIZE)
    labels = rng.permutation(units.max() + 1)[units] % 2
    sounds = [
        spoil(x, rng) if label else x for x, label in zip(take(emodb_waveforms(), rows), labels, strict=True)
    ]
    table = emodb.table.assign(label=labels.astype(str), duration=[len(x) / SAMPLE_RATE for x in sounds])
    return replace(
        emodb,
        table=table,
        records=[seqkern.Utterance(audio=seqkern.Waveform(x, SAMPLE_RATE)) for x in sounds],
    )


if __name__ == "__main__":
    lines = [
        {"data": name, "runs": 1, "reported": int(bool(found := reported(corpus))), "what": "; ".join(found)}
        for name, corpus in real_corpora()
    ]
    for (name, spoil), by_speaker in product(PLANTED.items(), [False, True]):
        count = sum(
            bool(reported(planted(spoil, by_speaker, np.random.default_rng(seed)))) for seed in range(DRAWS)
        )
        data = f"EmoDB, labels by {'speaker' if by_speaker else 'recording'}, with {name} in one class"
        lines.append({"data": data, "runs": DRAWS, "reported": count, "what": ""})
    write_csv(pd.DataFrame(lines), RESULTS / "confounds.csv")
    print(pd.DataFrame(lines).to_string(index=False))
