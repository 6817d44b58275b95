$schema: https://json-schema.org/draft/2020-12/schema
description: The time-of-flight ISP. docs/isp.md explains the settings.
type: object
additionalProperties: false
properties:
  device: {type: [string, object], description: "Name a part of config/devices.yaml, or describe one."}
  clock_mhz: {type: number, exclusiveMinimum: 0}
  seed: {type: integer, minimum: 0}
  profiles: {type: array, minItems: 1, uniqueItems: true, items: {$ref: "#/$defs/sensor"}}
  frames: {type: integer, minimum: 2, maximum: 16, description: A frame rate needs two frames or more.}
  strategies:
    type: array
    items:
      type: object
      additionalProperties: false
      properties:
        layout: {enum: [interleaved, planar]}
        chunk_pixels: {type: integer, minimum: 32, maximum: 2048, multipleOf: 32}
        frames: {type: integer, minimum: 1, maximum: 3}
  study: {$ref: "#/$defs/sensor"}
  recordings:
    type: object
    propertyNames: {pattern: "^[A-Za-z0-9_-]+$", description: "Use letters, digits, _ and - in a name."}
    additionalProperties:
      type: object
      additionalProperties: false
      required: [frames, sensor]
      properties:
        frames: {type: string, description: It names the .npy or .npz file of raw frames.}
        sensor: {type: string, description: It names the sensor's YAML file.}
  shrink: {type: integer, minimum: 1, description: It divides the width and height of the modelled sensors.}
  captures: {type: boolean, description: It says whether to fetch and process the real captures.}
$defs:
  sensor: {type: string, description: "Name a file of config/sensors, or give the path of your own .yaml."}
