# Flop peaks are those of the vector units, without matrix or tensor cores. Host links are for one direction.
#
# A compute unit holds wave_slots waves, block_slots blocks and shared_capacity bytes of shared memory.
# register_file: vector registers for each lane of a SIMD. highest_clock: Hz.
# line_bytes: one read from L2. bubble_bytes: what TCC_BUBBLE adds to a read. l2_channels: on each die.
nvidia:
  device: gpu
  telltales: [ncu, nsys]
  constants: {wave_size: 32}
  forecast:
    figures: &fitted
      memory_share: 0.917
      streaming: 0.608
      cache_bytes: 25e6
      cache_gain: 2.25
      pageable_copies: 9.4e9
      shortest_kernel: 6.75e-6
      launch_latency: 22e-6
      arguments: 1e-6
      start_up: 0.4
      memory_latency: 0.75e-6
      saturating_threads: 325
      threads: 56
      accesses: 22.5
      strided: 199
      divisions: 31
      functions: 80
      powers: 300
      reduction: 1e-9
    compilers:
      # It uses newlib's maths, and its blocks take turns at one compare-and-swap for a reduction.
      gfortran: {functions: 638, powers: 1670, reduction: 1.33e-6, arguments: 14e-6}
    source: >-
      The rest is fitted to 54 loops of our own, built by gfortran 12 with OpenACC and run on an H200.
      The latency of memory is an estimate, as are other compilers' costs of arguments, functions, powers and reductions
amd:
  device: gpu
  telltales: [rocprof, rocprofv2, rocprofv3, rocprof-compute]
  constants: {wave_size: 64}
  forecast:
    figures: {<<: *fitted, memory_share: 0.8, cache_bytes: 4e6}
    source: The rest is taken over from an NVIDIA H200, with an estimate of 80% of the peak for the memory ceiling

gfx908:
  device: gpu
  constants: {wave_size: 64, wave_slots: 40, dies: 1, l2_channels: 32, line_bytes: 64}
  models:
    MI100:
      match: MI100
      units: 120
      peaks: {memory: 1.2288e12, fp64: 11.5e12, fp32: 23.1e12, host_device: 32e9}
      source: AMD Instinct MI100 data sheet
gfx90a:
  device: gpu
  telltales: [TCC_EA_RDREQ_sum, TCC_EA_WRREQ_sum]
  constants:
    <<: &cdna {wave_size: 64, wave_slots: 32, block_slots: 32, register_file: 512, shared_capacity: 65536}
    dies: 1
    l2_channels: 32
    line_bytes: 64
  block_limits: &cdna_blocks {SQ: 8, TCC: 4, TCP: 4, GDS: 4, TA: 2, TD: 2, SPI: 2, GRBM: 2, CPC: 2, CPF: 2, TCA: 2}
  models:
    MI250X:
      match: MI250X|MI200
      units: 110
      peaks: {memory: 1.6384e12, fp64: 23.9e12, fp32: 23.9e12, host_device: 36e9}
      source: AMD Instinct MI250X data sheet, for one of its two dies, without packed FP32
    MI250 or MI210:
      match: MI250(?!X)|MI210|MI200
      units: 104
      peaks: {memory: 1.6384e12, fp64: 22.6e12, fp32: 22.6e12, host_device: 32e9}
      source: AMD Instinct MI210 data sheet, without packed FP32; an MI250 has two such dies
gfx942:
  device: gpu
  aliases: [gfx940, gfx941]
  telltales: [TCC_EA0_RDREQ_sum, TCC_EA0_WRREQ_sum]
  constants:
    <<: *cdna
    highest_clock: 2.1e9
    units_per_die: 38
    l2_channels: 16
    line_bytes: 128
    bubble_bytes: 64
  block_limits: *cdna_blocks
  models:
    MI300A:
      match: MI300A
      units: 228
      peaks: {memory: 5.3e12, l3: 17.2e12, fp64: 61.3e12, fp32: 122.6e12}
      source: AMD Instinct MI300A data sheet; l3 is the Infinity Cache
    MI300X:
      match: MI300X
      units: 304
      peaks: {memory: 5.3e12, l3: 17.2e12, fp64: 81.7e12, fp32: 163.4e12, host_device: 64e9}
      source: AMD Instinct MI300X data sheet
    MI325X:
      match: MI325X
      units: 304
      peaks: {memory: 6.0e12, l3: 17.2e12, fp64: 81.7e12, fp32: 163.4e12, host_device: 64e9}
      source: AMD Instinct MI325X data sheet
