rule train_classifiers:
    """Fit on each training fold, and score every class on its test side."""
    input:
        spec=read_by("train", "spec"),
        corpus=read_by("train", "corpus"),
        sequences=read_by("train", "sources"),
    output:
        outcomes=directory(f"{CACHE}/train/{{job}}"),
    log:
        f"{CACHE}/logs/train_classifiers/{{job}}.log",
    benchmark:
        f"{CACHE}/benchmarks/train_classifiers/{{job}}.tsv"
    wildcard_constraints:
        job=jobs_of("train"),
    conda:
        "../../envs/seqkern.yaml"
    threads: RESOURCES["threads"]
    resources:
        mem_mb=RESOURCES["memory_mb"],
        runtime=RESOURCES["minutes"],
    params:
        job=JOB,
    shell:
        "{params.job:q} {input.spec:q} --corpus {input.corpus:q} --inputs {input.sequences:q} --out {output.outcomes:q} >{log:q} 2>&1"
