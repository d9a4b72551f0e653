"""Small seeded data, and the workflow's jobs run in this process."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import scipy.signal
import soundfile

import seqkern
from seqkern.core.records import Event
from seqkern.corpus.corpus import save_corpus
from seqkern.io.label_files import write_labels
from seqkern.io.store import Store
from seqkern.methods.catalogue import built_in
from seqkern.papers import experiments
from seqkern.papers.config import Board, Config
from seqkern.papers.plan import experiment_nodes
from seqkern.papers.studies import held_out_predictions, stored_outcomes
from seqkern.workflow.jobs import Jobs, Target
from seqkern.workflow.stages import run_stage

ROOT = Path(__file__).parents[1]
# The encoder needs weights, so its tests bring a tiny model of their own.
METHODS = sorted(set(built_in()) - {"encoder"})
NEED_AUDIO = {"varying-shift-svm", "multiple-varying-shift-svm"}
ON_FRAMES = [name for name in METHODS if name not in NEED_AUDIO]


def strokes(counts=(12, 12, 12), n_speakers=4, seed=0, noise=0.15):
    """Noisy arcs in three dimensions, with a place and a shape a class. Gives X, y and speakers."""
    rng = np.random.default_rng(seed)
    places = np.random.default_rng(99).normal(size=(len(counts), 3)) * 2
    X, y, speakers = [], [], []
    for label, count in enumerate(counts):
        for index in range(count):
            time = np.linspace(0, 1, rng.integers(20, 36))[:, None]
            arc = places[label] + np.sin(np.pi * (1 + label % 3) * time + [0, 1, 2])
            X.append(arc + noise * rng.normal(size=arc.shape))
            y.append(f"c{label:02}")
            speakers.append(f"s{index % n_speakers}")
    return X, np.array(y), np.array(speakers)


def write_strokes(folder, names=None, **settings):
    """The same as .npy files with a manifest. `names` renames the classes."""
    X, y, speakers = strokes(**settings)
    folder.mkdir(parents=True, exist_ok=True)
    for index, frames in enumerate(X):
        np.save(folder / f"{index:03}.npy", frames)
    labels = [names[int(label[1:])] if names else label for label in y]
    sheet = pd.DataFrame(
        {"path": [f"{i:03}.npy" for i in range(len(X))], "label": labels, "speaker": speakers}
    )
    sheet.to_csv(folder / "strokes.csv", index=False)
    return folder / "strokes.csv"


def calls(seed, rate, n=12, pauses=(-0.15, 0.4)):
    """Rising, falling and buzzing calls in faint noise, and their events. A pause below 0 makes two calls touch."""
    rng, pieces, events = np.random.default_rng(seed), [np.zeros(round(0.4 * rate))], []
    for label in rng.permutation(np.resize(["up", "down", "buzz"], n)).tolist():
        time = np.arange(round(rng.uniform(0.15, 0.25) * rate)) / rate
        low, rise = {"up": (800, 900), "down": (2600, -900), "buzz": (300, 0)}[label]
        phase = 2 * np.pi * np.cumsum(rng.uniform(0.95, 1.05) * low + rise * time / time[-1]) / rate
        call = sum(np.sin(k * phase) / k for k in range(1, 9 if label == "buzz" else 2))
        start = sum(map(len, pieces))
        events.append(Event(start / rate, (start + len(time)) / rate, label))
        pieces += [
            0.3 * call * np.sin(np.pi * time / time[-1]).clip(0) ** 0.3,
            np.zeros(round(max(rng.uniform(*pauses), 0) * rate)),
        ]
    samples = np.concatenate([*pieces, pieces[0]])
    return samples + rng.normal(0, 0.004, len(samples)), events


def heartbeats(seed, murmurs, seconds=5.0, rate=4000):
    """Two thuds a beat over a faint rumble, with a rush between them if the heart `murmurs`."""
    rng, samples = np.random.default_rng(seed), np.zeros(round((seconds + 2) * rate))
    period, pitches = 60 / rng.uniform(55, 100), rng.uniform([40, 70], [70, 120])
    band = scipy.signal.butter(2, rng.uniform([100, 300], [180, 500]), "band", fs=rate, output="sos")
    loudness = murmurs * rng.uniform(0.3, 1.2)
    for beat in np.arange(rng.uniform(0, period), seconds, period):
        thuds = [
            np.sin(2 * np.pi * pitch * np.arange(rate // 12) / rate + rng.uniform(0, 6)) for pitch in pitches
        ]
        rush = loudness * scipy.signal.sosfilt(band, rng.normal(size=round(0.22 * period * rate)))
        for delay, sound in zip([0, 0.33 * period, 0.09], [*thuds, rush], strict=True):
            samples[round((beat + delay) * rate) :][: len(sound)] += np.hanning(len(sound)) * sound
    rumble = scipy.signal.lfilter([1], [1, -0.95], rng.normal(0, rng.uniform(0.002, 0.01), len(samples)))
    return 0.3 * (samples + rumble)[: round(seconds * rate)]


def write_calls(folder, rate):
    """Six recordings of such calls with Audacity's label files, and one of noise with an empty one."""
    folder.mkdir()
    for seed in range(7):
        samples, events = calls(seed, rate, n=12 * (seed > 0))
        soundfile.write(folder / f"{seed}.wav", samples, rate)
        write_labels(folder / f"{seed}.txt", events, "audacity", 0, 0)
    return folder


