rule write_table:
    """One table as CSV, Markdown and LaTeX."""
    input:
        unpack(inputs_of("table")),
    output:
        report(f"{RUN}/tables/{{job}}.csv", caption="../captions/table.rst", category="Tables"),
        f"{RUN}/tables/{{job}}.md",
        f"{RUN}/tables/{{job}}.tex",
    log:
        f"{RUN}/logs/write_table/{{job}}.log",
    benchmark:
        f"{RUN}/benchmarks/write_table/{{job}}.tsv"
    wildcard_constraints:
        job="|".join(map(re.escape, PLAN.config.tables)),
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


rule judge_claims:
    """Test each claim of the papers."""
    input:
        unpack(inputs_of("claims")),
    output:
        report(f"{RUN}/tables/claims.csv", caption="../captions/claims.rst", category="Tables"),
        f"{RUN}/tables/claims.md",
        f"{RUN}/tables/claims.tex",
    log:
        f"{RUN}/logs/judge_claims.log",
    benchmark:
        f"{RUN}/benchmarks/judge_claims.tsv"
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


rule write_leaderboard:
    """Our methods beside the peers."""
    input:
        unpack(inputs_of("leaderboard")),
    output:
        report(f"{RUN}/tables/leaderboard.csv", caption="../captions/leaderboard.rst", category="Tables"),
        f"{RUN}/tables/leaderboard.md",
        f"{RUN}/tables/leaderboard.tex",
    log:
        f"{RUN}/logs/write_leaderboard.log",
    benchmark:
        f"{RUN}/benchmarks/write_leaderboard.tsv"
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
