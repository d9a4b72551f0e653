rule draw_results:
    """Sweeps, confusions and comparisons, from predictions alone."""
    input:
        spec=read_by("figures", "spec"),
        scores=read_by("figures", "scores"),
        predictions=read_by("figures", "predictions"),
    output:
        pictures=figure_files(PLAN.captions),
    log:
        f"{RUN}/logs/draw_results.log",
    benchmark:
        f"{RUN}/benchmarks/draw_results.tsv"
    conda:
        "../../envs/seqkern.yaml"
    threads: 1
    resources:
        mem_mb=1000,
        runtime=RESOURCES["minutes"],
    params:
        job=JOB,
    shell:
        "{params.job:q} {input.spec:q} --scores {input.scores:q} --predictions {input.predictions:q} --pictures {output.pictures:q} >{log:q} 2>&1"


rule trace_rules:
    """Snakemake's own graph of these rules."""
    input:
        spec=read_by("rules", "spec"),
    output:
        graph=f"{RUN}/figures/rules.dot",
    log:
        f"{RUN}/logs/trace_rules.log",
    benchmark:
        f"{RUN}/benchmarks/trace_rules.tsv"
    localrule: True
    conda:
        "../../envs/seqkern.yaml"
    threads: 1
    resources:
        mem_mb=1000,
        runtime=RESOURCES["minutes"],
    params:
        job=JOB,
    shell:
        "{params.job:q} {input.spec:q} --graph {output.graph:q} >{log:q} 2>&1"


rule draw_illustrations:
    """The figures that explain the methods and the workflow."""
    input:
        spec=read_by("illustrations", "spec"),
        corpus=read_by("illustrations", "corpus"),
        sources=read_by("illustrations", "sources"),
        graph=read_by("illustrations", "graph"),
    output:
        pictures=figure_files(ILLUSTRATIONS),
    log:
        f"{RUN}/logs/draw_illustrations.log",
    benchmark:
        f"{RUN}/benchmarks/draw_illustrations.tsv"
    conda:
        "../../envs/seqkern.yaml"
    threads: 1
    resources:
        mem_mb=1000,
        runtime=RESOURCES["minutes"],
    params:
        job=JOB,
    shell:
        "{params.job:q} {input.spec:q} --corpus {input.corpus:q} --sources {input.sources:q} --graph {input.graph:q} --pictures {output.pictures:q} >{log:q} 2>&1"
