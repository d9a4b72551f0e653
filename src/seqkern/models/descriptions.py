"""What a model records about its training, and that record in words."""

import hashlib
import textwrap
from collections.abc import Iterable, Sequence
from importlib import metadata
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
from sklearn.pipeline import Pipeline

from seqkern.core.folds import held_out_groups
from seqkern.core.messages import count_of, printable, some, some_sorted
from seqkern.core.records import Array
from seqkern.corpus.corpus import Corpus, corpus_title
from seqkern.metrics.results import METRIC_TITLES, score_row
from seqkern.metrics.wording import score_text

if TYPE_CHECKING:
    import pandas as pd


def training_record(corpus: Corpus) -> dict[str, Any]:
    """The release and the corpus that make a model."""
    return {
        "version": metadata.version("seqkern"),
        "corpus": corpus_title(corpus.title, corpus.synthetic),
        "digest": corpus.digest,
        "n_sequences": len(corpus),
    }


def held_out_record(
    corpus: Corpus,
    pipeline: Pipeline,
    rows: Array,
    labels: Array,
    answers: Array,
    targets: Sequence[str] = (),
) -> dict[str, Any]:
    """The `scores` of the held-out `answers` for those rows, a line a target, and their `protocol`."""
    tested, truth = corpus.table.iloc[rows][["name", "speaker"]], labels[rows]
    if len(rows) == 0:
        return {"scores": [], "protocol": ""}
    if targets:
        parts = (
            tested.assign(label=truth[:, i], predicted=answers[:, i], target=name)
            for i, name in enumerate(targets)
        )
        scores: list[Any] = [
            score_row(part) | {"target": name} for part, name in zip(parts, targets, strict=True)
        ]
    else:
        scores = [score_row(tested.assign(label=truth, predicted=answers))]
    records = corpus.utterances()
    groups = held_out_groups(np.zeros(len(labels)) if targets else labels, records)
    by_speaker = (
        corpus.table["speaker"].nunique() > 1
        and (pd.Series(groups).groupby(corpus.table["speaker"]).nunique() == 1).all()
    )
    unit = "speaker" if by_speaker else "recording"
    if len(rows) < 0.5 * len(corpus):
        protocol = f"one fold by {unit}"
    else:
        protocol = f"one {unit} out" if hasattr(pipeline[-1], "fit_and_study") else f"inner folds by {unit}"
    return {"scores": scores, "protocol": protocol}


def held_out_lines(about: dict[str, Any]) -> list[str]:
    lines = []
    for line in about.get("scores", []):
        metrics = ["ccc", "mae", "rmse"] if "target" in line else ["accuracy", "uar"]
        scores = ", ".join(
            f"{METRIC_TITLES[metric].replace('Acc', 'acc')} {score_text(line, metric)}" for metric in metrics
        )
        lines.append(
            f"Held out{' ' + line['target'] if 'target' in line else ''}, {about['protocol']}: {scores}"
        )
    return lines or ["No held-out score was recorded."]


def _training_lines(model: Any) -> list[str]:
    """What made the model, and what it takes."""
    about, n_speakers = model.about_, len(model.training_hashes_["speakers"])
    lines = [
        f"A model from seqkern {about['version']}"
        if about
        else "A model from an earlier release, which recorded little"
    ]
    if about:
        size = f"{about['n_sequences']:,} sequences"
        speakers = f" of {n_speakers:,} speakers" * (n_speakers > 1)
        lines.append(f"Trained on {about['corpus']}: {size}{speakers}, digest {about['digest'][:16]}")
    frames = f"frames with the columns {some(model.columns_, 30)}" if model.columns_ else "frames"
    lines.append(
        f"Takes: {f'audio, analysed at {model.sample_rate_:,} Hz' if model.sample_rate_ else frames}"
    )
    return lines


def describe_event_model(model: Any) -> str:
    lines = _training_lines(model)
    lines.append(
        f"Finds events of {count_of(len(model.classes_), 'class', 'classes')}: {some(model.classes_.tolist(), 30)}"
    )
    return printable("\n".join([*lines, *held_out_lines(model.about_), f"Settings: {model.get_params()}"]))


def describe_model(model: Any) -> str:
    about, lines = model.about_, _training_lines(model)
    if hasattr(model, "targets_"):
        lines.append(f"Predicts the numbers: {some(model.targets_, 30)}")
    else:
        lines.append(
            f"Predicts {len(model.classes_):,} classes: {some(model.classes_.astype(str).tolist(), 30)}"
        )
        lines += [f"Adapts by {model.adapt}"] * bool(model.adapt)
        lines += [
            f"Its threshold is for a sensitivity of {model.sensitivity or 0:.0%} to {model.positive}"
        ] * bool(model.sensitivity)
    lines += [
        *held_out_lines(about),
        f"Method: {about.get('method', 'these steps')}, with the seed {model.random_state}",
    ]
    for name, step in model.pipeline_.steps:
        settings = ", ".join(f"{key}={value!r}" for key, value in step.get_params(deep=False).items())
        lines += textwrap.wrap(
            f"{name}: {type(step).__name__}({settings})", 100, initial_indent="  ", subsequent_indent="    "
        )
    if chosen := getattr(model.pipeline_[-1], "chosen_", None):
        lines += textwrap.wrap(f"Chosen in training: {chosen}", 100, subsequent_indent="  ")
    return printable("\n".join([*lines, *(f"Note: {note}" for note in model.notes)]))


def training_hashes(table: "pd.DataFrame") -> dict[str, Array]:
    speakers = sorted(set(table["speaker"]) - {""})
    return {"recordings": _fingerprints(table["digest"]), "speakers": _fingerprints(speakers)}


def overlap_notes(hashes: dict[str, Array], table: "pd.DataFrame") -> list[str]:
    notes = []
    if duplicates := np.isin(_fingerprints(table["digest"]), hashes["recordings"]).sum():
        share = f"{duplicates:,} of {count_of(len(table), 'sequence')}"
        are = "is a duplicate" if duplicates == 1 else "are duplicates"
        notes.append(f"{share} {are} of training data, which flatters the score.")
    shared = table["speaker"][np.isin(_fingerprints(table["speaker"]), hashes["speakers"])]
    if len(shared):
        caveat = "" if duplicates else " In another corpus, those names may be other people's."
        notes.append(
            f"This is not a figure for new speakers. Shared with training: {some_sorted(shared)}.{caveat}"
        )
    elif len(hashes["speakers"]) == 0 or (table["speaker"] == "").any():
        notes.append("Speakers are unknown, so this is not a figure for new speakers.")
    return notes


def _fingerprints(texts: Iterable[str]) -> Array:
    """64-bit hashes, so that a model file can recognise its speakers without listing them."""
    digests = b"".join(hashlib.sha256(text.encode()).digest()[:8] for text in texts)
    return np.frombuffer(digests, dtype="<u8")
