description: MareNostrum 5, accelerated partition. Each node has two 40-core Sapphire Rapids CPUs and four H100.
verified: false

compiler: nvfortran
modules: [nvidia-hpc-sdk/24.11]

cpu: {architecture: SPR, cores: 80}
gpu: {vendor: nvidia, architecture: sm_90, model: H100, count: 4}

mpi: {launcher: mpirun, implementation: openmpi}
binding:
  cores: [0-19, 20-39, 40-59, 60-79]

slurm:
  needs_account: true
  partition: acc
  qos: acc_ehpc                  # EuroHPC projects; acc_debug for short trials
  cores_per_gpu: 20
  # constraint: perfparanoid     # where offered, it opens the CPU counters to LIKWID and perf