def tiny_encoder(kind, folder, seed=0):
    """Save a three-layer model with random weights, and return it."""
    transformers = pytest.importorskip("transformers")
    pytest.importorskip("torch").manual_seed(seed)
    if kind == "whisper":
        sizes = {"attention_heads": 2, "ffn_dim": 16, "layers": 3}
        sides = {f"{side}_{name}": size for side in ("encoder", "decoder") for name, size in sizes.items()}
        model = transformers.WhisperForConditionalGeneration(transformers.WhisperConfig(d_model=8, **sides))
    else:
        sizes = {"hidden_size": 8, "num_hidden_layers": 3, "num_attention_heads": 2, "intermediate_size": 16}
        config = transformers.AutoConfig.for_model(kind, **sizes, num_conv_pos_embedding_groups=2)
        config.conv_dim = [8] * len(getattr(config, "conv_dim", []))
        config.output_hidden_size = config.vocab_size = 8
        model = transformers.AutoModelForCTC.from_config(config)
    model.save_pretrained(folder)
    return model.eval()


def workflow_predictions(corpus, method, **settings):
    """A method's predictions on the corpus's own split: the workflow's jobs, run in this process and folder."""
    save_corpus(corpus, Path("corpus.json"))
    config = Config(methods={"tested": method}, protocols={"given": {"kind": "given"}}, **settings)
    board = {
        "title": "",
        "corpus": "",
        "protocol": "given",
        "metric": "uar",
        "methods": ["tested"],
        "outside": "",
    }
    [experiment] = experiments.leaderboard(
        config.model_copy(update={"leaderboard": {"board": Board(**board)}})
    )
    [node] = experiment_nodes([experiment], keep=False)
    jobs = Jobs(config.feature_jobs, config.fold_jobs)
    jobs.add_stages([("corpus.json", Target(node=node, protocol=experiment.protocol))])
    order = []
    for stored in (each for each in node.lineage if each.stored):
        order += jobs.folders("corpus.json", [stored])
    for job in sorted(jobs, key=lambda job: order.index(job.output)):
        run_stage(job.spec, Path("corpus.json"), Path(job.output), [*map(Path, job.inputs["sources"])])
    outcomes = [*map(Path, jobs.outputs("train"))]
    return held_out_predictions(corpus.table, stored_outcomes(Store(outcomes[0], outcomes), corpus.key, node))


def stored_answers(model, call, X):
    """What a fixture's model is asked. A model of events has audio at 8 kHz."""
    if call != "detect":
        return getattr(model, call)(X)
    found = seqkern.detect(model, X, sample_rate=8000)
    return found.assign(label=np.searchsorted(model.classes_, found["label"])).drop(columns="path").to_numpy()


def estimators():
    """Every public estimator that can be used as it is, by name."""
    found = {name: getattr(seqkern, name) for name in seqkern.__all__ if name != "BaseFrontEnd"}
    return {name: kind for name, kind in found.items() if hasattr(kind, "get_params")}
