rule draw_results:
    """Sweeps, confusions and comparisons, from predictions alone."""
    input:
        unpack(inputs_of("figures")),
    output:
        figure_files(PLAN.captions),
    log:
        f"{RUN}/logs/draw_results.log",
    benchmark:
        f"{RUN}/benchmarks/draw_results.tsv"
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


rule draw_illustrations:
    """The figures that explain the methods."""
    input:
        unpack(inputs_of("illustrations")),
    output:
        figure_files(figures.ILLUSTRATIONS),
    log:
        f"{RUN}/logs/draw_illustrations.log",
    benchmark:
        f"{RUN}/benchmarks/draw_illustrations.tsv"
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
