# What any tool may give, and what perfsweep measures itself.
time:
  title: Time
  unit: s
  meaning: >-
    Total time of all calls. With several threads or ranks it is the slowest one's, and with several GPUs their
    mean.
  combine: max
calls:
  title: Calls
  unit: count
  meaning: The number of calls or launches on one thread, rank or GPU.
  combine: max
pass_time:
  title: Time under counters
  unit: s
  meaning: A kernel's time in a counter pass. It is used only to compute rates from that pass's counts.
pass_calls:
  title: Counted launches
  unit: count
  meaning: The number of a kernel's launches that a counter pass recorded.
cpu_time:
  title: CPU time
  unit: s
  meaning: User and system time of all threads.
  cpu:
    counter: task-clock
    formulas: ["{task-clock|cpu-clock}", "{user} + {sys}"]
system_time:
  title: System time
  unit: s
  meaning: The part of the CPU time that was spent in the operating system.
page_faults:
  title: Page faults
  unit: count
  meaning: How often the operating system had to supply a page of memory at its first use.
sleep_time:
  title: Time asleep
  unit: s
  meaning: Time in which the first thread neither ran nor waited for a core.
delay_time:
  title: Time waiting for a core
  unit: s
  meaning: Time in which the first thread was ready to run while other work had its core.
node_energy:
  title: Node energy
  unit: J
  meaning: The energy of all the run's nodes, with their memory and GPUs, from Cray's pm_counters.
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
  meaning: Bytes copied per second of copying.
  rate_of: bytes
