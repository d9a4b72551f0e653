rule extract_features:
    """Waveforms to frames, once for all folds."""
    input:
        spec=read_by("features", "spec"),
        corpus=read_by("features", "corpus"),
        earlier=read_by("features", "sources"),
    output:
        frames=directory(f"{CACHE}/features/{{job}}"),
    log:
        f"{CACHE}/logs/extract_features/{{job}}.log",
    benchmark:
        f"{CACHE}/benchmarks/extract_features/{{job}}.tsv"
    wildcard_constraints:
        job=jobs_of("features"),
    conda:
        "../../envs/seqkern.yaml"
    threads: RESOURCES["threads"]
    resources:
        **gpu_request("features"),
        mem_mb=RESOURCES["memory_mb"],
        runtime=RESOURCES["minutes"],
    params:
        job=JOB,
    shell:
        "{params.job:q} {input.spec:q} --corpus {input.corpus:q} --inputs {input.earlier:q} --out {output.frames:q} >{log:q} 2>&1"
