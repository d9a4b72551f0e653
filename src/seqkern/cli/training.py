"""`seqkern train`."""

from pathlib import Path

from seqkern import names, storage
from seqkern.cli.choosing import choose_methods
from seqkern.cli.inspecting import read_data, say, say_notes
from seqkern.cli.options import MethodChoice
from seqkern.corpora.options import DataOptions
from seqkern.errors import SeqkernError
from seqkern.methods.catalogue import DEFAULT_METHOD
from seqkern.methods.model import Model, fingerprints, save_model


def train(
    data: str, options: DataOptions, choice: MethodChoice, out: Path, *, all_rows: bool, seed: int
) -> None:
    if out.exists() and not storage.is_stored(out):
        raise SeqkernError(f"{out} exists and is not a seqkern model. Choose another name.")
    corpus = read_data(data, options)
    (name, method), *others = choose_methods(choice, [DEFAULT_METHOD]).items()
    if others:
        raise SeqkernError("A model holds one method. Name it with one --method.")
    for step in method.steps:
        module, _, kind = step.use.partition(":")
        if names.ESTIMATORS.get(kind) != module:
            raise SeqkernError(
                f"{step.use} can be evaluated but not saved: a model file holds no code of yours."
            )
    held_back = corpus.table["split"] == "test"
    if held_back.any() and not held_back.all() and not all_rows:
        corpus = corpus.subset(~held_back.to_numpy())
        say_notes(
            [f"The {held_back.sum():,} rows of the test split are left out. --all-rows trains on them too."]
        )
    out.parent.mkdir(parents=True, exist_ok=True)

    say(f"Training {name} on {len(corpus):,} sequences")
    steps = [step.model_dump() for step in method.chain()]
    model = Model(steps, sample_rate=corpus.sample_rate, balanced=not choice.accuracy, random_state=seed)
    model.fit(corpus.utterances(), corpus.table["label"])
    speakers = sorted(set(corpus.table["speaker"]) - {""})
    model.heard_ = {"recordings": fingerprints(corpus.table["digest"]), "speakers": fingerprints(speakers)}
    save_model(model, out)
    say(f"The model is {out}")
