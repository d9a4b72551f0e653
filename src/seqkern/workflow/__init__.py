"""Running the engine's nodes as Snakemake jobs."""
