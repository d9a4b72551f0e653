rule learn_codebooks:
    """Cluster each training fold's frames."""
    input:
        unpack(inputs_of("codebook")),
    output:
        f"{CACHE}/codebook/{{job}}.done",
    log:
        f"{CACHE}/logs/learn_codebooks/{{job}}.log",
    benchmark:
        f"{CACHE}/benchmarks/learn_codebooks/{{job}}.tsv"
    conda:
        "../../envs/seqkern.yaml"
    threads: PLAN.config.threads
    resources:
        mem_mb=PLAN.config.memory_mb,
        runtime=PLAN.config.minutes,
    params:
        python=sys.executable,
    shell:
        JOB


rule quantise_frames:
    """Frames to symbols, under each fold's codebook."""
    input:
        unpack(inputs_of("quantise")),
    output:
        f"{CACHE}/quantise/{{job}}.done",
    log:
        f"{CACHE}/logs/quantise_frames/{{job}}.log",
    benchmark:
        f"{CACHE}/benchmarks/quantise_frames/{{job}}.tsv"
    conda:
        "../../envs/seqkern.yaml"
    threads: PLAN.config.threads
    resources:
        mem_mb=PLAN.config.memory_mb,
        runtime=PLAN.config.minutes,
    params:
        python=sys.executable,
    shell:
        JOB
