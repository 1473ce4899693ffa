$schema: https://json-schema.org/draft/2020-12/schema
description: >-
  Architectures by the name that compilers or LIKWID give them. An entry named after a GPU vendor holds what is
  true of all its chips.
type: object
additionalProperties:
  type: object
  additionalProperties: false
  required: [device]
  properties:
    device: {type: string, enum: [cpu, gpu]}
    aliases: {type: array, items: {type: string}, description: Other names of the architecture.}
    telltales:
      type: array
      items: {type: string}
      description: Tools or counters whose presence reveals it in an import that names no hardware.
    constants:
      type: object
      additionalProperties: {type: number, exclusiveMinimum: 0}
      description: Numbers for the metrics' formulas. `units_per_die` gives `dies` from the compute units.
    block_limits:
      type: object
      additionalProperties: {type: integer, minimum: 1}
      description: How many base counters of each hardware block one rocprof pass can hold.
    forecast: &forecast
      type: object
      additionalProperties: false
      description: For [forecasts](forecast.md). An architecture overrides its vendor, and a model both.
      properties:
        figures: &figures
          type: object
          additionalProperties: false
          properties:
            memory_share: &figure {type: number, exclusiveMinimum: 0, description: "The memory ceiling, as a share of the peak."}
            streaming: {<<: *figure, description: The share of that ceiling that plain loops reach.}
            cache_bytes: {<<: *figure, description: The footprint at which half of the traffic stays in the cache.}
            cache_gain: {<<: *figure, description: How many times faster a cached footprint streams.}
            pageable_copies: {<<: *figure, description: Bytes/s to and from host memory that is not pinned.}
            shortest_kernel: {<<: *figure, description: Seconds.}
            launch_latency: {<<: *figure, description: Seconds that the host waits for the shortest kernel.}
            arguments: {<<: *figure, description: Seconds that the runtime adds to each launch to pass a kernel's arrays.}
            start_up: {<<: *figure, description: Seconds to open and close the GPU.}
            memory_latency: {<<: *figure, description: Seconds that a thread waits for one iteration's loads from memory.}
            saturating_threads: {<<: *figure, description: The threads that keep one compute unit busy.}
            reduction: {<<: *figure, description: Seconds for each block of threads in a reduction.}
            threads: {<<: *figure, description: "The cost of one thread, in flops at the peak rate."}
            accesses: {<<: *figure, description: That of a load or store.}
            strided: {<<: *figure, description: What a stride adds to it.}
            divisions: {<<: *figure, description: That of a division or root.}
            functions: {<<: *figure, description: "That of `exp`, `sin` and the like."}
            powers: {<<: *figure, description: That of a real power.}
        compilers: {type: object, additionalProperties: *figures, description: Figures that hold for one compiler only.}
        source: {type: string, description: Where the figures come from.}
        validated: {type: array, items: {type: string}, description: "In a model, the compilers with which forecasts were checked."}
    models:
      type: object
      description: Products by name. One applies if it alone fits what is known of the hardware.
      additionalProperties:
        type: object
        additionalProperties: false
        required: [match, units, peaks, source]
        properties:
          match: {type: string, description: "A regular expression for the name that the hardware reports, in any case."}
          units: {type: integer, minimum: 1, description: "Compute units of a GPU, or cores of a socket."}
          memory_gib: {type: number, description: Tells products of one name apart.}
          peaks:
            type: object
            additionalProperties: false
            description: Bytes/s and flop/s of one GPU as programs see it, or of one socket.
            properties:
              memory: &peak {type: number, exclusiveMinimum: 0}
              l3: *peak
              host_device: *peak
              fp64: *peak
              fp32: *peak
          source: {type: string, description: Where the peaks come from.}
          forecast: *forecast
