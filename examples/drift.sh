#!/usr/bin/env bash
# Loads six daily batches whose shape drifts, and loses no value. It works in the given folder, or a temporary one.
set -euo pipefail
examples=$(cd "$(dirname "$0")" && pwd)
cd "${1:-$(mktemp -d)}"
mkdir landing
siltstone sql "CREATE TABLE orders"

for day in 1 2 3 4 5 6; do
  cp "$examples/drift/day$day.json" landing
  # Each run loads only the files that are new.
  siltstone sql "COPY INTO orders FROM 'landing' FILEFORMAT = JSON
                 COPY_OPTIONS ('mergeSchema' = 'true', 'rescuedDataColumn' = '_rescued')"
done
siltstone show orders
