rule extract_features:
    """Waveforms to frames, once for all folds."""
    input:
        unpack(inputs_of("features")),
    output:
        f"{CACHE}/features/{{job}}.done",
    log:
        f"{CACHE}/logs/extract_features/{{job}}.log",
    benchmark:
        f"{CACHE}/benchmarks/extract_features/{{job}}.tsv"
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
