description: Leonardo Booster. Each node has one 32-core Ice Lake CPU and four A100.
verified: false

compiler: nvfortran
modules: [nvhpc/24.3, cuda/12.3]

cpu: {architecture: ICX, cores: 32}
gpu: {vendor: nvidia, architecture: sm_80, model: A100, count: 4}

mpi: {launcher: mpirun, implementation: openmpi, modules: [openmpi/4.1.6--nvhpc--24.3]}

slurm:
  needs_account: true
  partition: boost_usr_prod
  # qos: boost_qos_dbg           # short trials
  cores_per_gpu: 8
