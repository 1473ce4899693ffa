strided_access:
  title: Strided or erratic access
  order: 3
  devices: [cpu]
  applies_to: [region, program]
  signature: Loads and stores miss the caches, yet bandwidth is low; far slower than its bytes predict.
  thresholds:
    misses:
      of: [l1_miss_ratio]
      side: at_least
      value: 0.25
      unit: fraction
      says: "{} of the accesses miss L1"
      reason: Contiguous doubles miss once in eight accesses. A stride of two doubles that.
    low_bandwidth:
      of: [memory_roof_share]
      side: below
      value: 0.5
      unit: fraction
      says: memory delivers {} of its roof
      reason: Contiguous vector loads miss often too, but they keep a level of the memory busy.
    near_roof:
      of: [nearest_roof_share]
      side: at_least
      value: 0.5
      unit: fraction
      says: it reaches {} of its nearest roof
      reason: Likewise.
    waits:
      of: [cpi]
      side: at_least
      value: 1
      says: an instruction takes {} cycles
      reason: A core that finds its data in time runs several instructions in a cycle.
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
      reason: With this little arithmetic, even scalar code would wait for memory.
    wrong_order:
      of: [strided_references]
      side: at_least
      value: 0.5
      unit: fraction
      says: in the source, {} of the inner loops' array references run across the first index
      reason: A transpose has half. Fewer are usually look-ups in small tables.
    in_maths_library:
      of: [maths_share]
      side: at_least
      value: 0.3
      unit: fraction
      says: "{} of the work is in the maths library"
      reason: That explains a slow loop without any fault in its accesses.
    waiting:
      of: [wait_share]
      side: at_least
      value: 0.2
      unit: fraction
      says: "{} of the samples are waits"
      reason: So does waiting for other workers, from POP's 20% on.
    poor_scaling:
      of: [efficiency]
      side: below
      value: 0.8
      unit: fraction
      says: parallel efficiency is {}
      reason: POP's limit. What the workers lose to each other says nothing about the loop; the serial run does.
    off_core:
      of: [core_use]
      side: below
      value: 0.85
      unit: fraction
      says: the workers are on their cores for {} of the run
      reason: ClusterCockpit's limit for low load. Time spent on files, or lost to other programs, is not the loop's.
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
    Run the innermost loop over the first index, by swapping the loops or the array's dimensions. Block loops that
    need both orders, pass contiguous slices (`a(:, j)`, not `a(i, :)`), and sort indirect indices.
  settle:
    cpu: >-
      Count with likwid (groups CACHE or L2, DATA and MEM), or declare the loop's flops and bytes under `work`.
