rule prepare_corpus:
    """Find or fetch a corpus, verify it, align its letters and list it."""
    input:
        spec=read_by("corpus", "spec"),
    output:
        listing=f"{CACHE}/corpus/{{job}}.json",
    log:
        f"{CACHE}/logs/prepare_corpus/{{job}}.log",
    benchmark:
        f"{CACHE}/benchmarks/prepare_corpus/{{job}}.tsv"
    wildcard_constraints:
        job=jobs_of("corpus"),
    conda:
        "../../envs/seqkern.yaml"
    threads: 2
    resources:
        mem_mb=RESOURCES["memory_mb"],
        runtime=RESOURCES["minutes"],
    params:
        job=JOB,
    shell:
        "{params.job:q} {input.spec:q} --listing {output.listing:q} >{log:q} 2>&1"
