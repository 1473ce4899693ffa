$schema: https://json-schema.org/draft/2020-12/schema
description: LIKWID's groups by processor. `other` serves the rest; `nvidia` and `amd` are the GPUs.
type: object
additionalProperties:
  type: object
  additionalProperties: false
  required: [groups]
  properties:
    groups: {type: array, minItems: 1, maxItems: 11, items: {type: string}, description: "The default groups, one run each."}
    shared: {type: array, items: {type: string}, description: "Groups whose counters do not belong to one core, besides those of `other`."}
    core_events: {type: string, description: "What an MPI rank counts while another reads its socket's counters."}
