"""What bfloat16 saves in time and changes in an encoder's statistics: `python -m benchmarks.precision [ENCODER...]`.

It encodes every tenth recording of EmoDB on one thread. A difference is in deviations of that statistic over them.
"""

import sys
import time

import numpy as np
import pandas as pd
from threadpoolctl import threadpool_limits

from benchmarks.inputs import SAMPLE_RATE, emodb_waveforms
from benchmarks.processes import RESULTS
from seqkern import EncoderStatistics
from seqkern.io.tables.csv_files import write_csv


def measure(encoder: str) -> dict[str, object]:
    sounds, found, seconds = emodb_waveforms()[::10], {}, {}
    for precision in ("float32", "bfloat16"):
        step = EncoderStatistics(encoder, precision=precision)
        step.analyse(sounds[0], SAMPLE_RATE)  # Loads the weights.
        started = time.perf_counter()
        found[precision] = np.array(
            [np.hstack([*step.analyse(sound, SAMPLE_RATE).values()]) for sound in sounds]
        )
        seconds[f"{precision}_seconds"] = round(time.perf_counter() - started, 2)
    differences = (found["bfloat16"] - found["float32"]) / found["float32"].std(axis=0)
    sizes = {
        "rms_difference": np.sqrt(np.mean(differences**2)),
        "largest_difference": np.abs(differences).max(),
    }
    return {"encoder": encoder} | seconds | {name: round(float(size), 3) for name, size in sizes.items()}


if __name__ == "__main__":
    with threadpool_limits(1):
        table = pd.DataFrame(
            map(measure, sys.argv[1:] or ["openai/whisper-small", "facebook/wav2vec2-base-960h"])
        )
    write_csv(table, RESULTS / "precision.csv")
    print(table.to_string(index=False))
