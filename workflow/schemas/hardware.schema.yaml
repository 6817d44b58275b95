description: The settings of one build. docs/guide/hardware.md explains each.
type: object
additionalProperties: false
properties:
  name:
    description: a SystemVerilog name of letters, digits and underscores that does not start with gw_
    type: string
    pattern: "^(?!gw_)[A-Za-z][A-Za-z0-9_]{0,63}\\Z"
  arch: {enum: [auto, dataflow, engine]}
  engine:
    type: object
    additionalProperties: false
    properties:
      lanes: {enum: [4, 8, 16]}
      fusion: {type: boolean}
      packing: {type: boolean}
      prefetch: {type: boolean}
      reordering: {type: boolean}
  device: {type: [string, object]}
  clock_mhz: {type: number, minimum: 1, maximum: 1000}
  input_bits: {type: integer, minimum: 1, maximum: 65536}
  output_bits: {type: integer, minimum: 1, maximum: 65536}
  frames_per_second: {type: [number, "null"], exclusiveMinimum: 0}
  max_resources:
    type: object
    additionalProperties: false
    properties:
      lut: {type: integer, minimum: 0}
      ff: {type: integer, minimum: 0}
      dsp: {type: integer, minimum: 0}
      bram36: {type: number, minimum: 0}
  folding:
    type: object
    additionalProperties:
      type: object
      additionalProperties: {anyOf: [{type: integer}, {enum: [tables, constant, sliding, tiled, sparse, chip, dram, lut, block, thresholds, block_thresholds, lookup, dsp, block_dsp, block_lut]}]}
  unrolling: {enum: [per_layer, uniform]}
  dram: {enum: [none, auto, dense]}
  batch: {type: integer, minimum: 1, maximum: 256}
  stalled_frames: {type: [integer, "null"], minimum: 1}
  input_type:
    type: object
    additionalProperties: false
    required: [bits, fraction_bits]
    properties:
      bits: {type: integer, minimum: 2, maximum: 24}
      fraction_bits: {type: integer, minimum: -64, maximum: 64}
      signed: {type: boolean}
  top_k: {type: [integer, "null"], minimum: 1}
  reloadable: {type: boolean}
  trace: {type: boolean}
  before: {$ref: "#/$defs/stage"}
  after: {$ref: "#/$defs/stage"}
$defs:
  identifier: {type: string, pattern: "^[A-Za-z_][A-Za-z0-9_]*\\Z"}
  stage:
    type: object
    additionalProperties: false
    required: [module, files, reference, input, output]
    properties:
      module: {$ref: "#/$defs/identifier"}
      files: {type: array, minItems: 1, items: {type: string}}
      parameters: {type: object, propertyNames: {$ref: "#/$defs/identifier"}, additionalProperties: {type: integer}}
      reference: {type: string, pattern: "^[\\w.]+:\\w+\\Z"}
      input: {$ref: "#/$defs/stream"}
      output: {$ref: "#/$defs/stream"}
      burst: {type: integer, minimum: 0}
  stream:
    type: object
    additionalProperties: false
    required: [shape, bits, lanes]
    properties:
      shape: {type: array, minItems: 1, items: {type: integer, minimum: 1}}
      bits: {type: integer, minimum: 1, maximum: 62}
      lanes: {type: integer, minimum: 1}
