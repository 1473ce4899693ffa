# Each pattern's program twice: as it was first written, and with the fix that -DFIXED switches on.
site: local

applications:
  gpu: &gallery
    source: .
    exclude: [config, README.md]
    build: make {program}
    binary: "{program}"
    offload: openacc
    figures:
      checksum: &checksum {pattern: 'checksum =\s*(\S+)', agree: {rtol: 1.0e-9}}
  cpu:
    <<: *gallery
    figures:
      checksum: *checksum
      seconds: {pattern: 'seconds =\s*(\S+)', unit: s}
      flops: {pattern: 'flops =\s*(\S+)'}
      bytes: {pattern: 'bytes =\s*(\S+)'}
    # The printed counts place each program on the roofline where no counter can be read.
    work: {flops: flops, bytes: bytes}
  cuda:
    <<: *gallery
    gpu_evidence: kernels ran on the GPU

experiments:
  load_imbalance-faulty: &cpu
    application: cpu
    parameters: {program: cpu/load_imbalance}
    setups: [cpu_serial, cpu_parallel]
    # threads: [2, 4, 8, 16]   # a scaling curve for every CPU program; the default is all cores
    rank_by: seconds
    repeats: 3
  load_imbalance-fixed:
    <<: *cpu
    parameters: {program: cpu/load_imbalance}
    flags: -DFIXED
    baseline: load_imbalance-faulty

  bandwidth_saturation-faulty:
    <<: *cpu
    parameters: {program: cpu/bandwidth_saturation}
  bandwidth_saturation-fixed:
    <<: *cpu
    parameters: {program: cpu/bandwidth_saturation}
    flags: -DFIXED
    baseline: bandwidth_saturation-faulty

  strided_access-faulty:
    <<: *cpu
    parameters: {program: cpu/strided_access}
  strided_access-fixed:
    <<: *cpu
    parameters: {program: cpu/strided_access}
    flags: -DFIXED
    baseline: strided_access-faulty

  instruction_mix-faulty:
    <<: *cpu
    parameters: {program: cpu/instruction_mix}
  instruction_mix-fixed:
    <<: *cpu
    parameters: {program: cpu/instruction_mix}
    flags: -DFIXED
    baseline: instruction_mix-faulty

  instruction_throughput-faulty:
    <<: *cpu
    parameters: {program: cpu/instruction_throughput}
  instruction_throughput-fixed:
    <<: *cpu
    parameters: {program: cpu/instruction_throughput}
    flags: -DFIXED
    baseline: instruction_throughput-faulty

  synchronization-faulty:
    <<: *cpu
    parameters: {program: cpu/synchronization}
  synchronization-fixed:
    <<: *cpu
    parameters: {program: cpu/synchronization}
    flags: -DFIXED
    baseline: synchronization-faulty

  false_sharing-faulty:
    <<: *cpu
    parameters: {program: cpu/false_sharing}
  false_sharing-fixed:
    <<: *cpu
    parameters: {program: cpu/false_sharing}
    flags: -DFIXED
    baseline: false_sharing-faulty

  numa_placement-faulty:
    <<: *cpu
    parameters: {program: cpu/numa_placement}
  numa_placement-fixed:
    <<: *cpu
    parameters: {program: cpu/numa_placement}
    flags: -DFIXED
    baseline: numa_placement-faulty

  host_device_transfers-faulty: &gpu
    application: gpu
    parameters: {program: gpu/host_device_transfers}
    setups: [gpu_serial]
    repeats: 3
  host_device_transfers-fixed:
    <<: *gpu
    parameters: {program: gpu/host_device_transfers}
    flags: -DFIXED
    baseline: host_device_transfers-faulty

  device_occupancy-faulty:
    <<: *gpu
    parameters: {program: gpu/device_occupancy}
  device_occupancy-fixed:
    <<: *gpu
    parameters: {program: gpu/device_occupancy}
    flags: -DFIXED
    baseline: device_occupancy-faulty

  global_memory_traffic-faulty:
    <<: *gpu
    parameters: {program: gpu/global_memory_traffic}
  global_memory_traffic-fixed:
    <<: *gpu
    parameters: {program: gpu/global_memory_traffic}
    flags: -DFIXED
    baseline: global_memory_traffic-faulty

  kernel_granularity-faulty:
    <<: *gpu
    parameters: {program: gpu/kernel_granularity}
  kernel_granularity-fixed:
    <<: *gpu
    parameters: {program: gpu/kernel_granularity}
    flags: -DFIXED
    baseline: kernel_granularity-faulty

  divergent_branching-faulty:
    <<: *gpu
    parameters: {program: gpu/divergent_branching}
  divergent_branching-fixed:
    <<: *gpu
    parameters: {program: gpu/divergent_branching}
    flags: -DFIXED
    baseline: divergent_branching-faulty

  bank_conflicts-faulty:
    <<: *gpu
    application: cuda
    parameters: {program: gpu/bank_conflicts}
  bank_conflicts-fixed:
    <<: *gpu
    application: cuda
    parameters: {program: gpu/bank_conflicts}
    flags: -DFIXED
    baseline: bank_conflicts-faulty

  atomics-faulty:
    <<: *gpu
    parameters: {program: gpu/atomics}
  atomics-fixed:
    <<: *gpu
    parameters: {program: gpu/atomics}
    flags: -DFIXED
    baseline: atomics-faulty

  healthy_streaming:
    <<: *gpu
    parameters: {program: gpu/healthy_streaming}
  healthy_compute:
    <<: *gpu
    parameters: {program: gpu/healthy_compute}
