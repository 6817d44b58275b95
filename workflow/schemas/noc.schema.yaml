$schema: https://json-schema.org/draft/2020-12/schema
description: The spiking chip's network and mappers. docs/papers/noc.md explains the settings.
type: object
additionalProperties: false
properties:
  seed: {type: integer, minimum: 0}
  device: {type: [string, object], description: "Name a part of config/devices.yaml, or describe one."}
  pool:
    type: object
    additionalProperties: false
    properties:
      channels: {type: integer, minimum: 1, maximum: 8}
      reserve: {type: integer, minimum: 1, maximum: 8}
      depth: {enum: [2, 4, 8, 16, 32, 64]}
  time_limit: {type: number, exclusiveMinimum: 0}
  moves: {type: integer, minimum: 0}
  cores: {type: array, minItems: 1, uniqueItems: true, items: {$ref: "#/$defs/cores"}}
  others: {type: array, uniqueItems: true, items: {enum: [fifo, plain, deep]}}
  packets_a_core: {type: integer, minimum: 100, maximum: 100000}
  soaks:
    type: array
    minItems: 1
    items:
      type: object
      additionalProperties: false
      required: [cores, crossing, packets]
      properties:
        cores: {$ref: "#/$defs/cores"}
        crossing: {type: boolean}
        packets: {type: integer, minimum: 1}
  proved_ports: {type: array, minItems: 1, uniqueItems: true, items: {type: integer, minimum: 2, maximum: 6}}
  synthesise:
    type: object
    additionalProperties: false
    properties:
      cores: {$ref: "#/$defs/cores"}
      variants: {type: array, minItems: 1, uniqueItems: true, items: {enum: [shared, private, fifo, plain]}}
$defs:
  cores: {type: integer, minimum: 4, maximum: 1024, multipleOf: 4}
