$schema: https://json-schema.org/draft/2020-12/schema
description: The tables that models' own timers print, by name.
type: object
additionalProperties:
  type: object
  additionalProperties: false
  required: [starts, row]
  properties:
    files: {type: array, items: {type: string}, description: "Where a run leaves it: wildcard patterns in the run folder, `stdout` or `stderr`. Default: `stdout`."}
    starts: {type: string, description: "A regular expression for the line above a table's rows."}
    ends: {type: string, description: "One for the line after them. Default: the rows go on to the next table."}
    row: {type: string, description: "One for a row, in which blanks do not count. Its group `name` is the timer. The groups `time`, `self_time` and `calls` are those metrics, the length of `indent` tells the nesting, and `rank` and `thread` the worker. Any other group is kept under its name."}
    context: {type: array, items: {type: string}, description: "Expressions, likewise, for lines that give the `rank` or `thread` of the rows below."}
    program: {type: array, items: {type: string}, description: "Expressions, likewise, for lines with figures of the whole program."}
    counts: {type: array, items: {type: string}, description: "The groups, besides `calls`, that hold no time."}
    seconds: {type: number, exclusiveMinimum: 0, description: "The unit of its times, in seconds. Default: 1."}
    counts_from: {type: integer, enum: [0, 1], description: "The number of its first rank and thread. Default: 0."}
    keep: {type: string, enum: [first, last, all], description: "Which row counts where a worker has a timer twice; `all` adds them up. The others stay as plain rows. Default: first."}
