# The engine's stages differ only in which nodes their specs name, so their rules have one shape.
STAGE_RULES = {
    "features": ("extract_features", "Waveforms to frames, once for all folds."),
    "codebook": ("learn_codebooks", "Cluster each training fold's frames."),
    "quantise": ("quantise_frames", "Frames to symbols, under each fold's codebook."),
    "embed": ("embed_sequences", "Frames to vectors, statistics, scaled frames or vowel onsets."),
    "train": ("train_classifiers", "Fit on each training fold, and score every class on its test side."),
}

for stage, (rule_name, purpose) in STAGE_RULES.items():

    rule:
        name:
            rule_name
        input:
            spec=read_by(stage, "spec"),
            corpus=read_by(stage, "corpus"),
            sources=read_by(stage, "sources"),
        output:
            folder=directory(f"{CACHE}/{stage}/{{job}}"),
        log:
            f"{CACHE}/logs/{rule_name}/{{job}}.log",
        benchmark:
            f"{CACHE}/benchmarks/{rule_name}/{{job}}.tsv"
        wildcard_constraints:
            job=jobs_of(stage),
        conda:
            "../../envs/seqkern.yaml"
        threads: RESOURCES["threads"]
        resources:
            **gpu_request(stage),
            mem_mb=RESOURCES["memory_mb"],
            runtime=RESOURCES["minutes"],
        params:
            job=JOB,
        shell:
            "{params.job:q} {input.spec:q} --corpus {input.corpus:q} --inputs {input.sources:q} --out {output.folder:q} >{log:q} 2>&1"

    workflow.get_rule(rule_name).docstring = purpose
