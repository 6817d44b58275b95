$schema: https://json-schema.org/draft/2020-12/schema
description: The underwater experiment.
type: object
additionalProperties: false
properties:
  data:
    type: object
    additionalProperties: false
    properties:
      source: {enum: [suim, seeded]}
      seeded_photos:
        type: object
        additionalProperties: false
        properties:
          train: {type: integer, minimum: 1}
          test: {type: integer, minimum: 2}
      least_cover: {type: number, exclusiveMinimum: 0.5, maximum: 1}
      validation_share: {$ref: "training.schema.yaml#/$defs/below_one"}
  raster:
    type: object
    additionalProperties: false
    properties:
      width: {type: integer, minimum: 1, maximum: 4096}
      height: {type: integer, minimum: 1, maximum: 4096}
      cell: {type: integer, minimum: 1, maximum: 64}
      pixels_per_beat: {type: integer, minimum: 1, maximum: 4}
  board:
    type: object
    additionalProperties: false
    properties:
      route: {type: boolean}
      pixels_per_beat: {type: integer, minimum: 1, maximum: 4}
      frames_per_second: {type: number, exclusiveMinimum: 0}
      frames: {type: integer, minimum: 1}
  bits: {$ref: "training.schema.yaml#/$defs/bits"}
  sweep: {$ref: "training.schema.yaml#/$defs/sweep"}
  synthesise_sweep: {type: boolean}
  seeds: {$ref: "training.schema.yaml#/$defs/seeds"}
  training: {$ref: training.schema.yaml}
  hardware: {$ref: hardware.schema.yaml}
