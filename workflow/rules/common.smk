import os
import re
import sys

from seqkern.workflow import OWNER_VARIABLE

# Jobs end with this process. On a cluster, each worker sets it again on its own node.
os.environ[OWNER_VARIABLE] = str(os.getpid())

# Every job runs on the Python that started the workflow, whose library versions are in its key.
JOB = [sys.executable, "-m", "seqkern.workflow"]


def read_by(rule, name):
    """The files that the plan gives a rule's job under that name."""
    return lambda wildcards: JOBS.inputs(rule, wildcards.get("job", "all"))[name]


def jobs_of(rule):
    """A pattern for the names of the rule's jobs, which matches nothing if it has none."""
    return "|".join(map(re.escape, JOBS.by_rule[rule])) or "(?!)"


def gpu_request(stage):
    """One GPU for each job of features that can use it, if the profile offers any, as with `resources: [gpu=1]`."""
    if stage != "features" or "gpu" not in workflow.global_resources:
        return {}
    return {"gpu": lambda wildcards: int(JOBS.uses_gpu(stage, wildcards.job))}


def captioned(path, name, category):
    caption = os.path.abspath(PLAN.caption_file(name))
    return report(path, caption=caption, category=category, labels={"name": name})


def figure_files(names):
    stems = {name: f"{RUN}/figures/{name}" for name in names}
    pictures = [captioned(f"{stems[name]}.png", name, "Figures") for name in names]
    return pictures + expand("{stem}.{kind}", stem=stems.values(), kind=["pdf", "csv"])
