"""The typed config: every experiment as data, and in words. See config.yaml for the values."""

from typing import Annotated, Literal, Self, TypeAlias

from pydantic import BeforeValidator, Field, JsonValue, model_validator

from seqkern.core.protocols import Metric, Protocol
from seqkern.core.schema import Strict
from seqkern.methods.catalogue import Changes, Method

# A plain number in YAML, or after --config, is still a name.
Text: TypeAlias = Annotated[str, BeforeValidator(lambda v: str(v) if type(v) in (int, float) else v)]
# Names become file names and Snakemake wildcards.
Name: TypeAlias = Annotated[Text, Field(pattern=r"^[A-Za-z0-9][\w.-]*$")]
AtLeastOne: TypeAlias = Annotated[int, Field(ge=1, strict=True)]


class Column(Strict):
    """One way to run every row: under a protocol, with the paper's settings or the library's defaults."""

    protocol: str
    settings: Literal["paper", "defaults"] = "paper"


class Setup(Strict):
    """A method, the `params` that define the experiment, and the blocks of `paper_settings` that apply."""

    method: str
    params: Changes = {}
    paper: list[str] = []


class Row(Setup):
    """`columns` limits the row to some columns. `best_of` names sweep points whose best score goes beside it."""

    cells: list[Text] = Field(min_length=1)
    published: float | None = Field(default=None, ge=0, le=100)
    columns: list[str] | None = None
    best_of: list[str] = []


class Study(Strict):
    """`against_the_rest` adds the supervector paper's score: the mean of every class's sensitivity and specificity."""

    title: str
    corpus: Literal["letters", "emotions"]
    metric: Metric = "accuracy"
    against_the_rest: bool = False
    columns: dict[Name, Column] = Field(min_length=1)


class Table(Study):
    """`kind` says what all the rows are. With `pivot`, the values of the last heading become columns."""

    headings: list[str] = Field(min_length=1)
    kind: str = ""
    pivot: bool = False
    dimensions: bool = False
    published_on: str = ""
    note: str = ""
    rows: dict[Name, Row] = Field(min_length=1)


class Axis(Strict):
    """The swept parameter, as `step.name` or `protocol.name`. The demo runs `demo_values` only."""

    label: str
    parameter: str = Field(pattern=r"^[\w-]+\.\w+$")
    values: list[JsonValue] = Field(min_length=1)
    demo_values: list[JsonValue] | None = None


class Series(Setup):
    """One line of a sweep. `up_to` ends it early."""

    up_to: float | None = None


class Published(Strict):
    """The value of `x` that a paper found best, and its `score` there, for each class against the rest."""

    x: float
    score: float | None = None


class Sweep(Study):
    """`by_class` draws each class's recall as well, and `time_of` the seconds that one stage took."""

    x: Axis
    series: dict[Text, Series] = Field(min_length=1)
    published: Published | None = None
    by_class: bool = False
    time_of: Literal["quantise"] | None = None


class Claim(Strict):
    """That `subject` beats every experiment in `beats`, or scores the same as every one in `equals`.

    Each is a pattern such as `table1/input` or `gmm_svm_fig7/k-means/*`. The experiments that a pattern matches
    are averaged, unless `each` makes every match a rival of its own. The subject may fall short by `margin`
    points, which is by default 0 for `beats`, and 3 either way for `equals`.
    """

    text: str
    subject: str
    beats: list[str] = []
    equals: list[str] = []
    each: bool = False
    margin: float | None = Field(default=None, gt=0)

    @model_validator(mode="after")
    def _has_one_kind_of_rival(self) -> Self:
        if bool(self.beats) == bool(self.equals):
            raise ValueError("give either `beats` or `equals`")
        return self

    @property
    def allowance(self) -> float:
        return self.margin or (3.0 if self.equals else 0.0)


class Variant(Strict):
    """What another reading changes: `params`, and the estimator that a step is to `use`."""

    params: Changes = {}
    use: dict[str, str] = {}


class Interpretation(Strict):
    """Another way to read a paper. The first column's experiments that match a pattern in `changes` run again.

    `after_the_fact` marks one that was tried because a result differed from the paper's. One that `leaks` shows
    every step the test labels, as each record's `cohort`, and has no say in any verdict.
    """

    title: str
    why: str
    changes: dict[str, Variant] = Field(min_length=1)
    protocol: str | None = None
    after_the_fact: bool = True
    leaks: bool = False


class Board(Strict):
    """One line of the leaderboard: methods in the same folds, and a published figure."""

    title: str
    corpus: str
    protocol: str
    metric: Metric
    methods: list[str]
    outside: str = "–"


class Config(Strict):
    corpora: Literal["real", "demo"] = "real"
    run: Name | None = None
    seed: int = Field(default=0, ge=0, strict=True)
    repeats: AtLeastOne = 5
    isolet: str | None = None
    letters: Text | None = None
    emotions: Text | None = None
    engine: Literal["native", "pomegranate"] = "native"
    threads: AtLeastOne = 1
    feature_jobs: AtLeastOne = 1
    fold_jobs: AtLeastOne = 1
    memory_mb: AtLeastOne = 2000
    minutes: AtLeastOne = 60
    protocols: dict[str, Protocol] = {}
    paper_settings: dict[str, Changes] = {}
    methods: dict[str, Method] = {}
    tables: dict[Name, Table] = {}
    sweeps: dict[Name, Sweep] = {}
    claims: dict[str, dict[str, Claim]] = {}
    readings: dict[Name, Interpretation] = {}
    leaderboard: dict[Name, Board] = {}

    @property
    def run_name(self) -> str:
        return self.run or {"real": "papers", "demo": "demo"}[self.corpora]

    def own_corpus(self, role: str) -> str | None:
        """The user's corpus of letters or of emotions, if one is named."""
        return self.letters if role == "letters" else self.emotions

    def study_of(self, experiment: str) -> Table | Sweep:
        name = experiment.partition("/")[0]
        return self.tables.get(name) or self.sweeps[name]

    def main_column(self, experiment: str) -> str:
        return next(iter(self.study_of(experiment).columns))


def in_words(config: Config, experiments: list[str]) -> str:
    """What an experiment is, or what several that are averaged have in common."""
    first, *others = (_traits(config, name) for name in experiments)
    shared = ", ".join(trait for trait in first if all(trait in traits for traits in others))
    if not others:
        return shared
    return f"{shared or 'The others'} (mean of {len(experiments)})"


def published_score(config: Config, experiment: str) -> float | None:
    study = config.study_of(experiment)
    return study.rows[experiment.partition("/")[2]].published if isinstance(study, Table) else None


def _traits(config: Config, experiment: str) -> list[str]:
    study, rest = config.study_of(experiment), experiment.partition("/")[2]
    if not isinstance(study, Table):
        series, _, x = rest.rpartition("/")
        return [series, f"{_lower(study.x.label)}: {x}"]
    cells = zip(study.headings, study.rows[rest].cells, strict=True)
    traits = [f"{_lower(head)}: {cell}" if cell.isdigit() else cell for head, cell in cells]
    return [study.kind, *traits] if study.kind else traits


def _lower(label: str) -> str:
    return label if label[1:2].isupper() else label[:1].lower() + label[1:]
