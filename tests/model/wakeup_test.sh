#!/bin/sh
# Check wakeup.pml with Spin: the protocol must hold, and must fail with each fault put in.
set -eu

command -v spin >/dev/null || { echo "Spin is not installed"; exit 77; }
model=$(cd "$(dirname "$0")" && pwd)/wakeup.pml
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
cd "$scratch"

# verify MACRO: search every state of the model, and leave Spin's report in the file "report".
verify() {
    echo "== $1"
    spin "-D$1" -a "$model"
    cc -w -DSAFETY -o pan pan.c
    ./pan -m1000000 -n >report
    grep -E 'errors:|states, stored' report
}

verify INTACT
grep -q 'errors: 0' report
if grep -E 'too small|not completed' report; then
    exit 1
fi

faults=$(grep -oE 'BREAK_[A-Z_]+' "$model" | sort -u)
for fault in $faults; do
    verify "$fault"
    grep -q '^pan:1: invalid end state' report
done
