$schema: https://json-schema.org/draft/2020-12/schema
description: The spiking many-core chip.
type: object
additionalProperties: false
properties:
  device: {type: [string, object]}
  clock_mhz: {type: number, minimum: 1, maximum: 1000}
  seed: {type: integer, minimum: 0}
  mapper: {enum: [round_robin, ilp, dp]}
  recordings: {type: boolean}
  synthesise: {type: [string, "null"]}
  showcase_steps: {type: integer, minimum: 1, maximum: 65535}
  chips:
    type: object
    propertyNames: {$ref: "#/$defs/name"}
    additionalProperties:
      type: object
      additionalProperties: false
      properties:
        cores: {$ref: "#/$defs/count"}
        neurons: {$ref: "#/$defs/count"}
        axons: {$ref: "#/$defs/count"}
        synapses: {$ref: "#/$defs/count"}
        words: {$ref: "#/$defs/count"}
        riscv: {type: boolean}
  networks:
    type: object
    propertyNames: {$ref: "#/$defs/name"}
    additionalProperties:
      type: object
      additionalProperties: false
      required: [data, chip, layers, steps, learning_rate, epochs, samples, stalled, tiles]
      properties:
        data: {enum: [mnist, nmnist]}
        chip: {type: string}
        layers:
          type: array
          minItems: 1
          items:
            type: object
            additionalProperties: false
            properties:
              dense: {$ref: "#/$defs/count"}
              conv: {$ref: "#/$defs/count"}
              kernel: {$ref: "#/$defs/count"}
              stride: {$ref: "#/$defs/count"}
              padding: {type: integer, minimum: 0}
            oneOf: [{required: [dense], maxProperties: 1}, {required: [conv, kernel, stride]}]
        steps: {type: integer, minimum: 1, maximum: 100}
        leak: {type: integer, minimum: 0, maximum: 255}
        learning_rate: {type: number, exclusiveMinimum: 0}
        spike_cost: {type: number, minimum: 0}
        epochs: {$ref: "#/$defs/count"}
        samples: {$ref: "#/$defs/count"}
        stalled: {$ref: "#/$defs/count"}
        tiles: {type: array, items: {type: array, items: {$ref: "#/$defs/count"}, minItems: 3, maxItems: 3}}
$defs:
  count: {type: integer, minimum: 1, maximum: 65536}
  name:
    description: Use letters, digits and underscores in names.
    pattern: "^[A-Za-z0-9_]{1,64}\\Z"
