$schema: https://json-schema.org/draft/2020-12/schema
description: The event-camera detector. docs/detector.md explains the settings.
type: object
additionalProperties: false
properties:
  device: {type: [string, object], description: "Name a part of config/devices.yaml, or describe one."}
  clock_mhz: {type: number, exclusiveMinimum: 0}
  sensor:
    type: array
    description: It is the width and height in pixels.
    minItems: 2
    maxItems: 2
    items: {type: integer, minimum: 8, maximum: 2048}
  lanes: {type: integer, minimum: 1, maximum: 4096}
  window_us: {type: integer, minimum: 16, maximum: 100000000}
  layers:
    type: array
    minItems: 1
    maxItems: 31
    items:
      type: object
      additionalProperties: false
      required: [channels, stride]
      properties:
        channels: {type: integer, minimum: 4, maximum: 1024, multipleOf: 4}
        stride: {type: integer, minimum: 1, maximum: 2}
  steps: {type: array, items: {type: integer, minimum: 1, maximum: 16}}
  density: {type: number, exclusiveMinimum: 0, maximum: 1}
  recordings:
    type: [object, "null"]
    additionalProperties: false
    required: [events, classes]
    properties:
      events: {type: string, description: "It names a folder with train/, test/ and perhaps val/."}
      boxes: {type: string, description: It names a folder with the same splits as `events`.}
      classes: {type: array, minItems: 1, maxItems: 1000, uniqueItems: true, items: {type: [string, integer]}}
      columns: {type: string, pattern: "^(?!.*(.).*\\1)[txyp]{4}$", description: "Give an order of t, x, y and p, as in xytp."}
      mirror: {type: boolean}
      name: {type: string}
  scenes:
    type: object
    additionalProperties: false
    properties:
      digits_from: {enum: [nmnist, simulated]}
      digits: {type: array, minItems: 2, maxItems: 2, items: {type: integer, minimum: 1, maximum: 100}}
      validation: {type: integer, minimum: 1, maximum: 10000}
      test: {type: integer, minimum: 1, maximum: 10000}
      seed: {type: integer, minimum: 0}
      noise_hz: {type: number, minimum: 0, maximum: 100}
      drift_pixels_per_second: {type: number, minimum: 0, maximum: 1000}
  training:
    type: object
    additionalProperties: false
    properties:
      seed: {type: integer, minimum: 0}
      crop: {type: integer, minimum: 32, maximum: 2048}
      batch: {type: integer, minimum: 2}
      learning_rate: {type: number, exclusiveMinimum: 0}
      updates:
        type: object
        additionalProperties: false
        properties:
          start: {type: integer, minimum: 1}
          quantised: {type: integer, minimum: 1}
          pruned: {type: integer, minimum: 1}
          mixed: {type: integer, minimum: 1}
  frames:
    type: object
    additionalProperties: false
    properties:
      stalled: {type: integer, minimum: 1}
      compared: {type: integer, minimum: 2, description: A frame rate needs two frames or more.}
      final: {type: integer, minimum: 2, description: A frame rate needs two frames or more.}
