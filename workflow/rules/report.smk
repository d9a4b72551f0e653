report: "../captions/workflow.rst"


rule write_report:
    """One page that opens offline."""
    input:
        unpack(inputs_of("report")),
    output:
        f"{RUN}/report.html",
    log:
        f"{RUN}/logs/write_report.log",
    benchmark:
        f"{RUN}/benchmarks/write_report.tsv"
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
