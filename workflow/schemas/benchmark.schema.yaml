description: The benchmark's settings. docs/benchmark.md explains each.
type: object
additionalProperties: false
required: [seed, samples, settings, model_folders, networks, published]
properties:
  seed: {type: integer, minimum: 0}
  samples: {type: integer, minimum: 2, maximum: 1024}
  settings: {$ref: hardware.schema.yaml}
  model_folders: {description: "Give a list of folders.", type: array, items: {type: string}}
  networks:
    type: object
    minProperties: 1
    propertyNames: {$ref: "#/$defs/name"}
    additionalProperties:
      type: object
      additionalProperties: false
      required: [input, weight_bits, activation_bits, layers]
      properties:
        held_out: {type: boolean}
        input: {type: array, minItems: 1, maxItems: 3, items: {$ref: "#/$defs/count"}}
        input_bits: {$ref: "#/$defs/bits"}
        weight_bits: {$ref: "#/$defs/bits"}
        activation_bits: {$ref: "#/$defs/bits"}
        settings: {$ref: hardware.schema.yaml}
        layers:
          type: array
          minItems: 1
          items:
            description: A layer has one of conv (with kernel), pool and dense.
            type: object
            additionalProperties: false
            oneOf: [{required: [conv]}, {required: [pool]}, {required: [dense]}]
            dependentRequired: {conv: [kernel], kernel: [conv], stride: [conv], padding: [conv]}
            properties:
              conv: {$ref: "#/$defs/count"}
              kernel: {$ref: "#/$defs/count"}
              stride: {$ref: "#/$defs/count"}
              padding: {type: integer, minimum: 0}
              pool: {$ref: "#/$defs/count"}
              dense: {$ref: "#/$defs/count"}
  published:
    type: object
    propertyNames: {$ref: "#/$defs/name"}
    additionalProperties:
      description: Give either file or cnv_bits.
      type: object
      additionalProperties: false
      oneOf: [{required: [file]}, {required: [cnv_bits]}]
      properties:
        file: {type: string}
        cnv_bits: {type: integer, minimum: 1, maximum: 8}
        settings: {$ref: hardware.schema.yaml}
$defs:
  name: {type: string, pattern: "^[A-Za-z0-9_]+\\Z"}
  count: {type: integer, minimum: 1, maximum: 65536}
  bits: {type: integer, minimum: 2, maximum: 8}
