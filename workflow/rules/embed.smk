rule embed_sequences:
    """Frames to vectors, statistics, scaled frames or vowel onsets."""
    input:
        spec=read_by("embed", "spec"),
        corpus=read_by("embed", "corpus"),
        frames=read_by("embed", "sources"),
    output:
        embeddings=directory(f"{CACHE}/embed/{{job}}"),
    log:
        f"{CACHE}/logs/embed_sequences/{{job}}.log",
    benchmark:
        f"{CACHE}/benchmarks/embed_sequences/{{job}}.tsv"
    wildcard_constraints:
        job=jobs_of("embed"),
    conda:
        "../../envs/seqkern.yaml"
    threads: RESOURCES["threads"]
    resources:
        mem_mb=RESOURCES["memory_mb"],
        runtime=RESOURCES["minutes"],
    params:
        job=JOB,
    shell:
        "{params.job:q} {input.spec:q} --corpus {input.corpus:q} --inputs {input.frames:q} --out {output.embeddings:q} >{log:q} 2>&1"
