rule evaluate_study:
    """Pool the folds into predictions, and scores with intervals."""
    input:
        spec=read_by("evaluate", "spec"),
        listings=read_by("evaluate", "listings"),
        outcomes=read_by("evaluate", "outcomes"),
    output:
        scores=f"{RUN}/scores/{{job}}.csv",
        predictions=f"{RUN}/predictions/{{job}}.csv",
    log:
        f"{RUN}/logs/evaluate_study/{{job}}.log",
    benchmark:
        f"{RUN}/benchmarks/evaluate_study/{{job}}.tsv"
    wildcard_constraints:
        job=jobs_of("evaluate"),
    conda:
        "../../envs/seqkern.yaml"
    threads: 1
    resources:
        mem_mb=1000,
        runtime=RESOURCES["minutes"],
    params:
        job=JOB,
    shell:
        "{params.job:q} {input.spec:q} --listings {input.listings:q} --outcomes {input.outcomes:q} --score_table {output.scores:q} --prediction_table {output.predictions:q} >{log:q} 2>&1"
