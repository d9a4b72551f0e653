cores: all
# Specs hold all that a job depends on, so their times say what to rerun, even without .snakemake/.
rerun-triggers: [mtime]
rerun-incomplete: true
# The Snakefile takes a lock that the system frees when a run is killed; Snakemake's own would stay behind.
nolock: true
show-failed-logs: true
scheduler: greedy
