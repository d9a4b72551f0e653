"""How often a changed copy of a recording gets the original's label from `auto`.

    python -m benchmarks.robustness

Each corpus's model is trained on two of three speaker folds and tested on the third.
"""

import tempfile
from collections.abc import Callable
from pathlib import Path

import numpy as np
import pandas as pd
import soundfile
import soxr

from seqkern.core.folds import grouped_folds, speakers_of
from seqkern.core.records import Array, Recording, Utterance, take
from seqkern.corpus.loader import load_corpus
from seqkern.io.audio.waveforms import samples_of
from seqkern.methods.pipelines import make_method

OUT = Path("results/reference/robustness.csv")
CORPORA = ("emodb", "an4-eset", "fsdd")

# A change gives the copy's samples, sample rate, suffix and sample format.
Change = Callable[[Array, int], tuple[Array, int, str, str]]


def padded(deviation: float) -> Change:
    """White noise, or zeros, for a time before and after that is no whole number of frames."""
    rng = np.random.default_rng(0)

    def change(samples: Array, rate: int) -> tuple[Array, int, str, str]:
        before, after = (deviation * rng.normal(size=int(rate * rng.uniform(0.2, 1))) for _ in range(2))
        return np.concatenate([before, samples, after]), rate, "wav", "PCM_16"

    return change


CHANGES: dict[str, Change] = {
    "stereo": lambda samples, rate: (np.column_stack([samples, samples]), rate, "wav", "PCM_16"),
    "48 kHz": lambda samples, rate: (soxr.resample(samples, rate, 48000), 48000, "wav", "PCM_16"),
    "24-bit": lambda samples, rate: (samples, rate, "wav", "PCM_24"),
    "FLAC": lambda samples, rate: (samples, rate, "flac", "PCM_16"),
    "a tenth of the level": lambda samples, rate: (samples / 10, rate, "wav", "PCM_16"),
    "zeros around": padded(0),
    "noise at -80 dBFS around": padded(1e-4),
    "noise at -60 dBFS around": padded(1e-3),
}


def agreements(name: str, folder: Path) -> list[dict[str, object]]:
    corpus = load_corpus(name)
    X, labels, rate = corpus.utterances(), np.array(corpus.table.label, dtype=str), corpus.sample_rate
    train, test = grouped_folds(labels, speakers_of(X), 3, 0)[0]
    model = make_method("auto", sample_rate=rate).fit(take(X, train), labels[train])
    expected = model.predict(take(X, test))

    def copy(index: int, change: Change) -> Utterance:
        samples, new_rate, suffix, subtype = change(samples_of(X[index], rate), rate)
        path = folder / f"{index}.{suffix}"
        soundfile.write(path, samples, new_rate, subtype)
        return Utterance(audio=Recording(str(path)))

    rows = []
    for label, change in CHANGES.items():
        same = model.predict([copy(index, change) for index in test]) == expected
        rows.append({"corpus": name, "copy": label, "recordings": len(test), "same_label": 100 * same.mean()})
    return rows


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        table = pd.DataFrame([row for name in CORPORA for row in agreements(name, Path(folder))])
    OUT.parent.mkdir(parents=True, exist_ok=True)
    table.to_csv(OUT, index=False, float_format="%.1f")
    print(table.pivot_table("same_label", "copy", "corpus", sort=False).round(1))


if __name__ == "__main__":
    main()
