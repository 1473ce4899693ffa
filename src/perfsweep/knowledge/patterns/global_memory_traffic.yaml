global_memory_traffic:
  title: Scattered accesses to global memory
  order: 11
  devices: [gpu]
  applies_to: [kernel]
  signature: >-
    A kernel moves far more bytes than it uses, or the memory unit stalls although bandwidth is far below its peak.
  thresholds:
    scattered:
      of: [access_efficiency]
      side: below
      value: 0.6
      unit: fraction
      says: "{} of the traffic that its accesses cause is needed"
      reason: >-
        A stride of two gives 50%. The shifted rows of a stencil give 80%, which Nsight Compute reports although it
        is no fault.
    stalled:
      of: [memory_unit_stalled]
      side: at_least
      value: 0.3
      unit: fraction
      says: the memory unit is stalled for {} of the time
      reason: Nsight Compute reports a cause of stalls once it takes 30% of the cycles.
    low_bandwidth:
      of: [memory_roof_share]
      side: below
      value: 0.6
      unit: fraction
      says: memory delivers {} of its roof
      reason: Nsight Compute treats a roof as the bottleneck once 60% of it is reached.
    cache_bound:
      of: [l2_roof_share, l2_peak_share]
      side: at_least
      value: 0.6
      unit: fraction
      says: L2 delivers {} of its roof
      reason: As for `low_bandwidth`. A kernel whose data fit in L2 stalls on L2, and causes little memory traffic.
  rules:
    - status: found
      when: [scattered]
      also: [stalled, low_bandwidth]
      # Caches often merge what neighbouring waves scatter. Memory then moves no more than is needed,
      # and the time that it takes for this stays.
      gain:
        - 1 - memory_roof_share * min(1, access_efficiency * l1_bytes / memory_bytes)
        - 1 - memory_roof_share * access_efficiency
        - 1 - compute_share
    - {status: clear, when: [not scattered]}
    - status: found
      when: [stalled, low_bandwidth]
      unless: [cache_bound]
      confidence: likely
      gain: [1 - memory_roof_share, 1 - compute_share]
    - {status: clear, when: [not stalled], confidence: likely}
    - {status: clear, when: [not low_bandwidth], confidence: possible, note: Whether the bytes are used was not measured.}
  remedy: >-
    Let neighbouring threads touch neighbouring elements: the [[`vector`||`simd`]] loop, or the innermost collapsed
    one, must run over the first index.
  remedies:
    derived_types:
      source: '\)\s*%'
      text: >-
        Let neighbouring threads touch neighbouring elements: replace the array of derived types with a derived type
        of arrays.
  settle:
    nvidia: Count with ncu. For an import, export the raw page of `--set full`.
    amd: >-
      Count with rocprofv3 or rocprof. For an import, collect TA_TOTAL_WAVEFRONTS_sum and
      TCP_TOTAL_CACHE_ACCESSES_sum.
