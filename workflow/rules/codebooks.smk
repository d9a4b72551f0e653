rule learn_codebooks:
    """Cluster each training fold's frames."""
    input:
        spec=read_by("codebook", "spec"),
        corpus=read_by("codebook", "corpus"),
        frames=read_by("codebook", "sources"),
    output:
        codebooks=directory(f"{CACHE}/codebook/{{job}}"),
    log:
        f"{CACHE}/logs/learn_codebooks/{{job}}.log",
    benchmark:
        f"{CACHE}/benchmarks/learn_codebooks/{{job}}.tsv"
    wildcard_constraints:
        job=jobs_of("codebook"),
    conda:
        "../../envs/seqkern.yaml"
    threads: RESOURCES["threads"]
    resources:
        mem_mb=RESOURCES["memory_mb"],
        runtime=RESOURCES["minutes"],
    params:
        job=JOB,
    shell:
        "{params.job:q} {input.spec:q} --corpus {input.corpus:q} --inputs {input.frames:q} --out {output.codebooks:q} >{log:q} 2>&1"


rule quantise_frames:
    """Frames to symbols, under each fold's codebook."""
    input:
        spec=read_by("quantise", "spec"),
        corpus=read_by("quantise", "corpus"),
        frames_and_codebooks=read_by("quantise", "sources"),
    output:
        symbols=directory(f"{CACHE}/quantise/{{job}}"),
    log:
        f"{CACHE}/logs/quantise_frames/{{job}}.log",
    benchmark:
        f"{CACHE}/benchmarks/quantise_frames/{{job}}.tsv"
    wildcard_constraints:
        job=jobs_of("quantise"),
    conda:
        "../../envs/seqkern.yaml"
    threads: RESOURCES["threads"]
    resources:
        mem_mb=RESOURCES["memory_mb"],
        runtime=RESOURCES["minutes"],
    params:
        job=JOB,
    shell:
        "{params.job:q} {input.spec:q} --corpus {input.corpus:q} --inputs {input.frames_and_codebooks:q} --out {output.symbols:q} >{log:q} 2>&1"
