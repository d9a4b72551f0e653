"""What a model of digits makes of a new speaker's digits, and of things that are no digit.

`python -m benchmarks.rejection` trains `auto` on FSDD with each speaker left out in turn. The letters are AN4's E-set.
"""

import numpy as np
import pandas as pd

import seqkern
from benchmarks.processes import RESULTS
from seqkern.core.records import Array
from seqkern.io.audio.waveforms import samples_of
from seqkern.io.tables.csv_files import write_csv

SHARE, RATE, EACH = 0.05, 8000, 40


def made_sounds(rng: np.random.Generator) -> dict[str, list[Array]]:
    def tone(*hertz: float) -> Array:
        time = np.arange(rng.integers(RATE // 4, RATE)) / RATE
        return 0.2 * np.sin(2 * np.pi * np.outer(time, hertz)).sum(axis=1)

    def noise() -> Array:
        size = 2 * rng.integers(RATE // 8, RATE // 2)
        spectrum = np.fft.rfft(rng.normal(size=size)) / np.arange(1, size // 2 + 2) ** rng.uniform(0, 1)
        return np.fft.irfft(spectrum) * 10 ** rng.uniform(-3, -1)

    return {
        "noise": [noise() for _ in range(EACH)],
        "tones": [tone(rng.uniform(100, 3000)) for _ in range(EACH)],
        "chords": [tone(*rng.uniform(150, 900) * np.array([1, 1.26, 1.5])) for _ in range(EACH)],
        "silence": [np.zeros(rng.integers(RATE // 4, RATE)) for _ in range(EACH)],
    }


if __name__ == "__main__":
    digits, others = seqkern.load_corpus("fsdd"), made_sounds(np.random.default_rng(0))
    others["letters"] = [
        samples_of(record, RATE) for record in seqkern.load_corpus("an4-eset").sequences()[::4]
    ]
    lines = []
    for speaker in digits.table["speaker"].unique():
        is_new = (digits.table["speaker"] == speaker).to_numpy()
        model = seqkern.train(digits.subset(~is_new), all_rows=True)
        spoken = [samples_of(record, RATE) for record in digits.subset(is_new).sequences()]
        for kind, sounds in (
            {"digits": spoken} | others | {"two minutes of digits": [np.concatenate(spoken[:280])]}
        ).items():
            answers = seqkern.predict(model, sounds, sample_rate=RATE, reject=SHARE)
            confidence = answers[model.classes_].max(axis=1)
            shares = {
                "answered": answers["label"].notna(),
                "confidence": confidence,
                "above_0.9": confidence > 0.9,
            }
            lines.append(
                {"left_out": speaker, "input": kind}
                | {name: 100 * each.mean() for name, each in shares.items()}
            )
    table = pd.DataFrame(lines).round(1)
    write_csv(table, RESULTS / "rejection.csv")
    print(table.groupby("input", sort=False).mean(numeric_only=True).round(1))
