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
  ncu:
    type: object
    additionalProperties: false
    properties:
      kernels: {type: integer, minimum: 1, description: "How many of the longest kernels to count. Default: up to 12 that each take 0.5% of kernel time, or all in `focus`."}
      launches: {type: integer, minimum: 1, maximum: 100, description: "Launches to count of each kernel. Default: 2."}
      metrics: {type: array, items: {$ref: "#/$defs/word"}, description: "More metrics, by ncu's names."}
      set: {type: string, enum: [basic, detailed, full, roofline], description: "Also collect this set of sections, for NVIDIA's viewer. `full` takes about ten times as long."}
      warm_caches: {type: boolean, description: "Leave the caches as they are, where ncu would empty them before each replay. Default: false."}
      stop_early: {type: boolean, description: "End the program once the launches are counted; never done with several ranks. Default: from 2,000 launches on."}
  perf:
    type: object
    additionalProperties: false
    properties:
      events: {type: array, items: {$ref: "#/$defs/word"}, description: "More events for `perf stat`."}
      frequency: {type: integer, minimum: 1, maximum: 20000, description: "Samples a second on each thread. Default: 997, and less with more than four threads."}
$defs:
  word: {type: string, pattern: '^[^\s-]\S*$', description: "Give one name for each item, without spaces."}
