#!/usr/bin/env bash
# Runs a sweep of several files on a real one-node Slurm, and checks that it equals the local result.
# For a throwaway Debian machine, as root: it installs Slurm and writes /etc/slurm/slurm.conf,
# because jobs look for it there whatever SLURM_CONF says.
set -euo pipefail
cd "$(dirname "$0")/.."

conf=/etc/slurm/slurm.conf
if [ -e "$conf" ]; then
  echo "error: $conf exists. On a real cluster, use: toksweep run -- --profile slurm" >&2
  exit 2
fi
command -v slurmctld >/dev/null || { apt-get update && apt-get install -y slurm-wlm munge; }

work=$(mktemp -d)
chmod 755 "$work"
daemons=()
stop() {
  kill "${daemons[@]}" 2>/dev/null || true
  wait
  rm -rf "$conf" "$work"
}
trap stop EXIT

if ! python -c 'import toksweep, snakemake_executor_plugin_slurm' 2>/dev/null; then
  make --silent install
  .venv/bin/pip install --quiet --constraint requirements.lock --editable '.[slurm]'
  PATH=$PWD/.venv/bin:$PATH
fi

mkdir "$work/state" "$work/spool"
host=$(hostname -s)
cat >"$conf" <<CONF
ClusterName=toksweep
SlurmctldHost=$host(127.0.0.1)
SlurmUser=root
AuthInfo=socket=$work/munge.socket
CommunicationParameters=NoInAddrAny,NoCtldInAddrAny
StateSaveLocation=$work/state
SlurmdSpoolDir=$work/spool
SlurmctldPidFile=$work/slurmctld.pid
SlurmdPidFile=$work/slurmd.pid
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
MpiDefault=none
SlurmdParameters=config_overrides
SelectType=select/cons_tres
SelectTypeParameters=CR_CPU_Memory
MinJobAge=43200
NodeName=$host NodeAddr=127.0.0.1 CPUs=$(nproc) RealMemory=8000
PartitionName=main Nodes=ALL Default=YES State=UP
CONF

head -c 1024 /dev/urandom >"$work/munge.key"
chmod 600 "$work/munge.key"
munged --foreground --force --key-file "$work/munge.key" --socket "$work/munge.socket" \
  --pid-file "$work/munge.pid" --seed-file "$work/munge.seed" 2>"$work/munge.log" &
daemons+=($!)
sleep 1
slurmctld -D 2>"$work/slurmctld.log" &
daemons+=($!)
slurmd -D 2>"$work/slurmd.log" &
daemons+=($!)
timeout 60 sh -c 'until sinfo --noheader 2>/dev/null | grep -q idle; do sleep 1; done'

# Enough text to be read in parts: one file that jobs share, and two compressed shards.
mkdir "$work/instructions"
python - "$work/instructions" <<'PYTHON'
import gzip, sys
from itertools import islice
from toksweep.config.schema import Generator
from toksweep.reading.generators import generate

lines = (f"{line}\n" for line in generate(Generator(lines=10**6), seed=0))
for name, count in {"a.txt": 200_000, "b.txt.gz": 20_000, "c.txt.gz": 20_000}.items():
    with (gzip.open if name.endswith(".gz") else open)(f"{sys.argv[1]}/{name}", "wt") as file:
        file.writelines(islice(lines, count))
PYTHON

sweep=(toksweep run --corpus "$work/instructions" --set training.sample_mb=1
  --set training.measure_mb=0.5 --set 'sweep.strategies=[whitespace, atomic]'
  --set sweep.algorithms=bpe --set sweep.libraries=tokenizers --set 'sweep.vocab_sizes=[1024]')
"${sweep[@]}" --out "$work/local" >/dev/null
"${sweep[@]}" --out "$work/slurm" -- --profile slurm || {
  tail -n 60 "$work"/slurm/instructions/logs/snakemake.log
  exit 1
}

diff --recursive "$work"/{local,slurm}/instructions/corpus
diff --recursive --exclude resources.json "$work"/{local,slurm}/instructions/variants
diff --recursive "$work"/{local,slurm}/instructions/best
diff "$work"/{local,slurm}/instructions/leaderboard.csv
parts=$(find "$work/slurm/instructions/.state/parts" -name '*.survey.json' | wc -l)
test "$parts" -gt 1
echo "The corpus was read in $parts parts."
echo "$(squeue --noheader --states COMPLETED | wc -l) Slurm jobs gave the local result, byte for byte."
