$schema: https://json-schema.org/draft/2020-12/schema
description: A user's experiment; docs/reference/configuration.md explains each setting.
type: object
additionalProperties: false
required: [data]
properties:
  format: {$ref: "config.schema.yaml#/properties/format"}
  data:
    type: string
    minLength: 1
    description: Name a folder of images per class, a CSV file of paths and labels, or an .npz file.
  image_size:
    description: Give the side of a square, or [height, width], from 1 to 4096 pixels.
    type: [integer, array]
    minimum: 1
    maximum: 4096
    minItems: 2
    maxItems: 2
    items: {type: integer, minimum: 1, maximum: 4096}
  channels: {enum: [1, 3]}
  layout: {enum: [NCHW, NHWC, NHW, NCL, NLC]}
  classes:
    description: List the classes in the order of the outputs, with quotes around names like "yes" and "01".
    type: array
    minItems: 2
    uniqueItems: true
    items: {type: [string, integer]}
  validation_share: {$ref: "#/$defs/share"}
  test_share: {$ref: "#/$defs/share"}
  bits: {$ref: "training.schema.yaml#/$defs/bits"}
  sweep: {$ref: "training.schema.yaml#/$defs/sweep"}
  seeds: {$ref: "training.schema.yaml#/$defs/seeds"}
  training: {$ref: training.schema.yaml}
  pretrained:
    type: object
    additionalProperties: false
    required: [model]
    properties:
      model: {type: string, description: "Name an ONNX file, or a module:function that returns a PyTorch module."}
      weights: {type: string}
      mean: {$ref: "#/$defs/per_channel"}
      std: {$ref: "#/$defs/per_channel"}
  hardware: {$ref: hardware.schema.yaml}
  devices:
    description: List further devices to build the first network for, such as [xc7z045, ecp5-85f].
    type: array
    uniqueItems: true
    items: {type: string}
  synthesise: {type: boolean}
$defs:
  share: {type: number, exclusiveMinimum: 0, exclusiveMaximum: 1, description: Give a fraction such as 0.2.}
  per_channel: {type: [number, array], minItems: 1, items: {type: number}}
