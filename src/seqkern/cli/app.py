"""The `seqkern` command. Each command imports what it needs when it runs, so that --help answers at once."""

import logging
import shlex
import sys
import textwrap
from contextvars import copy_context
from importlib import metadata
from pathlib import Path
from typing import Annotated, Any, Literal

import typer
from typer import Argument, Option

import seqkern
from seqkern.cli.help import GroupedHelp
from seqkern.cli.options import AllRows, Data, Seed, SeveralData, reads_data, reads_test_data, takes_methods
from seqkern.core import registry
from seqkern.core.errors import SeqkernError
from seqkern.core.messages import command_line, count_of, log, naming_flags, printable
from seqkern.core.process import print_utf8_to_pipes, spare_the_collector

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
Regress = Annotated[
    list[str] | None, Option(metavar="COLUMN", help="Predict this column's numbers. Repeat it for several.")
]
Per = Annotated[str | None, Option(metavar="COLUMN", help="One decision for each value, usually `speaker`.")]
Positive = Annotated[str | None, Option(metavar="LABEL", help="Of two classes, the one to detect.")]
Sensitivity = Annotated[
    float | None,
    Option(metavar="SHARE", help="Choose the threshold that detects at least this share of --positive."),
]
Reject = Annotated[
    float | None,
    Option(
        metavar="SHARE",
        help="Give no label to what is stranger than all but this share of the training data.",
    ),
]
Events = Annotated[bool, Option("--events", help="DATA is long recordings with timed labels.")]
Tolerance = Annotated[
    float | None, Option(metavar="SECONDS", help="With --events, how far an onset may lie off.")
]
FrameRate = Annotated[
    float | None, Option(metavar="HZ", help="With --events in series, the frames a second.")
]
NewData = Annotated[
    list[str], Argument(metavar="DATA...", help="Files, folders or manifests; no labels are needed.")
]


def _print_version(asked: bool) -> None:
    if asked:
        print(f"seqkern {metadata.version('seqkern')}")
        raise typer.Exit


@app.callback()
def _before_any_command(
    version: Annotated[
        bool, Option("--version", help="Print the version.", callback=_print_version, is_eager=True)
    ] = False,
) -> None:
    command_line.set(shlex.join(["seqkern", *sys.argv[1:]]))


@app.command(cls=GroupedHelp, short_help="Show what DATA or a model holds.")
@reads_data
def inspect(
    data: Annotated[str, Argument(metavar="DATA", help="Data, as for `evaluate`, or a model's file.")],
    reading: Any,
    plugin: Plugins = None,
    out: Annotated[
        Path | None, Option(metavar="FILE", help="Write the manifest here, and not to standard output.")
    ] = None,
) -> None:
    """Show the classes and speakers found in DATA, and write a manifest to edit. Or describe a model."""
    from seqkern.corpus.loader import load_corpus
    from seqkern.io import container
    from seqkern.io.tables.csv_files import write_csv

    if container.is_stored(Path(data)) or (data.endswith(".seqkern") and not Path(data).is_dir()):
        from seqkern.models.model import TrainedModel

        if out or reading:
            raise SeqkernError(f"{data} is a model, so --out and the options for reading DATA can't apply.")
        registry.import_plugins(plugin or [])
        model = seqkern.load_model(data)
        print(model.describe() if isinstance(model, TrainedModel) and "about_" in vars(model) else model)
        return
    if plugin:
        raise SeqkernError(f"--plugin is for a model's file, and {data} is none.")
    if out and out.exists():
        raise SeqkernError(f"{out} exists, and may hold your edits. Remove it, or choose another name.")
    corpus = load_corpus(data, labelled=False, **reading)
    log.info("%s", corpus.describe())
    write_csv(corpus.manifest(out and out.parent), out or sys.stdout)


