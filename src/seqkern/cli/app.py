"""The `seqkern` command. Each command imports what it needs when it runs, so that --help answers at once."""

import sys
from pathlib import Path
from typing import Annotated, Any, Literal

import typer
from typer import Argument, Option

from seqkern.cli.options import AllRows, Data, Seed, reads_data, takes_methods
from seqkern.errors import SeqkernError

app = typer.Typer(
    help="Classify sequences of different lengths, speech first, with kernel methods.",
    add_completion=False,
    no_args_is_help=True,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110},
)

ModelFile = Annotated[Path, Argument(metavar="MODEL", help="A file that `seqkern train` wrote.")]
By = Annotated[
    list[str] | None, Option(metavar="COLUMN", help="Also give scores for each value of a column.")
]


@app.command()
@reads_data
def inspect(
    data: Data,
    options: Any,
    out: Annotated[Path | None, Option(help="Write the manifest here, and not to standard output.")] = None,
) -> None:
    """Show the classes and speakers found in DATA, and write a manifest that you can edit."""
    from seqkern.cli.inspecting import inspect

    inspect(data, options, out)


@app.command()
@reads_data
@takes_methods
def evaluate(
    data: Data,
    options: Any,
    choice: Any,
    out: Annotated[
        Path, Option(help="The folder for summary.csv, predictions.csv, folds.csv and report.html.")
    ],
    protocol: Annotated[
        Literal["speaker-folds", "leave-one-speaker-out", "random", "given"] | None,
        Option(help="By default, one that keeps each known speaker on one side."),
    ] = None,
    folds: Annotated[int, Option(min=2, help="Folds for speaker-folds and random.")] = 5,
    test: Annotated[str | None, Option(metavar="OTHER", help="Train on DATA and test on OTHER.")] = None,
    by: By = None,
    seed: Seed = 0,
    cores: Annotated[int | None, Option(min=1, help="By default, all.")] = None,
    profile: Annotated[str | None, Option(help="A Snakemake profile's folder, or `slurm`.")] = None,
) -> None:
    """Compare methods on DATA, in the same folds."""
    from seqkern.cli.evaluating import evaluate

    split = {"kind": protocol, "n_folds": folds, "seed": seed}
    evaluate(data, options, choice, out, split=split, test=test, by=by or [], cores=cores, profile=profile)


@app.command()
@reads_data
@takes_methods
def train(
    data: Data,
    options: Any,
    choice: Any,
    out: Annotated[Path, Option(metavar="MODEL", help="The model file to write.")],
    all_rows: AllRows = False,
    seed: Seed = 0,
) -> None:
    """Train one method on DATA and save it. Rows of a test split are left out."""
    from seqkern.cli.training import train

    train(data, options, choice, out, all_rows=all_rows, seed=seed)


@app.command()
@reads_data
def predict(
    model: ModelFile,
    data: Annotated[
        list[str], Argument(metavar="DATA...", help="Files, folders or manifests; no labels are needed.")
    ],
    options: Any,
    json: Annotated[bool, Option("--json", help="Print JSON instead of CSV.")] = False,
) -> None:
    """Print each sequence's label, and a probability for each class."""
    from seqkern.cli.predicting import predict

    predict(model, data, options, as_json=json)


@app.command()
@reads_data
def score(model: ModelFile, data: Data, options: Any, by: By = None, all_rows: AllRows = False) -> None:
    """Print a model's accuracy and UAR on labelled DATA: on its test split, if it has one."""
    from seqkern.cli.scoring import score

    score(model, data, options, by=by or [], all_rows=all_rows)


@app.command()
def methods(
    name: Annotated[str | None, Argument(help="Show this method's steps and settings.")] = None,
) -> None:
    """List the methods."""
    from seqkern.cli.choosing import describe_methods

    print(describe_methods(name))


@app.command(context_settings={"allow_extra_args": True, "ignore_unknown_options": True})
def reproduce(context: typer.Context) -> None:
    """Reproduce the papers into ./results. Takes Snakemake's arguments, such as --config corpora=demo."""
    from seqkern.cli.workflow import become_snakemake

    become_snakemake(context.args)


def main() -> None:
    try:
        app()
    except (SeqkernError, OSError) as error:
        sys.exit(f"error: {error}")
    except MemoryError:
        sys.exit("error: There is not enough memory for this data and method.")
