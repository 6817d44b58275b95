$schema: https://json-schema.org/draft/2020-12/schema
description: The grid-inspection experiment.
type: object
additionalProperties: false
properties:
  data:
    type: object
    additionalProperties: false
    properties:
      source: {enum: [insulator-defect, seeded]}
      seeded_photos: {type: integer, minimum: 10}
      window: {type: integer, minimum: 8, maximum: 128}
      crops:
        type: object
        additionalProperties: false
        properties:
          train: {type: integer, minimum: 2}
          test: {type: integer, minimum: 1}
      validation: {type: array, uniqueItems: true, maxItems: 3, items: {enum: [1, 2, 3, 4]}}
  search:
    type: object
    additionalProperties: false
    properties:
      batches: {type: array, minItems: 1, uniqueItems: true, items: {type: integer, minimum: 1, maximum: 256}}
      crossover: {$ref: "#/$defs/chance"}
      mutation: {$ref: "#/$defs/chance"}
      population_per_variable: {type: integer, minimum: 1}
      generations: {type: integer, minimum: 1}
  lenet: {$ref: "#/$defs/network"}
  alexnet: {$ref: "#/$defs/network"}
$defs:
  chance: {type: number, minimum: 0, maximum: 1}
  network:
    type: object
    additionalProperties: false
    properties:
      side: {type: integer, minimum: 16, maximum: 512}
      seeds: {$ref: "training.schema.yaml#/$defs/seeds"}
      training: {$ref: training.schema.yaml}
      hardware: {$ref: hardware.schema.yaml}
      designs:
        type: object
        required: [after]
        propertyNames: {pattern: "^[a-z][a-z0-9_]*\\Z"}
        additionalProperties:
          type: object
          additionalProperties: false
          required: [model, crops, hardware]
          properties:
            model:
              type: string
              pattern: "^w([2-9]|1[0-6])a([2-9]|1[0-6])(-unpruned)?\\Z"
              description: Write the widths, as in w8a8 or w8a8-unpruned.
            crops: {type: integer, minimum: 1}
            hardware: {$ref: hardware.schema.yaml}
            synthesise: {type: boolean}
