$schema: https://json-schema.org/draft/2020-12/schema
description: The on-chip trainer. config/experiments/trainer.yaml holds the defaults.
type: object
additionalProperties: false
properties:
  clock_mhz: {type: number, exclusiveMinimum: 0}
  problems: {type: array, minItems: 1, uniqueItems: true, items: {enum: [sin, T]}}
  data:
    type: [object, "null"]
    additionalProperties: false
    required: [file, targets, hidden]
    properties:
      file: {type: string}
      inputs: {$ref: "#/$defs/columns"}
      targets: {$ref: "#/$defs/columns"}
      hidden: {type: integer, minimum: 1}
      held_out: {type: number, minimum: 0, exclusiveMaximum: 1, description: Give a fraction.}
  compare: {type: array, uniqueItems: true, items: {enum: [paper, baseline]}}
  criteria:
    type: object
    additionalProperties: false
    properties:
      half_sse: {type: [number, "null"], exclusiveMinimum: 0}
      max_error: {type: [number, "null"], exclusiveMinimum: 0}
  seeds: {type: integer, minimum: 1, maximum: 1000, description: Give the number of seeds.}
  external_rtl_seeds: {type: integer, minimum: 1}
  epoch_limit: {type: integer, minimum: 1, maximum: 10000000}
  settings:
    type: object
    additionalProperties: false
    properties:
      fast: {$ref: "#/$defs/setting"}
      paper: {$ref: "#/$defs/setting"}
      baseline: {$ref: "#/$defs/setting"}
  synthesise: {type: object, additionalProperties: {$ref: "#/$defs/names"}}
  route: {$ref: "#/$defs/names"}
$defs:
  columns: {type: array, minItems: 1, items: {type: string}, description: "List headings, as in [x1, x2]."}
  names: {type: array, uniqueItems: true, items: {enum: [fast, paper, baseline]}}
  setting:
    type: object
    additionalProperties: false
    properties:
      word_bits: {type: integer, minimum: 10, maximum: 24}
      fraction_bits: {type: integer, minimum: 6, maximum: 20}
      guard_bits: {type: integer, minimum: 0}
      activation: {enum: [fine, five_pieces, table]}
      batch: {type: [integer, "null"], minimum: 1}
      rate_shift: {type: [integer, "null"], minimum: 0}
      momentum_shift: {type: integer, minimum: 0}
      limit_shift: {type: [integer, "null"], minimum: 0}
      external_weights: {type: boolean}
