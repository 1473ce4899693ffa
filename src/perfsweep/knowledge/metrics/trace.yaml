# What GPU traces give directly. Times of the whole program are per device, so ranks are averaged.

shortest_call:
  title: Shortest launch
  unit: s
  combine: min
  meaning: The time of the kernel's fastest launch.
longest_call:
  title: Longest launch
  unit: s
  combine: max
  meaning: The time of the kernel's slowest launch, which is often its first.
call_deviation:
  title: Spread of launches
  unit: s
  combine: mean
  meaning: The standard deviation of the time of one launch.
grid_threads:
  title: Threads per launch
  unit: count
  combine: mean
  meaning: How many threads one launch starts. If launches differ, it is the mean weighted by their time.
  amd: {counter: Grid_Size}
  nvidia: {counter: grid size × block size}
block_threads:
  title: Threads per block
  unit: count
  combine: mean
  meaning: How many threads run together on one compute unit and share its fast memory.
  amd: {counter: Workgroup_Size}
  nvidia: {counter: block size}
registers:
  title: Registers per thread
  unit: count
  combine: mean
  meaning: Registers per thread. The more a thread needs, the fewer waves fit on a compute unit at once.
  amd: {counter: Arch_VGPR + Accum_VGPR, note: Scalar registers are not included.}
  nvidia: {counter: launch__registers_per_thread}
shared_bytes:
  title: Shared memory per block
  unit: bytes
  combine: mean
  meaning: The on-chip memory that each block reserves. It limits how many blocks fit on a compute unit.
  amd: {counter: LDS_Block_Size}
  nvidia: {counter: static + dynamic shared memory per block}
scratch_bytes:
  title: Scratch per thread
  unit: bytes
  combine: mean
  meaning: Private arrays and spilled registers, which live in the GPU's slow memory.
  amd: {counter: Scratch_Size}
  nvidia: {counter: localMemoryPerThread}

bytes:
  title: Bytes copied
  unit: bytes
  meaning: The total size of the copies.
pageable_bytes:
  title: Bytes from pageable memory
  unit: bytes
  meaning: Bytes copied from or to host memory that is not pinned, which the driver must stage through a buffer.
small_calls:
  title: Small copies
  unit: count
  meaning: >-
    Copies of at most 64 KiB, whose time depends on latency rather than bandwidth. Copies of kernel arguments are
    not included.
small_time:
  title: Time in small copies
  unit: s
  meaning: The time of copies of at most 64 KiB. Copies of kernel arguments are not included.
argument_calls:
  title: Argument copies
  unit: count
  meaning: >-
    The one or two tiny copies with which gfortran sends a kernel its arguments. They are part of the cost of
    a launch, and no data directive removes them.
argument_time:
  title: Time in argument copies
  unit: s
  meaning: The time of the tiny copies with which gfortran sends a kernel its arguments.

kernel_time:
  title: Kernel time
  unit: s
  combine: mean
  meaning: The sum of all kernels' times. Kernels that overlap are each counted in full.
transfer_time:
  title: Copy time
  unit: s
  combine: mean
  meaning: The sum of all copies' times, without memsets and argument copies.
gpu_busy_time:
  title: GPU busy time
  unit: s
  combine: mean
  meaning: The time during which at least one kernel or copy was running.
gpu_span:
  title: GPU span
  unit: s
  combine: mean
  meaning: The time from the start of the first kernel or copy to the end of the last.
kernel_span:
  title: Span of the kernels
  unit: s
  combine: mean
  meaning: The time from the start of the first kernel to the end of the last.
edge_transfer_time:
  title: First and last copies
  unit: s
  combine: mean
  meaning: The time of the copies before the first kernel and after the last.
closing_time:
  title: Time after the last kernel
  unit: s
  combine: mean
  meaning: The time from the end of the last kernel to the end of the trace.
launch_gap:
  title: Gap between kernels
  unit: s
  combine: mean
  meaning: The median time for which the GPU is idle between one kernel and the next.
startup_time:
  title: Time to first GPU work
  unit: s
  combine: mean
  meaning: The time from the start of the trace to the first kernel or copy.
context_time:
  title: GPU set-up time
  unit: s
  combine: mean
  meaning: The time spent opening and closing the device, and loading or compiling its code. A run pays it once.
traced_time:
  title: Traced time
  unit: s
  combine: max
  meaning: How long the profiler recorded, its own overhead included.
