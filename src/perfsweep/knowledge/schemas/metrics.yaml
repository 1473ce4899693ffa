$schema: https://json-schema.org/draft/2020-12/schema
description: >-
  Vendor-neutral metrics by name. The first formula whose inputs were measured gives the value: those under amd,
  nvidia and cpu, then `formulas`. In a formula, {A} is a tool's counter in base units, {A|B} the first of two
  that is there, and {A|0} one that may be absent. A bare name is another metric or a constant of the chip.
  None stands for "not measured".
type: object
propertyNames: {pattern: '^[a-z][a-z0-9_]*$', description: "A metric's name has small letters, digits and underscores."}
additionalProperties:
  type: object
  additionalProperties: false
  required: [title, unit, meaning]
  properties:
    title: {type: string, description: A heading for tables and charts.}
    unit: {type: string, description: "s, bytes, flop, count, fraction, ratio, J, Hz, a quotient, or empty."}
    meaning: {type: string, description: "What it tells, in a sentence or two."}
    combine:
      type: string
      enum: [sum, mean, max, min]
      description: "How the threads' and ranks' values make one, where a reader gives the metric. Default: sum."
    per_socket: {type: boolean, description: "CPUs count it for a whole socket, so it says nothing about one thread."}
    most: {type: number, description: The greatest value that can be true.}
    rate_of: {type: string, description: "A metric to divide by the time of the pass that counted it."}
    formulas: {$ref: "#/$defs/formulas"}
    amd: {$ref: "#/$defs/native"}
    nvidia: {$ref: "#/$defs/native"}
    cpu: {$ref: "#/$defs/native"}
$defs:
  formulas: {type: array, items: {type: string}, description: "Alternatives, best first."}
  native:
    type: object
    additionalProperties: false
    required: [counter]
    properties:
      counter: {type: string, description: "The vendor's name for it, or the counters behind it."}
      note: {type: string, description: How its meaning differs on this hardware.}
      formulas: {$ref: "#/$defs/formulas"}
