#!/bin/bash
# One PPO run on two machines with four GPUs each: sbatch examples/two_machines.sbatch
#SBATCH --nodes=2 --ntasks-per-node=1 --gpus-per-node=4 --cpus-per-task=16
#SBATCH --time=04:00:00 --requeue
set -euo pipefail
trap : TERM USR1  # The shell must outlive Slurm's signals, so that the run has time to save.

# Where the processes meet: a free port on the first machine, which runs process 0.
first=$(scontrol show hostnames "$SLURM_JOB_NODELIST" | sed -n 1p)
export COACHBOX_COORDINATOR="$first:$((20000 + SLURM_JOB_ID % 10000))"

srun coachbox train connect4-selfplay \
  --set num_processes="$SLURM_NTASKS" --set learner_device_ids=0,1,2,3 \
  --set local_num_envs=4096 --total-timesteps 1e10 --device gpu \
  --run-name connect4-wide --resume-if-exists --max-time 3h55m --no-tui
