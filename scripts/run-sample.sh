#!/bin/sh
# run-sample.sh BENCH SAMPLE PROGRAM DIR SEED [PLUSARG...]: runs one program on a sample bench, and
# leaves the run's files in DIR. Exits with 0 if it passed, 1 if it failed and 2 on other trouble.
# $TILECOSIM names the CLI. A c220 program NAME.s takes its data from NAME.hex, if there is one.
set -eu

bench=$1 sample=$2 program=$3 dir=$4 seed=$5
shift 5
# No command may take a path for an option.
case $dir in -*) dir=./$dir ;; esac
case $program in -*) program=./$program ;; esac

test=$sample/$(basename "$program" .s)
mkdir -p "$dir" || exit 2
rm -f "$dir/result.json" "$dir/mismatches.jsonl" "$dir/trace.jsonl" || exit 2
if [ "$sample" = pto ]; then
  "${TILECOSIM:-tilecosim}" asm "$program" --format readmemh --output "$dir/program.hex" || exit 2
  program=$dir/program.hex
elif [ -f "${program%.s}.hex" ]; then
  set -- "$@" "+data=${program%.s}.hex"
fi

# Verilator 5.006 aborts at $fatal. The inner shell's note about that says nothing, and nor would a core.
ulimit -c 0
exec 3>&2
status=0
{ (exec "$bench" "$@" "+program=$program" "+seed=$seed" "+tilecosim_out=$dir" "+tilecosim_seed=$seed" \
  "+tilecosim_test=$test" 2>&3) || status=$?; } 2> /dev/null

# The verdict is the file's: a simulator may exit with 0 after a failure.
if grep -qs '"verdict": *"fail"' "$dir/result.json"; then exit 1; fi
[ $status = 0 ] && grep -qs '"verdict": *"pass"' "$dir/result.json" || exit 2
