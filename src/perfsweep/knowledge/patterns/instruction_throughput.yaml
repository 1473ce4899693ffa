instruction_throughput:
  title: Instruction throughput or latency
  order: 5
  devices: [cpu]
  applies_to: [region, program]
  signature: >-
    The code is far below every roof, because the core issues as many instructions as it can, or because each
    operation waits for the previous result.
  thresholds:
    at_limit:
      of: [cpi]
      side: below
      value: 0.33
      says: an instruction takes {} cycles
      reason: Three instructions per cycle are 75% of what a four-wide core can retire.
    stalls:
      of: [cpi]
      side: at_least
      value: 1
      says: an instruction takes {} cycles
      reason: In a chain of dependent operations each takes 3 to 5 cycles, and few other instructions run in between.
    in_cache:
      of: [l1_miss_ratio, l2_bytes / 64 / instructions]
      side: below
      value: 0.01
      unit: fraction
      says: "{} of the accesses miss L1"
      reason: A miss costs some tens of cycles, so this few misses cannot explain a CPI of 1.
    little_traffic:
      of: [memory_bytes / cycles]
      side: below
      value: 0.05
      says: memory moves {} bytes in a cycle
      reason: That is less than one cache line in 1,000 cycles, a span several times as long as the latency of memory.
    near_roof:
      of: [nearest_roof_share]
      side: at_least
      value: 0.6
      unit: fraction
      says: it reaches {} of its nearest roof
      reason: Nsight Compute treats a roof as the bottleneck once 60% of it is reached.
    far_below_model:
      of: ["max(declared_flop_share, declared_memory_share)"]
      side: below
      value: 0.1
      unit: fraction
      says: the declared work needs {} of its nearest roof
      reason: >-
        A single chain of dependent operations leaves at least 7 of a core's 8 pipeline slots empty. Scalar code
        without such a chain does better.
    compute_side:
      of: [declared_flop_share / declared_memory_share]
      side: at_least
      value: 1
      says: its flops need {} times as much of their roof as its bytes do
      reason: From 1 on, the loop lies on the compute-bound side of the roofline's ridge.
    chained:
      of: [chained_loops]
      side: at_least
      value: 0.5
      unit: fraction
      says: in the source, {} of the inner loops update one value again and again
      reason: Samples are counted per routine, not per loop, so most of the routine's loops must be chains.
    vectorised:
      of: [vectorised_remarks]
      side: at_least
      value: 1
      unit: count
      says: "vectorised loops that the compiler reports here: {}"
      reason: A vectorised reduction runs several independent chains at once.
    waiting:
      of: [wait_share]
      side: at_least
      value: 0.2
      unit: fraction
      says: "{} of the samples are waits"
      reason: Threads that spin in a wait distort the cycles per instruction. POP accepts up to 20% of waiting.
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
    - {status: clear, when: [near_roof]}
    - &throughput
      status: found
      when: [at_limit, not near_roof]
      unless: [waiting]
      gain: [1 - nearest_roof_share]
      points_at: hottest
      note: The core is at its limit, so only fewer instructions help.
    - {<<: *throughput, when: [at_limit], confidence: possible, note: "The core is at its limit, unless it spins in a wait."}
    - {<<: *throughput, when: [stalls, in_cache], note: "It waits for results, not for data."}
    - {status: clear, when: [stalls, not in_cache], confidence: likely, note: It waits for data.}
    - {<<: *throughput, when: [stalls, little_traffic], confidence: possible, note: It waits for results or for a cache.}
    - {status: clear, when: [not at_limit, not stalls]}
    - {status: clear, when: [stalls, not little_traffic], confidence: possible, note: It seems to wait for data.}
    - <<: *throughput
      when: [chained, not vectorised]
      unless: [not far_below_model]
      also: [far_below_model]
      confidence: likely
      gain: [1 - declared_flop_share]
      explains: [scalar_hot_loop]
      note: Each iteration waits for the last one's result.
    - <<: *throughput
      when: [far_below_model, compute_side]
      unless: [waiting, poor_scaling, off_core]
      confidence: possible
      gain: [1 - declared_flop_share]
      note: This rests on the declared work, and divisions or library calls look the same. Counters would settle it.
    - {status: clear, when: [not far_below_model], confidence: likely}
    - {status: clear, when: [not chained], confidence: possible}
  remedy: >-
    Give the core independent chains: make the loop over columns the innermost one, inside the recurrence.
  remedies:
    at_limit: >-
      Run fewer instructions: move index arithmetic and tests out of the inner loop.
    sum:
      line: '^(\w+)\s*=\s*\1\s*[-+]'
      text: >-
        Give the core independent chains: let this sum use several accumulators, with `!$omp simd reduction`.
  settle:
    cpu: >-
      Count with likwid (groups FLOPS_DP and CACHE or L2) or `perf stat -d`, or declare the loop's flops and bytes
      under `work`.
