"""Finding events: the finch's syllables, spelled letters in AN4, digits among other sounds, and hours of audio.

    python -m benchmarks.events [finch] [letters] [digits] [hours]

The letters' times are model-labelled, and come from `an4_letters.csv` in `$SEQKERN_DATA`. The other words in those
recordings are background. The peer is PocketSphinx's US English model, in a loop of the 26 letters and, so that it
needn't take them for letters, AN4's other words. Its insertion penalty is the best of five on a sample of this data.
"""

import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import soundfile

import seqkern
from benchmarks.inputs import development_folder, load_named
from benchmarks.processes import RESULTS, SEQKERN, timed
from benchmarks.rejection import RATE, made_sounds
from seqkern.core.records import Array
from seqkern.io.audio.waveforms import samples_of
from seqkern.io.folders import data_folder
from seqkern.io.tables.csv_files import write_csv
from seqkern.metrics.events import edit_distance

Lines = Iterator[dict[str, Any]]


def finch() -> Lines:
    result = seqkern.evaluate(development_folder("finch"), events=True, tolerance=0.02)
    yield from result.summary.drop(columns=["difference", "p"]).to_dict("records")


def letters() -> Lines:
    root = next(
        folder
        for folder in Path(load_named("an4-eset").table["path"][0]).parents
        if (folder / "etc").is_dir()
    )
    manifest = (data_folder() or Path()) / "an4_letters.csv"
    result = seqkern.evaluate(manifest, events=True, audio_root=root, protocol="speaker-folds")
    yield from result.summary.drop(columns=["difference", "p"]).to_dict("records")
    spelled = [[event.label for event in events] for events in result.corpus.labels]
    for name, others in [
        ("PocketSphinx, letters alone", False),
        ("PocketSphinx, with the other words", True),
    ]:
        heard = _pocketsphinx(result.corpus.table["path"], root / "etc/an4.dic", others)
        yield {
            "corpus": name,
            "label_error": round(100 * sum(map(edit_distance, spelled, heard)) / sum(map(len, spelled)), 2),
        }


def _pocketsphinx(paths: pd.Series, dictionary: Path, others: bool) -> Iterator[list[str]]:
    from pocketsphinx import Decoder

    # Rescoring the lattice of a loop takes longer than the speech lasts.
    decoder = Decoder(lm=None, dict=None, samprate=16_000, bestpath=False, wip=0.01, loglevel="FATAL")
    words = set()
    for word, phones in (
        line.split(maxsplit=1) for line in dictionary.read_text().splitlines() if line.strip()
    ):
        if others or len(word.partition("(")[0]) == 1:
            decoder.add_word(word, phones, False)
            words.add(word.partition("(")[0])
    decoder.add_jsgf_string(
        "loop", f"#JSGF V1.0; grammar loop; public <loop> = ({' | '.join(sorted(words))})+;"
    )
    decoder.activate_search("loop")
    for path in paths:
        decoder.start_utt()
        decoder.process_raw(soundfile.read(path, dtype="int16")[0].tobytes(), full_utt=True)
        decoder.end_utt()
        yield [word for word in (decoder.hyp().hypstr.split() if decoder.hyp() else []) if len(word) == 1]


def strung(clips: list[Array], rng: np.random.Generator) -> tuple[Array, Array]:
    """The clips at one level, with pauses of 0.3 to 1 s, in white noise 20 dB below them; and where each lies."""
    pauses = rng.integers(0.3 * RATE, RATE, len(clips))
    stream = np.concatenate(
        [np.append(np.zeros(pause), clip / clip.std()) for pause, clip in zip(pauses, clips, strict=True)]
        + [np.zeros(RATE)]
    )
    ends = np.cumsum(pauses + [len(clip) for clip in clips])
    return 0.03 * (stream + rng.normal(0, 0.1, len(stream))), np.column_stack(
        [ends - [len(clip) for clip in clips], ends]
    )


def digits() -> Lines:
    corpus, rng = load_named("fsdd"), np.random.default_rng(0)
    made, esc = made_sounds(rng), load_named("esc10").sequences()[::8]
    cuts = [samples_of(record, RATE)[: RATE // 2] for record in esc]
    made_up, real = (
        [*made["noise"][:15], *made["tones"][:15], *made["chords"][:15]],
        [cut for cut in cuts if cut.std() > 0],
    )
    for speaker in corpus.table["speaker"].unique():
        is_new = (corpus.table["speaker"] == speaker).to_numpy()
        model, new = (
            seqkern.train(corpus.subset(np.flatnonzero(~is_new)[::2]), all_rows=True),
            corpus.subset(np.flatnonzero(is_new)[::2]),
        )
        clips = [samples_of(record, RATE) for record in new.sequences()] + made_up + real
        labels = np.array([*new.labels, *["made up"] * len(made_up), *["real"] * len(real)])
        order = rng.permutation(len(clips))
        (stream, spans), labels = strung([clips[place] for place in order], rng), labels[order]
        found = seqkern.detect(model, stream, sample_rate=RATE)
        heard = [
            found["label"][(found["start"] < end / RATE) & (found["end"] > start / RATE)].tolist()
            for start, end in spans
        ]
        is_digit, answered = np.isin(labels, model.classes_), np.array([bool(own) for own in heard])
        shares = {
            "right_on_true_cuts": model.predict([stream[start:end] for start, end in spans[is_digit]], RATE)
            == labels[is_digit],
            "right_when_detected": np.array(
                [own == [label] for own, label in zip(heard, labels, strict=True)]
            )[is_digit],
            "noises_and_tones_answered": answered[labels == "made up"],
            "esc10_answered": answered[labels == "real"],
        }
        yield {"left_out": speaker} | {name: round(100 * own.mean(), 1) for name, own in shares.items()}


def hours() -> Lines:
    """The command, on the finch's song with hardly a pause, and on a digit every second."""
    songs = [
        soundfile.read(path, dtype="float32")[0]
        for path in sorted(development_folder("finch").glob("test/*.ogg"))
    ]
    spoken = [samples_of(record, RATE) for record in load_named("fsdd").sequences()[::3]]
    cases = {
        "finch": (np.concatenate(songs), 32_000, {"X": development_folder("finch"), "events": True}),
        "digits": (
            strung(spoken, np.random.default_rng(0))[0],
            RATE,
            {"X": load_named("fsdd").subset(np.s_[1::3]), "all_rows": True},
        ),
    }
    with tempfile.TemporaryDirectory() as folder:
        for name, (samples, rate, training) in cases.items():
            seqkern.train(**training, out=(model := Path(folder, name)))
            for count in (1, 10)[: 1 + (name == "digits")]:
                with soundfile.SoundFile(recording := Path(folder, "long.wav"), "w", rate, 1) as file:
                    for _ in range(count):
                        file.write(np.resize(samples.astype(np.float32), 3600 * rate))
                run = timed(SEQKERN, "detect", model, recording)
                yield {
                    "model": name,
                    "hours": count,
                    "times_real_time": round(3600 * count / run.seconds),
                    "peak_mb": run.peak_mb,
                }


if __name__ == "__main__":
    for part in [
        each
        for each in (finch, letters, digits, hours)
        if each.__name__ in sys.argv[1:] or len(sys.argv) == 1
    ]:
        write_csv(table := pd.DataFrame(part()), RESULTS / f"events_{part.__name__}.csv")
        print(table.loc[:, ~table.columns.str.contains("_ci_")].to_string(index=False), flush=True)
