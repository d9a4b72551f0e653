import os
import re


def inputs_of(rule):
    """A job's spec, then the files that it reads."""
    return lambda wildcards: PLAN.inputs(rule, wildcards.get("job", "all"))


def captioned(path, name, category):
    caption = os.path.abspath(PLAN.caption_file(name))
    return report(path, caption=caption, category=category, labels={"name": name})


def figure_files(names):
    stems = {name: f"{RUN}/figures/{name}" for name in names}
    pictures = [captioned(f"{stems[name]}.png", name, "Figures") for name in names]
    return pictures + expand("{stem}.{kind}", stem=stems.values(), kind=["pdf", "csv"])
