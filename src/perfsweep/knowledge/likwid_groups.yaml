# By LIKWID's short name for the processor. Groups that the installed release lacks are left out.
zen2:
  groups: [FLOPS_DP, MEM, BRANCH, DATA, CACHE, L2, L3, NUMA]
  shared: [L3]
  core_events: &amd RETIRED_INSTRUCTIONS:PMC0,CPU_CLOCKS_UNHALTED:PMC1
zen3:
  # Its eight memory channels take two runs.
  groups: [FLOPS_DP, MEM1, MEM2, BRANCH, DATA, CACHE, L2, L3, L2CACHE, L3CACHE, NUMA]
  shared: [L3CACHE]
  core_events: *amd
zen4: &zen4
  groups: [FLOPS_DP, MEM, BRANCH, DATA, CACHE, L2, L3, L2CACHE, L3CACHE, NUMA]
  shared: [L3CACHE]
  core_events: *amd
zen4c: *zen4
zen5:
  groups: [FLOPS_DP, MEM, BRANCH, DATA, L2CACHE, L3CACHE]
  shared: [L3CACHE]
  core_events: *amd
ICX: &xeon
  groups: [FLOPS_DP, MEM, BRANCH, DATA, L2, L3, L2CACHE, L3CACHE, UPI]
  core_events: INSTR_RETIRED_ANY:FIXC0,CPU_CLK_UNHALTED_CORE:FIXC1
SPR: *xeon
nvidia_grace:
  groups: [FLOPS, MEM, BRANCH, DATA, L2, L3]
  core_events: INST_RETIRED:PMC0,CPU_CYCLES:PMC1
other:
  groups: [FLOPS_DP, MEM, BRANCH, DATA, L2, L3, L2CACHE, L3CACHE, NUMA, FALSE_SHARE]
  shared: [MEM, MEM1, MEM2, MEM_DP, MEM_SP, HBM, UPI, QPI, ENERGY, CLOCK]
  core_events: BRANCH

nvidia:
  groups: [FLOPS_DP, FLOPS_SP, DATA]
amd:
  groups: [VALU, WAVE, MEM, UTIL]
