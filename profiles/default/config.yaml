# Snakemake loads this for every call. A key here would erase the same key of slurm/config.yaml.
keep-going: true
scheduler: greedy
# Otherwise every job's start weighs all the jobs that wait.
scheduler-subsample: 100
quiet: [reason, host]
# perfsweep decides what is up to date and has its own lock, which a killed process cannot leave behind.
rerun-triggers: [mtime]
rerun-incomplete: true
nolock: true
drop-metadata: true
# All but the source cache, which would be in the home folder. That may not be writable.
shared-fs-usage: [persistence, input-output, software-deployment, software-deployment-cache, sources, storage-local-copies]
