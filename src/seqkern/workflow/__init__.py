"""Running the engine's nodes as Snakemake jobs."""

# It tells a job the process id of the Snakemake that started it.
OWNER_VARIABLE = "SEQKERN_JOB_OWNER"
