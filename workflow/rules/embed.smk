rule embed_sequences:
    """Sequences to vectors or statistics, and the onset detector."""
    input:
        unpack(inputs_of("embed")),
    output:
        f"{CACHE}/embed/{{job}}.done",
    log:
        f"{CACHE}/logs/embed_sequences/{{job}}.log",
    benchmark:
        f"{CACHE}/benchmarks/embed_sequences/{{job}}.tsv"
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
