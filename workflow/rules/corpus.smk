rule prepare_corpus:
    """Find or fetch a corpus, verify it, align its letters and list it."""
    input:
        unpack(inputs_of("corpus")),
    output:
        f"{CACHE}/corpus/{{job}}.json",
    log:
        f"{CACHE}/logs/prepare_corpus/{{job}}.log",
    benchmark:
        f"{CACHE}/benchmarks/prepare_corpus/{{job}}.tsv"
    conda:
        "../../envs/seqkern.yaml"
    threads: 2
    resources:
        mem_mb=PLAN.config.memory_mb,
        runtime=PLAN.config.minutes,
    params:
        python=sys.executable,
    shell:
        JOB
