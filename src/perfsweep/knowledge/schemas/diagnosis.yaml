$schema: https://json-schema.org/draft/2020-12/schema
description: Figures that all patterns share.
type: object
additionalProperties: false
properties:
  least_gain: {$ref: "#/$defs/figure"}
  least_local_gain: {$ref: "#/$defs/figure"}
  launch_overhead: {$ref: "#/$defs/figure"}
  attainable_share: {$ref: "#/$defs/figure"}
  sampling_margin: {$ref: "#/$defs/figure"}
  eviction_cost: {$ref: "#/$defs/figure"}
$defs:
  figure:
    type: object
    additionalProperties: false
    required: [value, reason]
    properties:
      value: {type: number, exclusiveMinimum: 0, maximum: 1, description: "A fraction or seconds, above 0 and at most 1."}
      reason: {type: string}
