#!/usr/bin/env bash
# make.sh COMMIT FORMAT FOLDER: store what the release at COMMIT makes, as format-FORMAT.tar.xz.
# Sweeps record their paths, so FOLDER should be an empty one whose path says nothing private.
set -euo pipefail
here=$(cd "$(dirname "$0")" && pwd)
release=$(mktemp -d)
trap 'rm -rf "$release"' EXIT
git -C "$here/../../.." archive "$1" | tar -x -C "$release"
export PYTHONPATH=$release/workflow MLFLOW_DISABLE_TELEMETRY=true LOGNAME=user

cd "$3"
mkdir configs
cp "$release"/configs/*.yaml configs
head -120 "$release/configs/samples/molecules.csv" >molecules.csv
python -m toksweep run --cores 1 --corpus molecules.csv --set corpus.column=smiles \
  --set units.kind=smiles --set sweep.strategies=atomic --set sweep.libraries=sentencepiece
python -m toksweep run --cores 1 --set 'corpus.generator={lines: 150, units_per_line: 8, motifs: 12}' \
  --set 'sweep={strategies: [whitespace, atomic], algorithms: bpe, libraries: tokenizers, vocab_sizes: 450}'
for name in molecules instructions; do
  python -m toksweep best "results/$name" --write "exports/$name" --refit
done
tar --create --xz --sort=name --owner=0 --group=0 --numeric-owner \
  --exclude=.snakemake --exclude=logs --file "$here/format-$2.tar.xz" *
