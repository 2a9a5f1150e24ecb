#!/usr/bin/env bash
# Schema enforcement and evolution on the command line. It works in the given folder, or in a new temporary one.
set -euo pipefail
examples=$(cd "$(dirname "$0")" && pwd)
cd "${1:-$(mktemp -d)}"
python3 "$examples/events.py"

say() { printf '\n# %s\n' "$*"; }
run() {
  echo "\$ siltstone $*"
  siltstone "$@"
}

say "A new table"
run write events.json lake/events

say "A missing column is filled with NULL"
run write without_id.json lake/events --mode append
run sql 'SELECT count(*) AS events, count(id) AS with_id FROM delta.`lake/events`'

say "An overwrite replaces the rows and keeps the columns"
run write without_id.json lake/events --mode overwrite
run schema lake/events

say "Unless it is asked to replace the schema too"
run write without_id.json lake/events --mode overwrite --overwrite-schema
run schema lake/events

say "A new column is refused, and nothing is written"
if run write with_device.json lake/events --mode append; then exit 1; fi

say "See what --merge-schema would do, and then do it"
run write with_device.json lake/events --mode append --merge-schema --dry-run
run write with_device.json lake/events --mode append --merge-schema

say "Every version still reads, with the schema that it had"
run show lake/events --version 0 --limit 3
run schema lake/events --log

say "The table is in $PWD/lake/events"
