strided_access:
  title: Strided or erratic access
  order: 3
  devices: [cpu]
  applies_to: [region, program]
  signature: >-
    Loads and stores miss the caches although bandwidth is low, or a loop is far slower than its declared bytes
    predict.
  thresholds:
    misses:
      of: [l1_miss_ratio]
      side: at_least
      value: 0.25
      unit: fraction
      says: "{} of the accesses miss L1"
      reason: >-
        A contiguous sweep over doubles misses once in eight accesses. With a stride of two it misses once in four.
    low_bandwidth:
      of: [memory_roof_share]
      side: below
      value: 0.5
      unit: fraction
      says: memory delivers {} of its roof
      reason: Contiguous vector loads also miss often, but they use much of the bandwidth of memory or of a cache.
    near_roof:
      of: [nearest_roof_share]
      side: at_least
      value: 0.5
      unit: fraction
      says: it reaches {} of its nearest roof
      reason: As for `low_bandwidth`.
    waits:
      of: [cpi]
      side: at_least
      value: 1
      says: an instruction takes {} cycles
      reason: A core whose data arrive in time runs several instructions per cycle.
    excess_traffic:
      of: [memory_bandwidth / declared_bandwidth]
      side: at_least
      value: 3
      says: memory moves {} times the declared bytes
      reason: Write allocation and halos explain up to twice the declared bytes.
    far_below_model:
      of: [declared_memory_share]
      side: below
      value: 0.25
      unit: fraction
      says: the declared bytes need {} of the memory roof
      reason: A contiguous loop reaches more than half of the roof, even with write allocation.
    memory_side:
      of: [declared_flop_share / declared_memory_share]
      side: below
      value: 0.25
      says: its flops need {} times as much of their roof
      reason: With so little arithmetic per byte, even scalar code would be limited by memory.
    wrong_order:
      of: [strided_references]
      side: at_least
      value: 0.5
      unit: fraction
      says: in the source, {} of the inner loops' array references run across the first index
      reason: >-
        In a transpose, half of the references are strided. A smaller share usually means look-ups in small tables.
    in_maths_library:
      of: [maths_share]
      side: at_least
      value: 0.3
      unit: fraction
      says: "{} of the work is in the maths library"
      reason: So much time in the maths library explains a slow loop, even if its accesses are contiguous.
    waiting:
      of: [wait_share]
      side: at_least
      value: 0.2
      unit: fraction
      says: "{} of the samples are waits"
      reason: Waiting for other workers also explains a slow loop. POP accepts a loss of up to 20%.
    poor_scaling:
      of: [efficiency]
      side: below
      value: 0.8
      unit: fraction
      says: parallel efficiency is {}
      reason: >-
        POP's limit. A run that scales poorly is slow for other reasons too, so the loop is judged on the serial
        run.
    off_core:
      of: [core_use]
      side: below
      value: 0.85
      unit: fraction
      says: the workers are on their cores for {} of the run
      reason: >-
        ClusterCockpit's limit for low load. Time spent on I/O or lost to other programs is not the loop's fault.
  rules:
    - &strided
      status: found
      when: [misses, low_bandwidth]
      unless: [near_roof]
      also: [waits]
      gain: [1 - nearest_roof_share]
      points_at: hottest
      explains: [instruction_mix, instruction_throughput, scalar_hot_loop, bandwidth_saturation]
    - {<<: *strided, when: [excess_traffic], unless: [], also: [], gain: [1 - declared_memory_share]}
    - {status: clear, when: [not misses]}
    - {status: clear, when: [near_roof], confidence: likely}
    - <<: *strided
      when: [wrong_order]
      unless: [not waits, not far_below_model]
      also: [far_below_model]
      confidence: likely
      gain: [1 - declared_memory_share]
      note: It costs little if the arrays fit in cache; counters would tell.
    - <<: *strided
      when: [misses, waits]
      also: []
      confidence: possible
      explains: [instruction_mix, instruction_throughput, scalar_hot_loop]
      note: Contiguous loops that saturate the memory look the same; ceilings would tell.
    - {status: clear, when: [not waits], confidence: likely}
    - {status: clear, when: [not far_below_model], confidence: likely}
    - {status: clear, when: [not memory_side], confidence: likely}
    - <<: *strided
      when: [far_below_model, memory_side]
      unless: [in_maths_library, waiting, poor_scaling, off_core]
      confidence: possible
      gain: [1 - declared_memory_share]
      note: This rests on the declared work. Cache counters would settle it.
    - {status: clear, when: [not wrong_order], confidence: possible}
  remedy: >-
    Run the innermost loop over the first index, by swapping the loops.
  remedies:
    indirect:
      unless: [wrong_order]
      line: '\w\(\s*\w+\s*\('
      text: >-
        Sort the indirect indices, so that neighbouring iterations touch neighbouring elements.
  settle:
    cpu: >-
      Count with likwid (groups CACHE or L2, DATA and MEM), or declare the loop's flops and bytes under `work`.
