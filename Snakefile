# corpus → features → codebook → quantise | embed → train → evaluate → tables, figures → report

import sys

from snakemake.utils import min_version

from seqkern.papers.captions import ILLUSTRATIONS
from seqkern.papers.snakefile import RunHooks, prepare_run
from seqkern.workflow.jobs import CACHE

min_version("9.27")


configfile: f"{workflow.basedir}/config.yaml"


PLAN = prepare_run(config, sys.argv, in_charge=workflow.is_main_process, dry=workflow.output_settings.dryrun)
JOBS = PLAN.jobs
RESOURCES = dict(PLAN.config)
RUN = PLAN.folder
HOOKS = RunHooks(PLAN, workflow)


onsuccess:
    HOOKS.succeed()


onerror:
    HOOKS.fail(log)


include: "workflow/rules/common.smk"
include: "workflow/rules/corpus.smk"
include: "workflow/rules/stages.smk"
include: "workflow/rules/evaluate.smk"
include: "workflow/rules/tables.smk"
include: "workflow/rules/figures.smk"
include: "workflow/rules/report.smk"


TABLES = {name: [f"{RUN}/tables/{name}.csv", *PLAN.stages_behind(name)] for name in PLAN.config.tables}
FIGURES = [f"{RUN}/figures/{name}.png" for name in PLAN.captions | ILLUSTRATIONS]
STAGES = PLAN.stages_behind(*PLAN.studies)
TARGETS = {
    "reproduce-all": [f"{RUN}/report.html", [files[0] for files in TABLES.values()], FIGURES, STAGES],
    "corpora": JOBS.outputs("corpus"),
    "features": JOBS.outputs("features"),
    "codebooks": JOBS.outputs("codebook"),
    "quantise": JOBS.outputs("quantise"),
    "embed": JOBS.outputs("embed"),
    "train": JOBS.outputs("train"),
    "evaluate": [[f"{RUN}/scores/{study}.csv" for study in PLAN.studies], STAGES],
    **TABLES,
    "tables": list(TABLES.values()),
    "claims": [f"{RUN}/tables/claims.csv", STAGES],
    "sensitivity": [f"{RUN}/tables/sensitivity.csv", STAGES],
    "figures": [FIGURES, STAGES],
    "report": [f"{RUN}/report.html", STAGES],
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
