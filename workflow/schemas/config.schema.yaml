$schema: https://json-schema.org/draft/2020-12/schema
description: The workflow's own settings. Any other key must be an experiment's name.
type: object
properties:
  format: {const: 1, description: This version of Gatewright reads settings of format 1.}
  scale: {enum: [quick, paper]}
  experiments: {type: array, items: {type: string}, description: "List YAML files, as in [leaves.yaml]."}
  tools:
    type: object
    additionalProperties: false
    properties:
      verilator: {$ref: "#/$defs/program"}
      yosys: {$ref: "#/$defs/program"}
      cxx: {$ref: "#/$defs/program"}
      clang: {$ref: "#/$defs/program"}
      lld: {$ref: "#/$defs/program"}
$defs:
  program: {type: [string, "null"], description: "Give a program's path, or its name on the PATH."}
