"""What `auto` takes for unlike its training data: `python -m benchmarks.doubt`.

Each corpus gives one fold's test side as it is, cut short and with white noise. The noises and hums are synthetic.
"""

import numpy as np
import pandas as pd
import scipy.signal

import seqkern
from benchmarks.inputs import load_named
from benchmarks.processes import RESULTS
from seqkern.core.records import Array
from seqkern.corpus.splits import choose_protocol, make_folds
from seqkern.io.audio.waveforms import samples_of
from seqkern.io.tables.csv_files import write_csv

MOST_TESTED, EACH = 200, 20


def inputs(takes: list[Array], rate: int, rng: np.random.Generator) -> dict[str, list[Array]]:
    def excerpt(samples: Array, share: float) -> Array:
        """It holds the loudest sample, since some of ESC-10's clips are mostly digital silence."""
        length = int(share * len(samples))
        return samples[max(int(np.abs(samples).argmax()) - rng.integers(length), 0) :][:length]

    def noisy(samples: Array, snr: float) -> Array:
        return samples + rng.normal(0, samples.std() * 10 ** (-snr / 20), len(samples))

    time = np.arange(int(np.median([len(take) for take in takes]))) / rate
    hisses = [rng.normal(0, 0.1, len(time)) for _ in range(EACH)]
    partials = [rng.choice([50, 60]) * np.arange(1, rng.integers(2, 10)) for _ in range(EACH)]
    return {
        "as it is": takes,
        "half of it": [excerpt(take, 0.5) for take in takes],
        "a quarter of it": [excerpt(take, 0.25) for take in takes],
        "at 20 dB SNR": [noisy(take, 20) for take in takes],
        "at 10 dB SNR": [noisy(take, 10) for take in takes],
        "white noise": hisses,
        "brown noise": [scipy.signal.lfilter([0.1], [1, -0.98], hiss) for hiss in hisses],
        "mains hum": [
            noisy(np.sin(2 * np.pi * np.outer(time, hertz)).mean(axis=1), 60) for hertz in partials
        ],
    }


if __name__ == "__main__":
    shares = {}
    for name, kind in {"emodb": None, "nemo": None, "fsdd": "speaker-folds", "esc10": None}.items():
        corpus, rng = load_named(name), np.random.default_rng(0)
        train, test = make_folds(corpus.table, choose_protocol(corpus.table, kind, None, 0))[0]
        model = seqkern.train(corpus.subset(train), all_rows=True)
        rate, tested = model.sample_rate_, corpus.subset(np.sort(rng.permutation(test)[:MOST_TESTED]))
        shares[name] = {
            condition: 100 * model.assess(sounds, rate).unfamiliar.mean()
            for condition, sounds in inputs(
                [samples_of(each, rate) for each in tested.sequences()], rate, rng
            ).items()
        }
    table = pd.DataFrame(shares).round(1).reset_index(names="input")
    write_csv(table, RESULTS / "doubt.csv")
    print(table.to_string(index=False))
