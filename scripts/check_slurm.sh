#!/usr/bin/env bash
# Starts a one-node Slurm on loopback, runs Table 7 of the demo on it, and compares with a local run.
# For a throwaway Debian machine, as root, with the `slurm` extra and: apt-get install slurmctld slurmd slurm-client munge
set -euo pipefail

# The executor plugin clears SLURM_CONF, so the file must be in its default place.
conf=/etc/slurm/slurm.conf
[ ! -e $conf ] || { echo "$conf exists: this machine has a Slurm of its own." >&2; exit 1; }
profile=$(cd "$(dirname "$0")/../profiles/slurm" && pwd)
work=$(mktemp -d)
daemons=()
trap 'kill "${daemons[@]}"; wait; rm -rf $conf "$work"' EXIT

mkdir "$work"/{state,spool,local,cluster}
cat >$conf <<CONF
ClusterName=check
SlurmctldHost=$(hostname -s)(127.0.0.1)
CommunicationParameters=NoCtldInAddrAny,NoInAddrAny
AuthInfo=socket=$work/munge.socket
SlurmUser=root
StateSaveLocation=$work/state
SlurmdSpoolDir=$work/spool
SlurmctldPidFile=$work/slurmctld.pid
SlurmdPidFile=$work/slurmd.pid
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
MpiDefault=none
SelectType=select/cons_tres
SelectTypeParameters=CR_CPU_Memory
SlurmdParameters=config_overrides
NodeName=$(hostname -s) NodeAddr=127.0.0.1 CPUs=2 RealMemory=8000
PartitionName=main Nodes=ALL Default=YES MaxTime=INFINITE State=UP
CONF
mungekey --create --keyfile "$work/munge.key"
munged --foreground --force --key-file "$work/munge.key" --socket "$work/munge.socket" \
  --pid-file "$work/munge.pid" --seed-file "$work/munge.seed" 2>"$work/munged.log" &
daemons+=($!)
sleep 1
slurmctld -D 2>"$work/slurmctld.log" &
daemons+=($!)
slurmd -D 2>"$work/slurmd.log" &
daemons+=($!)
timeout 60 bash -c 'until sinfo --noheader --format %T | grep -q idle; do sleep 1; done'

(cd "$work/local" && seqkern reproduce table7 --config corpora=demo)
(cd "$work/cluster" && seqkern reproduce table7 --profile "$profile" --config corpora=demo fold_jobs=2 feature_jobs=2)

echo "Slurm completed $(squeue --states COMPLETED --noheader | wc -l) jobs."
cmp "$work"/{local,cluster}/results/demo/predictions/table7.csv
echo "Their predictions equal the local run's."