@app.command(cls=GroupedHelp, short_help="Compare methods on DATA, in the same folds.")
@reads_data
@reads_test_data
@takes_methods
def evaluate(
    data: SeveralData,
    reading: Any,
    test_reading: Any,
    choice: Any,
    out: Annotated[Path, Option(metavar="DIR", help="The folder for the tables and report.html.")],
    protocol: Annotated[
        Literal["speaker-folds", "leave-one-speaker-out", "random", "given"] | None,
        Option(
            metavar="NAME",
            help="speaker-folds, leave-one-speaker-out, random or given. "
            "By default, one that keeps each known speaker on one side.",
        ),
    ] = None,
    folds: Annotated[
        int | None, Option(min=2, metavar="N", help="Folds for speaker-folds and random. By default, 5.")
    ] = None,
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
    regress: Regress = None,
    per: Per = None,
    positive: Positive = None,
    sensitivity: Sensitivity = None,
    explain: Annotated[
        bool, Option("--explain", help="Find which features the best method relies on. It takes longer.")
    ] = False,
    events: Events = False,
    tolerance: Tolerance = None,
    frame_rate: FrameRate = None,
    seed: Seed = 0,
    cores: Annotated[
        int | None, Option(min=1, metavar="N", help="The cores to use. By default, all.")
    ] = None,
    profile: Annotated[
        str | None,
        Option(metavar="NAME", help="Run as Snakemake jobs, under a profile's name or folder, or `slurm`."),
    ] = None,
) -> None:
    """Compare methods on DATA, in the same folds."""
    from seqkern.report.verdict import opening

    result = seqkern.evaluate(
        data,
        protocol=protocol,
        n_folds=folds,
        test=test,
        by=by or [],
        adapt=adapt,
        regress=regress,
        per=per,
        positive=positive,
        sensitivity=sensitivity,
        explain=explain,
        events=events,
        tolerance=tolerance,
        frame_rate=frame_rate,
        seed=seed,
        cores=cores,
        profile=profile,
        out=out,
        **choice,
        **reading,
        **test_reading,
    )
    print(result.text())
    log.info("\n%s", textwrap.fill(" ".join(opening(result)), 100))
    log.info("The report is %s", out / "report.html")


@app.command(cls=GroupedHelp, short_help="Train one method, and save the model.")
@reads_data
@takes_methods
def train(
    data: SeveralData,
    reading: Any,
    choice: Any,
    out: Annotated[Path, Option(metavar="MODEL", help="The model file to write.")],
    adapt: Adapt = None,
    regress: Regress = None,
    positive: Positive = None,
    sensitivity: Sensitivity = None,
    events: Events = False,
    frame_rate: FrameRate = None,
    all_rows: AllRows = False,
    seed: Seed = 0,
) -> None:
    """Train one method on DATA, save it, and print its held-out score. Rows of a test split are left out."""
    from seqkern.models.descriptions import held_out_lines

    model = seqkern.train(
        data,
        method=choice.pop("methods"),
        adapt=adapt,
        regress=regress,
        positive=positive,
        sensitivity=sensitivity,
        events=events,
        frame_rate=frame_rate,
        all_rows=all_rows,
        seed=seed,
        out=out,
        **choice,
        **reading,
    )
    print("\n".join(held_out_lines(model.about_)))
    log.info("The model is %s", out)


@app.command(cls=GroupedHelp, short_help="Print a model's answer for each sequence.")
@reads_data
def predict(
    model: ModelFile,
    data: NewData,
    reading: Any,
    per: Per = None,
    reject: Reject = None,
    json: Annotated[bool, Option("--json", help="Print JSON instead of CSV.")] = False,
    plugin: Plugins = None,
) -> None:
    """Print each sequence's label with a probability for each class, or its numbers with intervals."""
    from seqkern.api.predict import prediction_batches
    from seqkern.cli.output import print_csv, print_json

    registry.import_plugins(plugin or [])
    (print_json if json else print_csv)(prediction_batches(model, data, per=per, reject=reject, **reading))


@app.command(cls=GroupedHelp, short_help="Print a model's scores on labelled DATA.")
@reads_data
def score(
    model: ModelFile,
    data: Data,
    reading: Any,
    by: By = None,
    per: Per = None,
    positive: Positive = None,
    reject: Reject = None,
    events: Events = False,
    tolerance: Tolerance = None,
    all_rows: AllRows = False,
    plugin: Plugins = None,
) -> None:
    """Print a model's scores on labelled DATA: on its test split, if it has one."""
    from seqkern.io.tables.csv_files import write_csv

    registry.import_plugins(plugin or [])
    result = seqkern.score(
        model,
        data,
        by=by or [],
        per=per,
        positive=positive,
        reject=reject,
        events=events,
        tolerance=tolerance,
        all_rows=all_rows,
        **reading,
    )
    write_csv(result.table, sys.stdout)


