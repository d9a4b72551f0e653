"""Experiments in words, for readers who haven't seen the config."""

from seqkern.papers.config import Config, Table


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
    return [
        *[study.kind] * bool(study.kind),
        *(f"{_lower(head)}: {cell}" if cell.isdigit() else cell for head, cell in cells),
    ]


def _lower(label: str) -> str:
    return label if label[1:2].isupper() else label[:1].lower() + label[1:]
