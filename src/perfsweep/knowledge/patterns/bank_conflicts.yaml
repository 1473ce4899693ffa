bank_conflicts:
  title: Bank conflicts in shared memory
  order: 14
  devices: [gpu]
  applies_to: [kernel]
  signature: Shared memory (LDS) spends many of its cycles on bank conflicts.
  thresholds:
    conflicts:
      of: [bank_conflict_ratio]
      side: at_least
      value: 0.1
      unit: fraction
      says: conflicts cause {} of shared memory's busy cycles
      reason: Nsight Compute's limit.
    stalls:
      of: [bank_conflict_stalled, bank_conflict_ratio * shared_busy]
      side: at_least
      value: 0.05
      unit: fraction
      says: conflicts take {} of the kernel's time
      reason: >-
        The ratio alone is not enough. NVIDIA also counts cycles lost to L1, so it is high in kernels that hardly
        use shared memory. 5% is the possible gain from which Nsight Compute reports an imbalance.
  rules:
    - &conflicts
      status: found
      when: [conflicts, stalls]
      gain: [bank_conflict_ratio, 1 - memory_roof_share, 1 - flop_roof_share]
      explains: [device_occupancy]
    - {status: clear, when: [not conflicts]}
    - {status: clear, when: [not stalls]}
    - {<<: *conflicts, when: [stalls]}
    - {<<: *conflicts, when: [conflicts], confidence: likely, explains: []}
  remedy: >-
    Pad the first dimension of the gang-private or shared array by one, as in `tile(33, 32)`.
  settle:
    nvidia: Count with ncu. For an import, export the raw page of `--set full`.
    amd: Count with rocprofv3 or rocprof. For an import, collect SQ_LDS_BANK_CONFLICT and SQ_LDS_IDX_ACTIVE.
