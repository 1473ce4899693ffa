# What any tool may give, and what perfsweep measures itself.
time:
  title: Time
  unit: s
  meaning: Total time of all calls. Of threads and ranks the slowest counts, of GPUs the mean.
  combine: max
calls:
  title: Calls
  unit: count
  meaning: How often it ran, on one thread, rank or GPU.
  combine: max
pass_time:
  title: Time under counters
  unit: s
  meaning: A kernel's time in a counter pass. It serves only that pass's rates.
pass_calls:
  title: Counted launches
  unit: count
  meaning: The launches of a kernel that a counter pass saw.
cpu_time:
  title: CPU time
  unit: s
  meaning: User and system time of all threads.
  cpu:
    counter: task-clock
    formulas: ["{task-clock|cpu-clock}", "{user} + {sys}"]
peak_memory:
  title: Peak memory
  unit: bytes
  meaning: The most host memory that a process held.
  combine: max
gpu_energy:
  title: GPU energy
  unit: J
  meaning: Energy that the GPUs drew during the run.
  nvidia: {counter: nvmlDeviceGetTotalEnergyConsumption}
figure:
  title: Figure
  unit: ""
  meaning: A number that the application printed. The `counter` column names it.
transfer_bandwidth:
  title: Copy bandwidth
  unit: bytes/s
  meaning: Bytes copied in each second spent copying.
  rate_of: bytes
