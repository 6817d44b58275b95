$schema: https://json-schema.org/draft/2020-12/schema
description: Nearest-neighbour search in LiDAR scans. docs/knn.md explains the settings.
type: object
additionalProperties: false
properties:
  device: {type: [string, object], description: "Name a part of config/devices.yaml, or describe one."}
  max_clock_mhz: {type: number, exclusiveMinimum: 0}
  seed: {type: integer, minimum: 0}
  search: {$ref: "#/$defs/search"}
  design:
    type: object
    additionalProperties: false
    properties:
      branches: {type: integer, minimum: 1, maximum: 8}
      channels: {$ref: "#/$defs/channels"}
  pairs:
    type: object
    additionalProperties:
      type: array
      minItems: 1
      maxItems: 2
      items: {type: [string, integer], minimum: 0, description: "Give a cloud's file, or a modelled scan's number."}
  scored: {type: string}
  scenes: {type: array, uniqueItems: true, items: {type: string}}
  points: {$ref: "#/$defs/size"}
  sizes: {type: array, minItems: 1, uniqueItems: true, items: {$ref: "#/$defs/size"}}
  neighbours: {type: array, minItems: 1, uniqueItems: true, items: {type: integer, minimum: 1, maximum: 16}}
  channels: {type: array, minItems: 1, uniqueItems: true, items: {$ref: "#/$defs/channels"}}
  reaches: {type: array, uniqueItems: true, items: {type: integer, minimum: 0, maximum: 255}}
  tolerances: {type: array, uniqueItems: true, items: {type: number, exclusiveMinimum: 0}}
  tuning:
    type: object
    additionalProperties: false
    properties:
      pairs: {type: array, minItems: 1, uniqueItems: true, items: {type: string}}
      changes: {type: array, items: {$ref: "#/$defs/search"}}
  comparable: {type: boolean}
$defs:
  size: {type: integer, minimum: 16, maximum: 524288}
  channels: {enum: [1, 2, 4, 8, 16, 32]}
  # gatewright.blocks.knn.settings checks their ranges.
  search:
    type: object
    additionalProperties: false
    properties:
      k: {type: integer}
      reach: {type: integer}
      leaf_points: {type: integer}
      group_size: {type: integer}
      span: {type: integer}
      chunk_lines: {type: integer}
      burst_words: {type: integer}
      cached: {type: boolean}
