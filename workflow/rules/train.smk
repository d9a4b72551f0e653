rule train_classifiers:
    """Fit on each training fold, and score its test side."""
    input:
        unpack(inputs_of("train")),
    output:
        f"{CACHE}/train/{{job}}.done",
    log:
        f"{CACHE}/logs/train_classifiers/{{job}}.log",
    benchmark:
        f"{CACHE}/benchmarks/train_classifiers/{{job}}.tsv"
    conda:
        "../../envs/seqkern.yaml"
    threads: PLAN.config.threads
    resources:
        mem_mb=PLAN.config.memory_mb,
        runtime=PLAN.config.minutes,
    params:
        python=sys.executable,
    shell:
        JOB
