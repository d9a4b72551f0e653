# corpus → features → codebook → quantise | embed → train → evaluate → tables, figures → report

import sys

from snakemake.utils import min_version

from seqkern.planning import figures
from seqkern.planning.plan import CACHE
from seqkern.planning.start import start

min_version("9.10")

# `seqkern evaluate` brings a whole config of its own.
if "comparison" not in config:

    configfile: f"{workflow.basedir}/config.yaml"


PLAN = start(config, sys.argv, workflow.is_main_process)
RUN = PLAN.folder
JOB = "{params.python:q} -m seqkern.stages {input.spec:q} {output:q} >{log:q} 2>&1"


wildcard_constraints:
    job=r"[\w.-]+",


include: "workflow/rules/common.smk"
include: "workflow/rules/corpus.smk"
include: "workflow/rules/features.smk"
include: "workflow/rules/codebooks.smk"
include: "workflow/rules/embed.smk"
include: "workflow/rules/train.smk"
include: "workflow/rules/evaluate.smk"
include: "workflow/rules/tables.smk"
include: "workflow/rules/figures.smk"
include: "workflow/rules/report.smk"


TABLES = {name: f"{RUN}/tables/{name}.csv" for name in PLAN.config.tables}
FIGURES = [f"{RUN}/figures/{name}.png" for name in PLAN.captions | figures.ILLUSTRATIONS]
TARGETS = {
    "reproduce-all": [*TABLES.values(), *FIGURES, f"{RUN}/report.html"],
    "corpora": PLAN.outputs("corpus"),
    "features": PLAN.outputs("features"),
    "codebooks": PLAN.outputs("codebook"),
    "quantise": PLAN.outputs("quantise"),
    "embed": PLAN.outputs("embed"),
    "train": PLAN.outputs("train"),
    "evaluate": [f"{RUN}/scores/{study}.csv" for study in PLAN.studies],
    **TABLES,
    "tables": list(TABLES.values()),
    "claims": f"{RUN}/tables/claims.csv",
    "figures": FIGURES,
    "report": f"{RUN}/report.html",
    "leaderboard": f"{RUN}/tables/leaderboard.csv",
}

for target, files in TARGETS.items():

    rule:
        name:
            target
        default_target: target == "reproduce-all"
        input:
            files,
        localrule: True
