$schema: https://json-schema.org/draft/2020-12/schema
description: One machine.
type: object
additionalProperties: false
properties:
  extends: {type: string, description: "The site whose settings this one starts from."}
  description: {type: string, description: "What the machine is."}
  verified: {type: boolean, description: "False if the file has not been run on that machine. Default: true."}
  compiler: {type: string, description: "The default compiler. Default: the first one found."}
  cpu_flags: {type: string, description: "Flags that tune for the compute nodes' CPU. Default: native tuning where builds run on the measured CPU."}
  modules: {$ref: "#/$defs/modules", description: "Modules for every setup, in order. A leading minus unloads one."}
  script: {type: string, description: "A file to source before the modules load, relative to the study."}
  env: {$ref: "#/$defs/env", description: "Variables for every build and run."}
  setups:
    type: object
    description: "More `modules`, a `script` or `env` for `cpu` setups, for `gpu` setups, for one setup by name, or for `counting`: the gfortran build and run that a forecast needs."
    additionalProperties:
      type: object
      additionalProperties: false
      properties:
        modules: {$ref: "#/$defs/modules"}
        script: {type: string}
        env: {$ref: "#/$defs/env"}
  cpu:
    type: object
    additionalProperties: false
    properties:
      architecture: {type: string, description: "LIKWID's name for the processor, such as zen3. Jobs detect it; this serves `perfsweep plan`."}
      cores: {type: integer, minimum: 1, description: "Usable cores in a node. Default: detected."}
  gpu:
    type: object
    additionalProperties: false
    properties:
      vendor: {type: string, enum: [nvidia, amd, intel, none], description: "`none` skips the GPU setups. Default: detected."}
      architecture: {type: string, description: "What to build for: sm_90, gfx90a."}
      model: {type: string, description: "The product's name."}
      count: {type: integer, minimum: 1, description: "GPUs in a node."}
  profilers: {type: array, separator: comma, items: {type: string}, description: "What `profilers: auto` uses. Default: what is installed."}
  builds: {type: string, enum: [login, compute], description: "Where builds run under Slurm. Default: login."}
  mpi:
    type: object
    additionalProperties: false
    properties:
      launcher: {type: string, enum: [srun, mpirun], description: "Default: srun under Slurm, else mpirun."}
      implementation: {type: string, enum: [openmpi, mpich], description: "Default: asked from mpirun."}
      pmi: {type: string, description: "srun's --mpi value. Default: the cluster's own, or pmix where it has none."}
      options: {type: array, separator: shell, items: {type: string}, description: "More launcher arguments; {ranks}, {threads} and {ranks_per_node} are filled in."}
      modules: {type: array, separator: comma, items: {type: string}, description: "More modules, for the variants that use MPI."}
      compiler: {type: string, description: "The MPI wrapper that builds get as $MPIFC."}
  binding:
    type: object
    additionalProperties: false
    properties:
      cores:
        type: array
        items: {type: string, pattern: '^\d+(-\d+)?(,\d+(-\d+)?)*$'}
        description: "For each GPU in order, the cores nearest to it, such as 49-55. Used on exclusive nodes."
      gpu_per_rank: {type: boolean, description: "Show each rank only one GPU, chosen by its place on the node. Default: true."}
  slurm:
    type: object
    additionalProperties: false
    properties:
      account: {type: string, description: "The project to charge."}
      needs_account: {type: boolean, description: "Refuse to submit without an account."}
      partition: {type: string, description: "Default: the cluster's default partition."}
      cpu_partition: {type: string, description: "Another partition for the CPU setups."}
      qos: {type: string, description: "Quality of service."}
      constraint: {type: string, description: "Node features."}
      exclusive: {type: boolean, description: "Measure on whole nodes. Default: true."}
      gpu_option: {type: string, enum: [gres, gpus-per-node], description: "How GPUs are requested. Default: gres."}
      cores_per_gpu: {type: integer, minimum: 1, description: "Cores that must be requested with each GPU."}
      memory: {type: string, pattern: '^\d+ ?([MmGgTt][Ii]?[Bb]?)?$', description: "Memory for each node that measures, such as 64G. Default: the cluster's own."}
      max_time: {type: string, description: "The longest job. Default: the least of the partition's, the QoS's and your account's limits."}
      variants_per_job: {type: integer, minimum: 1, description: "Measurements share a job until it holds this many variants. Default: 16, or all where the QoS allows fewer than five jobs."}
      options: {type: array, separator: shell, items: {type: string}, description: "More sbatch arguments."}
$defs:
  modules: {type: array, separator: comma, items: {type: string}}
  env:
    type: object
    propertyNames: {pattern: '^[A-Za-z_][A-Za-z0-9_]*$', description: "A variable's name has letters, digits and underscores."}
    additionalProperties: {type: string}