gfx950:
  device: gpu
  constants: {<<: *cdna, shared_capacity: 163840, dies: 8, l2_channels: 16, line_bytes: 128}

sm_60:
  device: gpu
  constants: &tesla {wave_size: 32, wave_slots: 64, block_slots: 32, register_file: 512, shared_capacity: 65536}
sm_70:
  device: gpu
  constants: {<<: *tesla, shared_capacity: 98304}
  forecast: {figures: {cache_bytes: 3e6}}
  models:
    V100 SXM2:
      match: V100.SXM2
      units: 80
      peaks: {memory: 0.9e12, fp64: 7.8e12, fp32: 15.7e12}
      source: NVIDIA V100 data sheet
    V100 PCIe:
      match: V100.PCIE
      units: 80
      peaks: {memory: 0.9e12, fp64: 7.0e12, fp32: 14.0e12, host_device: 16e9}
      source: NVIDIA V100 data sheet
sm_75:
  device: gpu
  constants: {wave_size: 32, wave_slots: 32}
sm_80:
  device: gpu
  constants: {<<: *tesla, shared_capacity: 167936}
  forecast: {figures: {cache_bytes: 20e6}}
  models:
    A100 40 GB:
      match: A100(?!.*(80|64) ?GB)
      units: 108
      memory_gib: 40
      peaks: {memory: 1.555e12, fp64: 9.7e12, fp32: 19.5e12, host_device: 32e9}
      source: NVIDIA A100 data sheet
    A100 SXM 80 GB:
      match: A100(?!.*(PCIe|(40|64) ?GB))
      units: 108
      memory_gib: 80
      peaks: {memory: 2.039e12, fp64: 9.7e12, fp32: 19.5e12, host_device: 32e9}
      source: NVIDIA A100 data sheet
    A100 PCIe 80 GB:
      match: A100.(80 ?GB.PCIe|PCIe.80 ?GB)
      units: 108
      peaks: {memory: 1.935e12, fp64: 9.7e12, fp32: 19.5e12, host_device: 32e9}
      source: NVIDIA A100 data sheet
    A100 64 GB:
      match: A100.*64 ?GB
      units: 124
      peaks: {memory: 1.638e12, fp64: 11.2e12, fp32: 22.4e12, host_device: 32e9}
      source: An estimate for Leonardo's custom part, the A100 80 GB scaled to 124 multiprocessors and four memory stacks
sm_86:
  device: gpu
  aliases: [sm_87, sm_89, sm_120]
  constants: {wave_size: 32, wave_slots: 48}
