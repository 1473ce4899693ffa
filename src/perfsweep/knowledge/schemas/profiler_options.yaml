$schema: https://json-schema.org/draft/2020-12/schema
description: Options by profiler.
type: object
additionalProperties: false
properties:
  nsys:
    type: object
    additionalProperties: false
    properties:
      trace:
        type: array
        items: {type: string, pattern: '^[A-Za-z][A-Za-z0-9-]*$', description: "Give one name for each item, such as nvtx."}
        description: "What to trace besides CUDA. Default: `nvtx`, with `openacc` and `mpi` where the variant uses them."
      arguments: {type: array, items: {type: string}, description: "More arguments for `nsys profile`."}
      caliper_regions: &caliper_regions {type: boolean, description: "Have Caliper pass its regions to the trace. Default: false."}
  ncu:
    type: object
    additionalProperties: false
    properties:
      kernels: &kernels {type: integer, minimum: 1, description: "How many of the longest kernels to count. Default: up to 12 that each take 0.5% of kernel time, or all in `focus`."}
      launches: {type: integer, minimum: 1, maximum: 100, description: "Launches to count of each kernel, after its cold first one. Default: 1."}
      metrics: {type: array, items: {$ref: "#/$defs/word"}, description: "More metrics, by ncu's names."}
      set: {type: string, enum: [basic, detailed, full, roofline], description: "Also collect this set of sections, for NVIDIA's viewer. `full` takes about ten times as long."}
      warm_caches: {type: boolean, description: "Leave the caches as they are, where ncu would empty them before each replay. Default: false."}
      stop_early: {type: boolean, description: "End the program once the launches are counted; never done with several ranks. Default: from 2,000 launches on."}
  rocprof:
    type: object
    additionalProperties: false
    properties:
      trace: {type: string, enum: [hip, hsa, sys, stats], description: "The API to trace with the kernels and copies; `sys` is both, and `stats` times only kernels. Default: the one that the compiler's runtime calls."}
      counters: &counters {type: array, items: {$ref: "#/$defs/word"}, description: "More counters, base or derived."}
      pmc_file: &pmc_file {type: string, description: "Your own counter input file, in place of the default counters."}
      trace_only: &trace_only {type: boolean, description: "Count nothing. Default: false."}
      kernels: *kernels
      range: {type: string, pattern: '^\d+(:\d*)?$', description: "The launches to count, as `FIRST:END` over all kernels, from 0. Default: all."}
      caliper_regions: *caliper_regions
  rocprofv3:
    type: object
    additionalProperties: false
    properties:
      trace: {type: string, enum: [hip, hsa, sys, stats], description: "As for rocprof, but `stats` also times copies."}
      counters: *counters
      pmc_file: *pmc_file
      trace_only: *trace_only
      kernels: *kernels
      launches: {type: integer, minimum: 1, maximum: 100000, description: "Launches to count of each kernel. Default: 5."}
      caliper_regions: *caliper_regions
  likwid:
    type: object
    additionalProperties: false
    properties:
      groups: {type: array, minItems: 1, items: {$ref: "#/$defs/word"}, description: "Groups or event lists, one run each, in place of the default ones. Your own groups go in `~/.likwid/groups/`."}
      markers: {type: boolean, description: "Count the program's marked regions instead of the whole run. Default: false."}
  likwid_gpu:
    type: object
    additionalProperties: false
    properties:
      groups: {type: array, minItems: 1, items: {$ref: "#/$defs/word"}, description: "GPU groups or event lists, one run each. Default: FLOPS_DP, FLOPS_SP and DATA on NVIDIA; VALU, WAVE, MEM and UTIL on AMD."}
  perf:
    type: object
    additionalProperties: false
    properties:
      events: {type: array, items: {$ref: "#/$defs/word"}, description: "More events for `perf stat`."}
      frequency: {type: integer, minimum: 1, maximum: 20000, description: "Samples a second on each thread. Default: 997, and less with more than four threads."}
  caliper:
    type: object
    additionalProperties: false
    properties:
      recipes:
        type: array
        minItems: 1
        items:
          type: string
          enum: [runtime-profile, runtime-report, openmp-report, cuda-activity-profile, cuda-activity-report, rocm-activity-profile, rocm-activity-report]
        description: "One run each. The `cuda` and `rocm` recipes apply to that vendor's GPU setups. Default: `runtime-profile`."
      options: {type: array, items: {$ref: "#/$defs/word"}, description: "Caliper's options for each recipe, such as `main_thread_only`. Default: `region.count`, but none for the activity and OpenMP reports."}
      load_file: {type: string, description: "A JSON file that defines more options, such as PAPI counters. Name them in `options`."}
  hpctoolkit:
    type: object
    additionalProperties: false
    properties:
      events: {type: array, minItems: 1, items: {$ref: "#/$defs/word"}, description: "What to sample on the host. GPU setups add their vendor's `gpu=` event. Default: `CPUTIME`."}
      trace: {type: boolean, description: "Also record a trace, for hpcviewer. Default: false."}
      amd_counters: {type: array, items: {$ref: "#/$defs/word"}, description: "AMD GPU counters, collected in a second run."}
      cache: {type: string, pattern: '^/', description: "hpcstruct's cache, as an absolute path. Default: `$HPCTOOLKIT_HPCSTRUCT_CACHE`."}
$defs:
  word: {type: string, pattern: '^[^\s-]\S*$', description: "Give one name for each item, without spaces."}
