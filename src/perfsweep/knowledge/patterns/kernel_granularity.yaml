kernel_granularity:
  title: Many short launches
  order: 12
  devices: [gpu]
  applies_to: [kernel, program]
  signature: Many launches, each about as short as its overhead.
  thresholds:
    brief:
      of: [launch_time / launch_overhead]
      side: below
      value: 2
      says: a launch runs for {} times its overhead
      reason: Overhead is then a third of the cost or more.
    short:
      of: [launch_time]
      side: below
      value: 5.0e-5
      unit: s
      says: that is {}
      reason: >-
        A longer kernel can sweep about 100 MB, which is a sound size. If its launch costs as much, the runtime
        is slow for all kernels alike.
    overhead_outweighs:
      of: [kernel_time / (calls * launch_overhead)]
      side: below
      value: 1
      says: the kernels together run for {} times as long as their launches take
      reason: From here on, launching less often gains more than any tuning of the kernels can.
    many:
      of: [calls]
      side: at_least
      value: 100
      unit: count
      says: there are {} launches
      reason: Fewer launches cost about a millisecond in all.
    few:
      of: [traced_calls]
      side: below
      value: 100
      unit: count
      says: "launches in the trace: {}"
      reason: The same limit. Only a trace can clear a kernel by it, since a counter pass skips launches.
    queued:
      of: [launch_gap / launch_time]
      side: below
      value: 0.25
      unit: fraction
      says: the usual gap between kernels is {} of a launch
      reason: The GPU then works for 80% of the time, which POP accepts.
    tiny:
      of: [launch_time / launch_overhead]
      side: below
      value: 1
      says: a launch runs for {} times its overhead
      reason: Such a kernel is mostly the filling and draining of the GPU, however closely the next one follows.
  rules:
    - {status: clear, when: [queued, not tiny], unless: [not brief], note: "The launches are queued ahead, which hides their overhead."}
    - &launches
      status: found
      when: [brief, short, many]
      share: [calls * (launch_time + launch_overhead) / run_time]
      # Even an empty kernel runs for a while, so fusing can save some of the kernels' own time too.
      gain: [1 - launch_time * nearest_roof_share / (launch_time + launch_overhead)]
      points_at: most_launched
      explains: [device_occupancy, host_bound]
    - {<<: *launches, when: [overhead_outweighs, many]}
    - {status: clear, when: [not brief]}
    - {status: clear, when: [brief, not short]}
    - {status: clear, when: [few]}
  remedy: >-
    Launch less often: move the host loop over levels, tracers or blocks into the kernel and `collapse` it, and
    fuse neighbouring loops into one `parallel` or `target teams` region. Where loops cannot merge, queue them
    with `async` or `nowait` and wait once.
  settle:
    nvidia: Trace the launches with nsys.
    amd: Trace the launches with rocprofv3 (`--kernel-trace`) or rocprof (`--stats`).
