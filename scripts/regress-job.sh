#!/bin/sh
# regress-job.sh TASK TASKS FIRST LAST DIR CLI BENCH pto|c220 PROGRAM [PLUSARG...]: one of the TASKS jobs
# of regress.sh, which share the seeds from FIRST to LAST. TASK counts from 1, or is `slurm` for this
# job's index in its array. A run that fails is the report's business; other trouble fails the job.
set -eu

task=$1 tasks=$2 first=$3 last=$4 dir=$5 cli=$6 bench=$7 sample=$8 program=$9
shift 9
[ "$task" != slurm ] || task=$SLURM_ARRAY_TASK_ID

job_status=0
for seed in $(seq $((first + task - 1)) "$tasks" "$last"); do
  run=$dir/runs/seed-$seed
  mkdir -p -- "$run"
  status=0
  TILECOSIM=$cli scripts/run-sample.sh "$bench" "$sample" "$program" "$run" "$seed" "$@" \
    > "$run/bench.log" 2>&1 || status=$?
  if [ $status -gt 1 ]; then
    mv -- "$run/bench.log" "$run/trouble.log"
    job_status=2
  fi
done
exit $job_status
