# The MobileNetV2 experiment; docs/papers/mobilenet.md explains each setting.
seed: 0
training:
  batch_size: 16
  learning_rate: 0.001
farm:
  kept_macs: 0.7
  aware_epochs: 1
  aware_learning_rate: 0.00002
hardware:
  device: xc7z020

quick:
  general: {data: digits, epochs: 3}
  network:
    pretrained: null
    stem: 8
    blocks: [[0, 8, 1], [64, 12, 2], [64, 12, 1], [64, 16, 2], [96, 16, 1], [96, 24, 2]]
    head: 64
  sizes: [32, 24]
  training: {learning_rate: 0.01, augment: {}}
  farm: {data: digits, epochs: 1}
  second: {name: test_resnet, pretrained: false, size: 32}
  simulated_photos: 5
  synthesise_unpacked: false
  hardware:
    engine: {lanes: 4}

paper:
  general: {data: imagenet-val, epochs: 0}
  network:
    pretrained: mobilenetv2_100.ra_in1k
  sizes: [224, 192]
  training:
    augment: {flip_horizontal: true, flip_vertical: true, brightness: 0.2}
  farm: {data: plantvillage-potato, epochs: 3}
  second: {name: resnet18.a1_in1k, pretrained: true, size: 128}
  simulated_photos: 5
  synthesise_unpacked: true
  hardware:
    engine: {lanes: 16}
