"""What a model records about its training, and that record in words."""

import hashlib
import textwrap
from collections.abc import Iterable
from importlib import metadata
from typing import Any

import numpy as np
import pandas as pd
from sklearn.pipeline import Pipeline

from seqkern.core.folds import held_out_groups
from seqkern.core.messages import count_of, some_sorted
from seqkern.core.records import Array, Utterance
from seqkern.corpus.corpus import Corpus, corpus_title, plural
from seqkern.engine.engine import ClosedForm, choices_of
from seqkern.metrics.wording import METRIC_TITLES, score_text


def training_record(corpus: Corpus) -> dict[str, Any]:
    """The release and the corpus that make a model."""
    return {
        "version": metadata.version("seqkern"),
        "corpus": corpus_title(corpus.title, corpus.synthetic),
        "digest": corpus.digest,
        "n_sequences": len(corpus),
        "unit": corpus.unit,
        "seconds": corpus.table["duration"].quantile([0, 0.5, 1]).tolist(),
    }


def held_out_protocol(
    records: list[Utterance], strata: Array, last_step: Any, n_held_out: int, units: tuple[str, str]
) -> str:
    """How training held sequences out, in words: by the first of the `units` if it kept speakers whole."""
    speakers = pd.Series([record.speaker or "" for record in records])
    groups = pd.Series(held_out_groups(strata, records))
    unit = units[0 if speakers.nunique() > 1 and (groups.groupby(speakers).nunique() == 1).all() else 1]
    if n_held_out < 0.5 * sum(not record.copy for record in records):
        return f"one fold by {unit}"
    return f"one {unit} out" if isinstance(last_step, ClosedForm) else f"inner folds by {unit}"


def held_out_lines(about: dict[str, Any]) -> list[str]:
    lines = []
    for line in about.get("scores", []):
        scores = ", ".join(
            f"{title.replace('Acc', 'acc')} {score_text(line, metric)}"
            for metric, title in METRIC_TITLES.items()
            if metric in line
        )
        subject = f"Held out {line['target']}" if "target" in line else "Held out"
        lines.append(f"{subject}, {about['protocol']}: {scores}")
    return lines or ["No held-out score was recorded."]


def training_lines(about: dict[str, Any], n_speakers: int) -> list[str]:
    if not about:
        return ["A model from an earlier release, which recorded little"]
    size = count_of(about["n_sequences"], "sequence")
    if n_speakers > 1:
        size += f" of {n_speakers:,} {plural(about.get('unit', 'speaker'))}"
    return [
        f"A model from seqkern {about['version']}",
        f"Trained on {about['corpus']}: {size}, digest {about['digest'][:16]}",
    ]


def step_lines(pipeline: Pipeline) -> list[str]:
    """Each step's settings, and what the last chose."""
    lines = []
    for name, step in pipeline.steps:
        settings = ", ".join(f"{key}={value!r}" for key, value in step.get_params(deep=False).items())
        lines += textwrap.wrap(
            f"{name}: {type(step).__name__}({settings})", 100, initial_indent="  ", subsequent_indent="    "
        )
    if chosen := choices_of(pipeline[-1]):
        lines += textwrap.wrap(f"Chosen in training: {chosen}", 100, subsequent_indent="  ")
    return lines


def training_hashes(table: pd.DataFrame) -> dict[str, Array]:
    speakers = sorted(set(table["speaker"]) - {""})
    return {"recordings": _fingerprints(table["digest"]), "speakers": _fingerprints(speakers)}


def overlap_notes(hashes: dict[str, Array], corpus: Corpus) -> list[str]:
    """Whether a model with these `training_hashes` was trained on the corpus's recordings or speakers."""
    notes, table = [], corpus.table
    if duplicates := np.isin(_fingerprints(table["digest"]), hashes["recordings"]).sum():
        share = f"{duplicates:,} of {count_of(len(table), 'sequence')}"
        are = "is a duplicate" if duplicates == 1 else "are duplicates"
        notes.append(f"{share} {are} of training data, which flatters the score.")
    shared = table["speaker"][np.isin(_fingerprints(table["speaker"]), hashes["speakers"])]
    if len(shared):
        caveat = "" if duplicates else " In another corpus, those names may stand for others."
        notes.append(
            f"This is not a figure for new {plural(corpus.unit)}. Shared with training: {some_sorted(shared)}.{caveat}"
        )
    elif len(hashes["speakers"]) == 0 or (table["speaker"] == "").any():
        notes.append("Speakers are unknown, so this is not a figure for new speakers.")
    return notes


def _fingerprints(texts: Iterable[str]) -> Array:
    """64-bit hashes, so that a model file can recognise its speakers without listing them."""
    digests = b"".join(hashlib.sha256(text.encode()).digest()[:8] for text in texts)
    return np.frombuffer(digests, dtype="<u8")
