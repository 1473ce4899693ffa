# Account, partition and the like belong in the site (docs/clusters.md). Each job's size and time are derived.
executor: slurm
config: [scheduler=slurm]
jobs: 50
# Builds on the login node.
local-cores: 4
latency-wait: 60
# sacct hangs without accounting, and misses cancelled jobs with it.
slurm-status-command: squeue
slurm-init-seconds-before-status-checks: 5
slurm-pass-command-as-script: true
