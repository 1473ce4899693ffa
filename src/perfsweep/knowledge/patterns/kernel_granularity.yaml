kernel_granularity:
  title: Many short launches
  order: 12
  merges: true
  devices: [gpu]
  applies_to: [kernel, program]
  signature: There are many launches, and each runs for about as long as it takes to launch.
  thresholds:
    brief:
      of: [launch_time / launch_overhead]
      side: below
      value: 2
      unit: fraction
      says: a kernel runs for {} of the time that it takes to launch
      reason: The launch overhead is then at least a third of the total cost.
    short:
      of: [launch_time]
      side: below
      value: 5.0e-5
      unit: s
      says: that is {}
      reason: >-
        In 50 µs a kernel can sweep about 100 MB, which is a reasonable size. If launching it takes as long, the
        fault lies with a slow runtime and not with the kernel.
    costly:
      of: [launch_time / sampled_launch_cost]
      side: below
      value: 1
      unit: fraction
      says: a kernel runs for {} of the time that the host spends on launching it
      reason: As for `overhead_outweighs`. A runtime that does much for each launch makes longer kernels too short.
    allocates:
      of: [launch_allocation_time / launching_time]
      side: at_least
      value: 0.5
      unit: fraction
      says: "{} of the cost of launching is the runtime allocating and freeing GPU memory for the arguments"
      reason: The allocation then explains why a launch costs more than the usual 10 µs.
    allocation_weighs:
      of: [launch_allocation_time / loop_time, allocating_time / loop_time]
      side: at_least
      value: 0.1
      unit: fraction
      says: allocating and freeing GPU memory take {} of the time loop
      reason: From this share on, the advice has to name that time.
    overhead_outweighs:
      of: [kernel_time / (calls * launch_overhead)]
      side: below
      value: 1
      unit: fraction
      says: the kernels together run for {} of the time that their launches take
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
      reason: As for `many`. Only a trace can show that there are few launches, since a counter pass skips some.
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
      unit: fraction
      says: a kernel runs for {} of the time that it takes to launch
      reason: >-
        Such a kernel spends most of its time filling and draining the GPU, even if the next one follows without a
        gap.
    among_many:
      of: [calls / launches]
      side: below
      value: 0.4
      unit: fraction
      says: it makes {} of all launches
      reason: A kernel inside a loop on the host makes most of the launches. Otherwise they come from many loops.
  rules:
    - {status: clear, when: [queued, not tiny], unless: [not brief], note: "The launches are queued ahead, which hides their overhead."}
    - &launches
      status: found
      when: [brief, short, many]
      also: [allocates]
      sampled: true
      note: The share includes the host's time in launching.
      share: [calls * (launch_time + launch_cost) / run_time]
      # Even an empty kernel runs for a while, so fusing can save some of the kernels' own time too.
      gain: [1 - launch_time * nearest_roof_share / (launch_time + launch_cost)]
      points_at: most_launched
      explains: [device_occupancy, host_bound, device_allocation]
    - {<<: *launches, when: [costly, many]}
    - {<<: *launches, when: [overhead_outweighs, many]}
    - {status: clear, when: [not brief]}
    - {status: clear, when: [brief, not short]}
    - {status: clear, when: [few]}
  remedy: >-
    Launch less often: move the host's loop over levels, tracers or blocks into the kernel, and `collapse` it.
  remedies:
    neighbours:
      when: [among_many]
      text: >-
        Launch less often: fuse neighbouring loops into one kernel.
    allocation:
      when: [allocation_weighs]
      adds: true
      text: >-
        That also saves the time spent allocating GPU memory for each launch's arguments.
  settle:
    nvidia: Trace the launches with nsys.
    amd: Trace the launches with rocprofv3 (`--kernel-trace`) or rocprof (`--stats`).
