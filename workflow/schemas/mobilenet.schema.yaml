$schema: https://json-schema.org/draft/2020-12/schema
description: The MobileNetV2 experiment.
type: object
additionalProperties: false
properties:
  seed: {type: integer, minimum: 0}
  general:
    type: object
    additionalProperties: false
    properties:
      data: {enum: [imagenet-val, digits]}
      epochs: {type: integer, minimum: 0}
  network:
    type: object
    additionalProperties: false
    properties:
      pretrained:
        description: one of timm's MobileNetV2s, or null to train the layout given here
        type: [string, "null"]
        pattern: "^mobilenetv2_[\\w.]+$"
      stem: {$ref: "#/$defs/count"}
      blocks:
        type: array
        minItems: 1
        items:
          type: array
          prefixItems: [{type: integer, minimum: 0}, {$ref: "#/$defs/count"}, {enum: [1, 2]}]
          minItems: 3
          maxItems: 3
      head: {$ref: "#/$defs/count"}
    if: {properties: {pretrained: {type: "null"}}}
    then: {required: [stem, blocks, head]}
  sizes: {type: array, minItems: 1, uniqueItems: true, items: {$ref: "#/$defs/size"}}
  training: {$ref: training.schema.yaml}
  farm:
    type: object
    additionalProperties: false
    properties:
      data: {enum: [plantvillage-potato, digits]}
      epochs: {$ref: "#/$defs/count"}
      kept_macs: {type: number, exclusiveMinimum: 0, maximum: 1}
      aware_epochs: {type: integer, minimum: 0}
      aware_learning_rate: {type: number, exclusiveMinimum: 0}
  second:
    type: object
    additionalProperties: false
    properties:
      name: {type: string, pattern: "^[\\w.]+$"}
      pretrained: {type: boolean}
      size: {$ref: "#/$defs/size"}
  simulated_photos: {$ref: "#/$defs/count"}
  synthesise_unpacked: {type: boolean}
  hardware: {$ref: hardware.schema.yaml}
$defs:
  count: {type: integer, minimum: 1}
  size: {type: integer, minimum: 16, maximum: 512}
