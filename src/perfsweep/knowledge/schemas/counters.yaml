$schema: https://json-schema.org/draft/2020-12/schema
description: AMD's hardware counters by architecture. The limits of a pass are in chips.yaml.
type: object
additionalProperties:
  type: object
  additionalProperties: false
  required: [groups, base]
  properties:
    groups: {$ref: "#/$defs/lists", description: "What is collected by default. A group stays in one pass."}
    derived: {$ref: "#/$defs/lists", description: "Counters that the tools compute, each with its inputs."}
    replaced: {$ref: "#/$defs/names", description: "Derived counters that rocprof or rocprofv3 lacks here. Their inputs are collected instead."}
    base: {$ref: "#/$defs/lists", description: "Base counters by prefix, without it."}
    more: {$ref: "#/$defs/names", description: "More base counters, by their full names."}
    spellings:
      type: object
      additionalProperties: {type: string}
      description: Prefixes that this architecture spells differently.
$defs:
  names: {type: array, items: {type: string, pattern: '^\w+$'}}
  lists: {type: object, additionalProperties: {$ref: "#/$defs/names"}}
