rule write_table:
    """One table as CSV, Markdown and LaTeX."""
    input:
        spec=read_by("table", "spec"),
        scores=read_by("table", "scores"),
    output:
        table=report(f"{RUN}/tables/{{job}}.csv", caption="../captions/table.rst", category="Tables"),
        markdown=f"{RUN}/tables/{{job}}.md",
        latex=f"{RUN}/tables/{{job}}.tex",
    log:
        f"{RUN}/logs/write_table/{{job}}.log",
    benchmark:
        f"{RUN}/benchmarks/write_table/{{job}}.tsv"
    wildcard_constraints:
        job=jobs_of("table"),
    conda:
        "../../envs/seqkern.yaml"
    threads: 1
    resources:
        mem_mb=1000,
        runtime=RESOURCES["minutes"],
    params:
        job=JOB,
    shell:
        "{params.job:q} {input.spec:q} --scores {input.scores:q} --table {output.table:q} >{log:q} 2>&1"


rule judge_claims:
    """Test each claim of the papers."""
    input:
        spec=read_by("claims", "spec"),
        scores=read_by("claims", "scores"),
        predictions=read_by("claims", "predictions"),
    output:
        table=report(f"{RUN}/tables/claims.csv", caption="../captions/claims.rst", category="Tables"),
        markdown=f"{RUN}/tables/claims.md",
        latex=f"{RUN}/tables/claims.tex",
    log:
        f"{RUN}/logs/judge_claims.log",
    benchmark:
        f"{RUN}/benchmarks/judge_claims.tsv"
    conda:
        "../../envs/seqkern.yaml"
    threads: 1
    resources:
        mem_mb=1000,
        runtime=RESOURCES["minutes"],
    params:
        job=JOB,
    shell:
        "{params.job:q} {input.spec:q} --scores {input.scores:q} --predictions {input.predictions:q} --table {output.table:q} >{log:q} 2>&1"


rule write_leaderboard:
    """Our methods beside the peers."""
    input:
        spec=read_by("leaderboard", "spec"),
        scores=read_by("leaderboard", "scores"),
    output:
        table=report(
            f"{RUN}/tables/leaderboard.csv", caption="../captions/leaderboard.rst", category="Tables"
        ),
        markdown=f"{RUN}/tables/leaderboard.md",
        latex=f"{RUN}/tables/leaderboard.tex",
    log:
        f"{RUN}/logs/write_leaderboard.log",
    benchmark:
        f"{RUN}/benchmarks/write_leaderboard.tsv"
    conda:
        "../../envs/seqkern.yaml"
    threads: 1
    resources:
        mem_mb=1000,
        runtime=RESOURCES["minutes"],
    params:
        job=JOB,
    shell:
        "{params.job:q} {input.spec:q} --scores {input.scores:q} --table {output.table:q} >{log:q} 2>&1"