sm_90:
  device: gpu
  aliases: [sm_90a]
  constants: {<<: *tesla, shared_capacity: 233472}
  models:
    H100 SXM:
      match: H100(?!.*(PCIe|NVL|64 ?GB))
      forecast: {validated: [gfortran]}
      units: 132
      memory_gib: 80
      peaks: {memory: 3.35e12, fp64: 33.5e12, fp32: 67e12, host_device: 64e9}
      source: NVIDIA H100 data sheet
    H100 64 GB:
      match: H100(?!.*(PCIe|NVL|SXM5|HBM3|80 ?GB))
      units: 132
      memory_gib: 64
      peaks: {memory: 1.638e12, fp64: 33.5e12, fp32: 67e12, host_device: 64e9}
      source: An estimate for MareNostrum 5's custom part, the H100 SXM with four HBM2e stacks
    H100 PCIe:
      match: H100.*PCIe
      units: 114
      peaks: {memory: 2.0e12, fp64: 25.6e12, fp32: 51.2e12, host_device: 64e9}
      source: NVIDIA H100 data sheet
    H100 NVL:
      match: H100.NVL
      units: 132
      peaks: {memory: 3.9e12, fp64: 30e12, fp32: 60e12, host_device: 64e9}
      source: NVIDIA H100 data sheet
    H200 SXM:
      match: \bH200(?!.NVL)
      forecast: {validated: [gfortran]}
      units: 132
      peaks: {memory: 4.8e12, fp64: 33.5e12, fp32: 67e12, host_device: 64e9}
      source: NVIDIA H200 data sheet
    H200 NVL:
      match: \bH200.NVL
      units: 132
      peaks: {memory: 4.8e12, fp64: 30e12, fp32: 60e12, host_device: 64e9}
      source: NVIDIA H200 data sheet
    GH200 HBM3:
      match: GH200(?!.*HBM3e)
      units: 132
      peaks: {memory: 4.0e12, fp64: 33.5e12, fp32: 67e12, host_device: 450e9}
      source: NVIDIA GH200 data sheet
    GH200 HBM3e:
      match: GH200.*HBM3e
      units: 132
      peaks: {memory: 4.9e12, fp64: 33.5e12, fp32: 67e12, host_device: 450e9}
      source: NVIDIA GH200 data sheet
sm_100:
  device: gpu
  constants: {<<: *tesla, shared_capacity: 233472}

zen2:
  device: cpu
  models:
    EPYC 7742:
      match: EPYC 7742
      units: 64
      peaks: {memory: 204.8e9, fp64: 2.304e12, fp32: 4.608e12}
      source: 8 channels of DDR4-3200; 16 FP64 operations a cycle at the base clock of 2.25 GHz
zen3:
  device: cpu
  models:
    EPYC 7763:
      match: EPYC 7763
      units: 64
      peaks: {memory: 204.8e9, fp64: 2.509e12, fp32: 5.018e12}
      source: 8 channels of DDR4-3200; 16 FP64 operations a cycle at the base clock of 2.45 GHz
    EPYC 7A53:
      match: EPYC 7A53
      units: 64
      peaks: {memory: 204.8e9, fp64: 2.048e12, fp32: 4.096e12}
      source: 8 channels of DDR4-3200; 16 FP64 operations a cycle at the base clock of 2.0 GHz
zen4:
  device: cpu
  models:
    EPYC 9654:
      match: EPYC 9654
      units: 96
      peaks: {memory: 460.8e9, fp64: 3.686e12, fp32: 7.373e12}
      source: 12 channels of DDR5-4800; 16 FP64 operations a cycle at the base clock of 2.4 GHz
ICX:
  device: cpu
  models:
    Xeon 8358:
      match: Platinum 8358\b
      units: 32
      peaks: {memory: 204.8e9, fp64: 2.662e12, fp32: 5.325e12}
      source: 8 channels of DDR4-3200; 32 FP64 operations a cycle at the base clock of 2.6 GHz
    Xeon 8360Y:
      match: Platinum 8360Y
      units: 36
      peaks: {memory: 204.8e9, fp64: 2.765e12, fp32: 5.53e12}
      source: 8 channels of DDR4-3200; 32 FP64 operations a cycle at the base clock of 2.4 GHz
SPR:
  device: cpu
  models:
    Xeon 8460Y+:
      match: Platinum 8460Y
      units: 40
      peaks: {memory: 307.2e9, fp64: 2.56e12, fp32: 5.12e12}
      source: 8 channels of DDR5-4800; 32 FP64 operations a cycle at the base clock of 2.0 GHz
    Xeon 8470:
      match: Platinum 8470\b
      units: 52
      peaks: {memory: 307.2e9, fp64: 3.328e12, fp32: 6.656e12}
      source: 8 channels of DDR5-4800; 32 FP64 operations a cycle at the base clock of 2.0 GHz
    Xeon 8480+:
      match: Platinum 8480
      units: 56
      peaks: {memory: 307.2e9, fp64: 3.584e12, fp32: 7.168e12}
      source: 8 channels of DDR5-4800; 32 FP64 operations a cycle at the base clock of 2.0 GHz
