$schema: https://json-schema.org/draft/2020-12/schema
description: Performance patterns, and faults of an experiment, by id.
type: object
additionalProperties:
  type: object
  additionalProperties: false
  required: [title, order, devices, applies_to, signature, thresholds, rules, remedy]
  properties:
    title: {type: string}
    order: {type: integer, description: Its position in lists and grids.}
    fault: {type: boolean, description: "True for a fault, which is reported only where it is found."}
    parallel: {type: boolean, description: True if it takes several threads or ranks to occur.}
    merges: {type: boolean, description: True if kernels that are launched about as often share one finding.}
    devices: {type: array, minItems: 1, items: {type: string, enum: [cpu, gpu]}, description: The runs that it concerns.}
    applies_to:
      type: array
      minItems: 1
      items: {type: string, enum: [program, region, kernel]}
      description: What is examined. The whole program is reported only if no kernel or region shows the pattern.
    signature: {type: string, description: What the pattern looks like.}
    thresholds:
      type: object
      additionalProperties:
        type: object
        additionalProperties: false
        required: [of, side, value, says, reason]
        properties:
          of: {$ref: "#/$defs/formulas", description: The first formula whose inputs were measured gives the quantity.}
          side: {type: string, enum: [below, at_least], description: Where the quantity lies when the threshold holds.}
          value: {type: number, description: "The threshold, in base units. Write a share as a fraction: 0.8 for 80%."}
          unit: {type: string, description: "fraction, count, s, bytes, bytes/s, or nothing for a plain number."}
          says: {type: string, pattern: "\\{\\}", description: "A clause of the evidence, with {} for the quantity."}
          reason: {type: string, description: Why the threshold lies there.}
    rules:
      type: array
      minItems: 1
      description: The first rule whose conditions were all measured, and all hold, decides. If none does, the pattern is not measured.
      items:
        type: object
        additionalProperties: false
        required: [status, when]
        properties:
          status: {type: string, enum: [found, clear]}
          when: {$ref: "#/$defs/conditions", minItems: 1}
          unless: {$ref: "#/$defs/conditions", description: Any of these stops the rule. One that was not measured does not.}
          also: {type: array, items: {type: string}, description: Thresholds whose quantities join the evidence where they hold.}
          confidence: {type: string, enum: [measured, likely, possible], description: "Default: measured. A scope that is only possibly clear is reported as not measured."}
          note: {type: string, description: A sentence that ends the evidence.}
          gain: {$ref: "#/$defs/formulas", description: Upper bounds on the share of the scope's own time that the remedy saves. The lowest counts.}
          share: {$ref: "#/$defs/formulas", description: "The share of the run's time at stake, if not that of the scope."}
          stake: {type: string, description: "A time from the call stacks. It replaces `share` and `points_at`, and its bound gets the sampling margin."}
          sampled: {type: boolean, description: True if the bound gets the sampling margin without a `stake`.}
          evicts: {type: boolean, description: "True if the cause also slows other code, by filling the caches. The bound then gets the eviction cost."}
          points_at: {type: string, enum: [hottest, hottest_threaded, most_uneven, most_launched, largest_copy, scalar_loop, start_up], description: Where a finding about the whole program or a whole routine sends the reader.}
          explains: {type: array, items: {type: string}, description: Patterns that are mere symptoms once this rule has matched.}
    remedy:
      type: string
      description: >-
        The one thing to change, in Fortran and directive terms. Of `[[A||B]]`, a program with OpenACC gets A and one
        with OpenMP gets B.
    remedies:
      type: object
      description: By name. The first that fits the evidence replaces `remedy`. A plain text fits if the threshold of its name holds.
      additionalProperties:
        type: [string, object]
        additionalProperties: false
        required: [text]
        properties:
          text: {type: string}
          when: {$ref: "#/$defs/conditions"}
          unless: {$ref: "#/$defs/conditions"}
          source: {type: string, description: A regular expression for the kernel's loop nest or the routine that the finding names.}
          line: {type: string, description: The same for the line that it points at.}
          remark: {type: string, description: The same for the compiler's reasons not to vectorise the loop there.}
          flags: {type: string, description: The same for the flags that the program was built with.}
          adds: {type: boolean, description: "True if it follows the remedy, and does not replace it."}
    tries:
      type: object
      description: The remedies that need no edit, by name. `try_remedies` runs them.
      additionalProperties:
        type: object
        additionalProperties: false
        required: [title]
        properties:
          title: {type: string}
          flags: {type: object, additionalProperties: {type: string}, description: By compiler. It is not tried with the others.}
          env: {type: object, additionalProperties: {type: string}}
          settles: {type: boolean, description: "True if it does all that the advice could, which then drops out if it gains nothing."}
          threads: {type: boolean, description: True if it needs several threads.}
          offload: {type: string, enum: [openacc, openmp], description: The directives that it is for.}
          source: {type: string, description: A regular expression that a source file has to match.}
    settle:
      type: object
      additionalProperties: false
      description: What to measure if no rule decides.
      properties:
        cpu: {type: string}
        nvidia: {type: string}
        amd: {type: string}
$defs:
  formulas: {type: array, minItems: 1, items: {type: string}}
  conditions: {type: array, items: {type: string, pattern: "^(not )?\\w+$"}, description: "Names of thresholds; `not NAME` for the other side."}
