# snakemake reproduce-all --profile profiles/slurm --config fold_jobs=5 feature_jobs=4
# Needs the `slurm` extra, and this folder, the corpora and $SEQKERN_CACHE on a disk that all nodes share.
executor: slurm
jobs: 100
latency-wait: 60
# squeue works on any cluster; sacct needs accounting.
slurm-status-command: squeue
slurm-init-seconds-before-status-checks: 5
# default-resources:
#   slurm_account: my-account
#   slurm_partition: my-partition
