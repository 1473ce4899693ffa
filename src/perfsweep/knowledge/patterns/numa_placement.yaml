numa_placement:
  title: Data in the wrong NUMA domain
  order: 8
  devices: [cpu]
  parallel: true
  applies_to: [region, program]
  signature: Much of the memory traffic comes from another NUMA domain, or using a second domain gains nothing.
  thresholds:
    remote:
      of: [remote_share]
      side: at_least
      value: 0.25
      unit: fraction
      says: "{} of the data come from another domain"
      reason: >-
        If all pages lie in one of two domains, 50% of the traffic is remote. Halos alone cause a few percent. The
        limit lies halfway.
    little_traffic:
      of: [memory_roof_share]
      side: below
      value: 0.1
      unit: fraction
      says: memory delivers {} of its roof
      reason: >-
        Even one domain out of eight can deliver this much, so below it the placement of the data does not matter.
    several_domains:
      of: [numa_domains]
      side: at_least
      value: 2
      unit: count
      says: "NUMA domains in the node: {}"
      reason: With one domain, all memory is local.
    streams:
      of: [first_bandwidth_per_worker]
      side: at_least
      value: 5.0e+9
      unit: bytes/s
      says: each worker of the smallest run moves {}
      reason: One core can stream 10 to 30 GB/s. For a code that moves far less, placement matters little.
    bandwidth_falls:
      of: [bandwidth_over_best]
      side: below
      value: 0.8
      unit: fraction
      says: the bandwidth is {} of the best with fewer workers
      reason: Saturation alone keeps the bandwidth level as workers are added. Remote accesses lower it.
    bandwidth_grows:
      of: [bandwidth_over_best]
      side: at_least
      value: 1.5
      unit: fraction
      says: the bandwidth is {} of the best with fewer workers
      reason: A second domain with local data doubles the bandwidth. The limit lies halfway to that.
    flat_across_domains:
      of: [slope_across_domains]
      side: below
      value: 0.25
      says: beyond one domain the speed grows with a slope of {}
      reason: With local data, each domain brings its own bandwidth and the slope is near 1.
    gained:
      of: [speedup]
      side: at_least
      value: 1.2
      says: the speed-up is {}
      reason: A run that gains nothing even within one domain has a different problem.
    poor_scaling:
      of: [efficiency]
      side: below
      value: 0.8
      unit: fraction
      says: parallel efficiency is {}
      reason: POP accepts a parallel efficiency of 80% or more.
    unsteady:
      of: [timing_doubts]
      side: at_least
      value: 1
      unit: count
      says: "steps of the curve with too few or noisy repeats: {}"
      reason: Noise on a shared node can bend a scaling curve as much as this pattern does.
  rules:
    - {status: clear, when: [not several_domains]}
    - &remote
      status: found
      when: [remote]
      unless: [little_traffic]
      gain: [1 - memory_roof_share, 1 - 1 / numa_domains]
      points_at: hottest
      explains: [strided_access, instruction_throughput, instruction_mix]
    - {status: clear, when: [not remote]}
    - {status: clear, when: [little_traffic]}
    - <<: *remote
      when: [streams, bandwidth_falls]
      confidence: likely
      explains: [strided_access, instruction_throughput, synchronization, load_imbalance, bandwidth_saturation]
    - {status: clear, when: [not flat_across_domains], confidence: likely}
    - {<<: *remote, when: [flat_across_domains, gained], unless: [little_traffic, unsteady], confidence: possible, note: This rests on timings alone.}
    - {status: clear, when: [streams, bandwidth_grows], confidence: possible}
    - {status: clear, when: [not poor_scaling], confidence: likely}
  remedy: >-
    Let each thread touch its own data first: initialise the arrays in a `!$omp parallel do schedule(static)` with the
    bounds of the loops that use them.
  tries:
    spread: {title: threads spread over the node, env: {OMP_PROC_BIND: spread, OMP_PLACES: cores}, threads: true}
  settle:
    cpu: Count with likwid (group NUMA or UPI), or time the threads of one NUMA domain and of two.
