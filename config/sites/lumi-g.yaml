description: LUMI-G. Each node has one 64-core Trento CPU and four MI250X, which appear as eight GPUs.
verified: false

compiler: ftn
cpu_flags: ""                    # craype-x86-trento chooses the CPU
modules: [LUMI/25.03, partition/G, PrgEnv-cray, craype-x86-trento]
setups:
  cpu:
    # partition/G loads it, and with it ftn would offload `omp target` regions in the CPU setups.
    modules: [-craype-accel-amd-gfx90a]
  gpu:
    modules: [craype-accel-amd-gfx90a, rocm]
    env: {MPICH_GPU_SUPPORT_ENABLED: "1"}
  counting:
    modules: [PrgEnv-gnu]        # a forecast counts with gfortran; this also makes ftn call it

cpu: {architecture: zen3, cores: 56}     # the first core of every eight is reserved
gpu: {vendor: amd, architecture: gfx90a, model: MI250X, count: 8}

mpi: {launcher: srun, implementation: mpich, compiler: ftn}
binding:
  cores: [49-55, 57-63, 17-23, 25-31, 1-7, 9-15, 33-39, 41-47]

slurm:
  needs_account: true
  partition: standard-g          # whole nodes; small-g and dev-g share them
  gpu_option: gpus-per-node
  memory: 480G                   # a whole node does not bring its memory by itself
  max_time: 48h
