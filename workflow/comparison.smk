# The stages alone, for `seqkern evaluate --profile`, which writes comparison.json and later reads the outcomes.

import json
from pathlib import Path

from seqkern.workflow.comparison import comparison_jobs
from seqkern.workflow.jobs import CACHE

ASKED = json.loads(Path("comparison.json").read_bytes())
JOBS = comparison_jobs(ASKED, workflow.is_main_process)
RESOURCES = ASKED["resources"]


include: "rules/common.smk"
include: "rules/stages.smk"


rule outcomes:
    default_target: True
    input:
        JOBS.outputs("train"),
    localrule: True
