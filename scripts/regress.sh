#!/bin/sh
# regress.sh DIR CLI BENCH pto|c220 PROGRAM [PLUSARG...]: runs a sample bench once for each seed, on
# this machine or as a Slurm job array, then reports. mk/regress.mk sets the variables in capitals.
# Exits with 0 if every run passed, 1 if not, and 2 on other trouble.
set -eu

dir=$1 cli=$2 program=$5
# No command may take the folder for an option.
case $dir in -*) dir=./$dir ;; esac

fail() {
  echo "error: $*" >&2
  exit 2
}

# number NAME VALUE LEAST MOST: prints VALUE without the leading zeros that would make it octal.
number() {
  value=$(expr "x$2" : 'x0*\([0-9]\{1,10\}\)$') || true
  [ -n "$value" ] && [ "$value" -ge "$3" ] && [ "$value" -le "$4" ] ||
    fail "$1=$2 is not a whole number from $3 to $4"
  echo "$value"
}

# Stopping sbatch does not stop its jobs. The same signal may have ended it already, and make sends
# another. On a second cluster the id is followed by `;CLUSTER`.
cancel() {
  trap '' HUP INT TERM
  kill $! 2> /dev/null || true
  IFS=';' read -r job cluster < "$id" && scancel ${cluster:+-M "$cluster"} "$job"
  exit 2
}

seeds=$(number SEEDS "$SEEDS" 1 1000000)
first=$(number FIRST_SEED "$FIRST_SEED" 0 $(((1 << 32) - seeds)))
last=$((first + seeds - 1))
jobs=$(number JOBS "$JOBS" 1 100000)
slurm=$(number SLURM "${SLURM:-0}" 0 1)
tasks=$(number SLURM_TASKS "$SLURM_TASKS" 1 1000000)
[ -f "$program" ] || fail "PROGRAM=$program is not a file"
[ "$slurm" = 0 ] || command -v sbatch > /dev/null || fail "SLURM=1 needs sbatch on PATH"

# An earlier regression's result must not stand in for a job that leaves none.
mkdir -p -- "$dir" || exit 2
rm -rf -- "$dir/runs" "$dir/slurm" "$dir/report.xml" "$dir/report.html"
mkdir -- "$dir/runs"
seq -f 'seed-%.0f' "$first" "$last" > "$dir/expected.txt"

jobs_status=0
if [ "$slurm" = 0 ]; then
  echo "Running $seeds seeds, $jobs at a time"
  seq "$seeds" | xargs -P "$jobs" -I @task@ scripts/regress-job.sh @task@ "$seeds" "$first" "$last" "$@" ||
    jobs_status=$?
else
  [ "$tasks" -le "$seeds" ] || tasks=$seeds
  echo "Submitting $seeds seeds as an array of $tasks jobs"
  mkdir -- "$dir/slurm"
  id=$dir/slurm/id
  logs=$(printf '%s' "$dir" | sed 's/%/%%/g')/slurm/%a.log
  trap cancel HUP INT TERM
  eval "set -- $SBATCH_FLAGS scripts/regress-job.sh slurm $tasks $first $last \"\$@\""
  sbatch --parsable --wait --job-name=tilecosim --array="1-$tasks" --output="$logs" "$@" > "$id" &
  wait $! || jobs_status=$?
  trap - HUP INT TERM
  [ -s "$id" ] || fail "Slurm did not accept the jobs"
fi

status=0
"$cli" report --expect "$dir/expected.txt" --junit "$dir/report.xml" --html "$dir/report.html" \
  -- "$dir/runs" || status=$?

trouble=$(find "$dir/runs" -name trouble.log | sort | head -n 1)
if [ -n "$trouble" ]; then
  echo "A bench ended with no verdict, or with an error after it. The end of $trouble:" >&2
  tail -n 5 -- "$trouble" >&2
fi
[ $status != 0 ] || [ $jobs_status = 0 ] || fail "every result is a pass, but a job did not end well"
exit $status
