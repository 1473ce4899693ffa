# From samples of the CPU clock (perf, HPCToolkit) and from annotated regions (Caliper).
self_time:
  title: Own time
  unit: s
  meaning: Time in a routine or region itself, without the routines that it calls.
sampled_time:
  title: Sampled time
  unit: s
  meaning: The CPU time that all samples together represent. A sleeping thread is not sampled.
useful_time:
  title: Working time
  unit: s
  meaning: Sampled time outside the OpenMP, MPI and GPU runtimes.
openmp_wait_time:
  title: Time in OpenMP
  unit: s
  meaning: Time that threads spin in the OpenMP runtime, at barriers and locks or between parallel regions.
mpi_time:
  title: Time in MPI
  unit: s
  meaning: Time in the MPI library and its transports, waiting included.
gpu_wait_time:
  title: Time in the GPU runtime
  unit: s
  meaning: Time that the host spends in the GPU's driver and runtime, mostly waiting for kernels and copies.
charged_time:
  title: Time with library calls
  unit: s
  meaning: >-
    A routine's own time with that of the libraries and the operating system that it calls, apart from OpenMP, MPI
    and the GPU runtime.
