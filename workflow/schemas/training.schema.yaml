$schema: https://json-schema.org/draft/2020-12/schema
description: How a classifier is trained. config/training.yaml holds the defaults.
type: object
additionalProperties: false
properties:
  network:
    type: object
    properties:
      topology:
        type: string
        pattern: "^(convnet|mlp|[\\w.]+:\\w+)$"
        description: Write convnet, mlp, or module:function for a network of your own.
    # The other keys are the topology's options.
    if: {properties: {topology: {const: convnet}}}
    then:
      additionalProperties: false
      properties:
        topology: true
        channels: {$ref: "#/$defs/widths"}
        kernel: {type: integer, minimum: 1}
        padding: {enum: [same, valid]}
        pool: {type: integer, minimum: 1}
        global_pool: {type: boolean}
        dense: {$ref: "#/$defs/widths"}
        dropout: {$ref: "#/$defs/below_one"}
        batch_norm: {type: boolean}
    else:
      if: {properties: {topology: {const: mlp}}}
      then:
        additionalProperties: false
        properties:
          topology: true
          dense: {$ref: "#/$defs/widths"}
          dropout: {$ref: "#/$defs/below_one"}
          batch_norm: {type: boolean}
  epochs: {type: integer, minimum: 0}
  batch_size: {type: integer, minimum: 2}
  learning_rate: {type: number, exclusiveMinimum: 0}
  weight_decay: {type: number, minimum: 0}
  balance: {enum: [weights, sampling, none]}
  whiten: {type: boolean}
  bfloat16: {type: boolean}
  augment:
    type: object
    additionalProperties: false
    properties:
      flip_horizontal: {type: boolean}
      flip_vertical: {type: boolean}
      transpose: {type: boolean}
      shift: {$ref: "#/$defs/below_one"}
      brightness: {$ref: "#/$defs/below_one"}
      contrast: {$ref: "#/$defs/below_one"}
      colour: {$ref: "#/$defs/below_one"}
  mixup: {type: number, minimum: 0}
  teacher: {$ref: "#", required: [network], description: "Give a `network`, and the settings in which it differs."}
  prune:
    type: object
    additionalProperties: false
    properties:
      share: {type: number, exclusiveMinimum: 0, exclusiveMaximum: 1, description: Give a fraction.}
      block: {type: integer, minimum: 2}
      epochs: {type: integer, minimum: 1}
      learning_rate: {type: number, exclusiveMinimum: 0}
      distillation: {type: number, minimum: 0, maximum: 1}
  fine_tune:
    type: object
    additionalProperties: false
    properties:
      epochs: {type: integer, minimum: 0}
      batches: {type: integer, minimum: 1}
      shape_rounding: {type: boolean}
      learning_rate: {type: number, exclusiveMinimum: 0}
      distillation: {type: number, minimum: 0, maximum: 1}
  threads: {type: integer, minimum: 1}
$defs:
  widths: {type: array, items: {type: integer, minimum: 1}, description: "Give one width per layer, as in [64, 32]."}
  below_one: {type: number, minimum: 0, exclusiveMaximum: 1, description: Give a fraction.}
  # For the schemas of experiments.
  width: {type: integer, minimum: 2, maximum: 16, description: Training quantises to between 2 and 16 bits.}
  bits:
    description: "Give a width from 2 to 16, or two, as in {weights: 4, activations: 8}."
    if: {type: object}
    then:
      additionalProperties: false
      required: [weights, activations]
      properties: {weights: {$ref: "#/$defs/width"}, activations: {$ref: "#/$defs/width"}}
    else: {$ref: "#/$defs/width"}
  sweep: {type: array, items: {$ref: "#/$defs/bits"}}
  seeds: {type: array, minItems: 1, uniqueItems: true, items: {type: integer, minimum: 0, maximum: 4294967295}}
