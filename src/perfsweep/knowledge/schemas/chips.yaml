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
