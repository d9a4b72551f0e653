rule evaluate_study:
    """Pool the folds into predictions, and scores with intervals."""
    input:
        unpack(inputs_of("evaluate")),
    output:
        f"{RUN}/scores/{{job}}.csv",
        f"{RUN}/predictions/{{job}}.csv",
    log:
        f"{RUN}/logs/evaluate_study/{{job}}.log",
    benchmark:
        f"{RUN}/benchmarks/evaluate_study/{{job}}.tsv"
    conda:
        "../../envs/seqkern.yaml"
    threads: 1
    resources:
        mem_mb=1000,
        runtime=PLAN.config.minutes,
    params:
        python=sys.executable,
    shell:
        JOB
