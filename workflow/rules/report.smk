report: "../captions/workflow.rst"


rule write_report:
    """One page that opens offline."""
    input:
        spec=read_by("report", "spec"),
        scores=read_by("report", "scores"),
        tables=read_by("report", "tables"),
        verdict_table=read_by("report", "verdict_table"),
        figures=read_by("report", "figures"),
        listings=read_by("report", "listings"),
    output:
        page=f"{RUN}/report.html",
    log:
        f"{RUN}/logs/write_report.log",
    benchmark:
        f"{RUN}/benchmarks/write_report.tsv"
    conda:
        "../../envs/seqkern.yaml"
    threads: 1
    resources:
        mem_mb=1000,
        runtime=RESOURCES["minutes"],
    params:
        job=JOB,
    shell:
        "{params.job:q} {input.spec:q} --scores {input.scores:q} --verdict_table {input.verdict_table:q} --figures {input.figures:q} --listings {input.listings:q} --page {output.page:q} >{log:q} 2>&1"