@app.command(cls=GroupedHelp, short_help="Find events in long recordings, or in a stream.")
@reads_data
def detect(
    model: ModelFile,
    data: Annotated[
        list[str], Argument(metavar="DATA...", help="Files, folders or manifests, or - for a WAV stream.")
    ],
    reading: Any,
    format: Annotated[
        Literal["audacity", "raven", "textgrid"] | None,
        Option(metavar="KIND", help="The label files for --out: audacity, raven or textgrid."),
    ] = None,
    out: Annotated[
        Path | None, Option(metavar="DIR", help="A folder for a label file for each recording.")
    ] = None,
    window: Annotated[
        float | None, Option(metavar="SECONDS", help="With a model of clips, label every such stretch.")
    ] = None,
    hop: Annotated[
        float | None, Option(metavar="SECONDS", help="From one window to the next; by default half of one.")
    ] = None,
    reject: Reject = None,
    sample_rate: Annotated[
        float | None,
        Option(metavar="HZ", help="The rate of a raw 16-bit stream."),
    ] = None,
    frame_rate: Annotated[float | None, Option(metavar="HZ", help="The frames a second in a series.")] = None,
    plugin: Plugins = None,
) -> None:
    """Find and label the events in long recordings, or in a stream, and print each as it ends."""
    from seqkern.api.detect import detections
    from seqkern.cli.output import print_events
    from seqkern.detection.cuts import COLUMNS

    registry.import_plugins(plugin or [])
    print_events(
        detections(model, data, window, hop, reject, format, out, sample_rate, reading, frame_rate), COLUMNS
    )


@app.command(cls=GroupedHelp, short_help="Write a model's vector for each sequence.")
@reads_data
def embed(
    model: ModelFile,
    data: NewData,
    reading: Any,
    out: Annotated[Path, Option(metavar="FILE", help="A new .npy, .csv or .parquet file.")],
    plugin: Plugins = None,
) -> None:
    """Write the model's vector for each sequence."""
    registry.import_plugins(plugin or [])
    vectors = seqkern.embed(model, data, out=out, **reading)
    log.info("%s has %s of %s", out, count_of(len(vectors), "vector"), count_of(vectors.shape[1], "number"))


@app.command(cls=GroupedHelp, short_help="List the methods, or one's settings.")
def methods(
    name: Annotated[
        str | None, Argument(metavar="[METHOD]", help="Show this method's steps and settings.")
    ] = None,
) -> None:
    """List the methods."""
    from seqkern.cli.output import describe_methods

    print(describe_methods(name))


@app.command(
    cls=GroupedHelp,
    short_help="Reproduce the two papers into ./results.",
    options_metavar="[TARGET...] [SNAKEMAKE'S OPTIONS]",
    context_settings={"allow_extra_args": True, "ignore_unknown_options": True},
)
def reproduce(context: typer.Context) -> None:
    """Reproduce the two papers into ./results. All arguments go to Snakemake.

    \b
    seqkern reproduce                        everything, on EmoDB and AN4
    seqkern reproduce --config corpora=demo  the same on synthetic speech
    seqkern reproduce table7                 one table
    seqkern reproduce --dry-run              list the jobs, and run none
    seqkern reproduce --printshellcmds       show all that Snakemake says
    seqkern reproduce -- --help              list Snakemake's options
    """
    from seqkern.workflow.launcher import become_snakemake

    become_snakemake(context.args)


@naming_flags()
def main() -> None:
    spare_the_collector()
    print_utf8_to_pipes()
    # Summaries and progress go to standard error; standard output is for results.
    handler, level = logging.StreamHandler(), log.level
    log.addHandler(handler)
    log.setLevel(logging.INFO)
    try:
        copy_context().run(app)
    except (SeqkernError, OSError) as error:
        sys.exit(printable(f"error: {error}"))
    except MemoryError:
        sys.exit("error: There is not enough memory for this data and method.")
    finally:
        log.removeHandler(handler)
        log.setLevel(level)
