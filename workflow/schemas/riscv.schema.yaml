$schema: https://json-schema.org/draft/2020-12/schema
description: The RISC-V neuron unit.
type: object
additionalProperties: false
properties:
  device: {type: [string, object]}
  code_words: {$ref: "#/$defs/words"}
  data_words: {$ref: "#/$defs/words"}
  milliseconds: {type: integer, minimum: 30, maximum: 10000}
  synthesise: {type: boolean}
  neurons:
    type: object
    propertyNames:
      description: Name a neuron with letters, digits and underscores, other than hodgkin_huxley.
      pattern: "^(?!hodgkin_huxley\\Z)[A-Za-z0-9_]{1,64}\\Z"
    additionalProperties:
      type: object
      additionalProperties: false
      required: [source]
      properties:
        source: {type: string}
        defines: {type: object, additionalProperties: {type: integer}}
        inputs: {type: string}
$defs:
  words: {type: integer, enum: [256, 512, 1024, 2048, 4096, 8192, 16384]}
