"""The `seqkern` command. Each command imports what it needs when it runs, so that --help answers at once."""

import logging
import sys
from pathlib import Path
from typing import Annotated, Any, Literal

import typer
from typer import Argument, Option

import seqkern
from seqkern.cli.options import AllRows, Data, Seed, SeveralData, reads_data, reads_test_data, takes_methods
from seqkern.core import registry
from seqkern.core.errors import SeqkernError
from seqkern.core.messages import log

app = typer.Typer(
    help="Classify sequences of different lengths, speech first, with kernel methods.",
    add_completion=False,
    no_args_is_help=True,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110},
)

ModelFile = Annotated[Path, Argument(metavar="MODEL", help="A file that `seqkern train` wrote.")]
Plugins = Annotated[
    list[str] | None,
    Option(metavar="MODULE", help="A module of yours that registers a class which the model holds."),
]
Adapt = Annotated[
    str | None,
    Option(metavar="COLUMN", help="Adapt to each value, usually `speaker`, from its unlabelled sequences."),
]
By = Annotated[
    list[str] | None, Option(metavar="COLUMN", help="Also give scores for each value of a column.")
]


@app.command()
@reads_data
def inspect(
    data: Data,
    reading: Any,
    out: Annotated[Path | None, Option(help="Write the manifest here, and not to standard output.")] = None,
) -> None:
    """Show the classes and speakers found in DATA, and write a manifest that you can edit."""
    from seqkern.data.loading import load_corpus
    from seqkern.io.tables import write_csv

    if out and out.exists():
        raise SeqkernError(f"{out} exists, and may hold your edits. Remove it, or choose another name.")
    corpus = load_corpus(data, labelled=False, **reading)
    log.info("%s", corpus.describe())
    write_csv(corpus.manifest(out and out.parent), out or sys.stdout)


@app.command()
@reads_data
@reads_test_data
@takes_methods
def evaluate(
    data: SeveralData,
    reading: Any,
    test_reading: Any,
    choice: Any,
    out: Annotated[
        Path, Option(help="The folder for summary.csv, predictions.csv, folds.csv and report.html.")
    ],
    protocol: Annotated[
        Literal["speaker-folds", "leave-one-speaker-out", "random", "given"] | None,
        Option(help="By default, one that keeps each known speaker on one side."),
    ] = None,
    folds: Annotated[int, Option(min=2, help="Folds for speaker-folds and random.")] = 5,
    test: Annotated[
        str | None,
        Option(
            metavar="OTHER",
            help="Train on DATA and test on OTHER. It is read with DATA's options, or with its own: "
            "put test- before any of them, as in --test-pattern.",
        ),
    ] = None,
    by: By = None,
    adapt: Adapt = None,
    seed: Seed = 0,
    cores: Annotated[int | None, Option(min=1, help="By default, all.")] = None,
    profile: Annotated[
        str | None, Option(help="Run as Snakemake jobs, under a profile's name or folder, or `slurm`.")
    ] = None,
) -> None:
    """Compare methods on DATA, in the same folds."""
    split: dict[str, Any] = {
        "protocol": protocol,
        "n_folds": folds,
        "test": test,
        "seed": seed,
        "adapt": adapt,
    }
    result = seqkern.evaluate(
        data, by=by or [], cores=cores, profile=profile, out=out, **split, **choice, **reading, **test_reading
    )
    print(result.text())
    log.info("The report is %s", out / "report.html")


@app.command()
@reads_data
@takes_methods
def train(
    data: SeveralData,
    reading: Any,
    choice: Any,
    out: Annotated[Path, Option(metavar="MODEL", help="The model file to write.")],
    adapt: Adapt = None,
    all_rows: AllRows = False,
    seed: Seed = 0,
) -> None:
    """Train one method on DATA and save it. Rows of a test split are left out."""
    seqkern.train(
        data,
        method=choice.pop("methods"),
        adapt=adapt,
        all_rows=all_rows,
        seed=seed,
        out=out,
        **choice,
        **reading,
    )
    log.info("The model is %s", out)


@app.command()
@reads_data
def predict(
    model: ModelFile,
    data: Annotated[
        list[str], Argument(metavar="DATA...", help="Files, folders or manifests; no labels are needed.")
    ],
    reading: Any,
    json: Annotated[bool, Option("--json", help="Print JSON instead of CSV.")] = False,
    plugin: Plugins = None,
) -> None:
    """Print each sequence's label, and a probability for each class."""
    from seqkern.api.predicting import prediction_batches
    from seqkern.cli.predicting import print_csv, print_json

    registry.import_plugins(plugin or [])
    (print_json if json else print_csv)(prediction_batches(model, data, **reading))


@app.command()
@reads_data
def score(
    model: ModelFile,
    data: Data,
    reading: Any,
    by: By = None,
    all_rows: AllRows = False,
    plugin: Plugins = None,
) -> None:
    """Print a model's accuracy and UAR on labelled DATA: on its test split, if it has one."""
    from seqkern.io.tables import write_csv

    registry.import_plugins(plugin or [])
    write_csv(seqkern.score(model, data, by=by or [], all_rows=all_rows, **reading).summary, sys.stdout)


@app.command()
def methods(
    name: Annotated[str | None, Argument(help="Show this method's steps and settings.")] = None,
) -> None:
    """List the methods."""
    from seqkern.cli.describing import describe_methods

    print(describe_methods(name))


@app.command(context_settings={"allow_extra_args": True, "ignore_unknown_options": True})
def reproduce(context: typer.Context) -> None:
    """Reproduce the papers into ./results. Takes Snakemake's arguments, such as --config corpora=demo."""
    from seqkern.workflow.launching import become_snakemake

    become_snakemake(context.args)


def main() -> None:
    # Summaries and progress go to standard error; standard output is for results.
    handler, level = logging.StreamHandler(), log.level
    log.addHandler(handler)
    log.setLevel(logging.INFO)
    try:
        app()
    except (SeqkernError, OSError) as error:
        sys.exit(f"error: {error}")
    except MemoryError:
        sys.exit("error: There is not enough memory for this data and method.")
    finally:
        log.removeHandler(handler)
        log.setLevel(level)
