# Defaults of every experiment's `training` section; docs/guide/training.md explains them.
network:
  topology: convnet
epochs: 30
batch_size: 32
learning_rate: 0.003
weight_decay: 0.05
balance: weights
whiten: false
augment:
  flip_horizontal: false
  flip_vertical: false
  shift: 0
  brightness: 0
  contrast: 0
  colour: 0
# Used only by experiments that have a `prune` section.
prune:
  share: 0.75
  block: 16
  epochs: 20
  learning_rate: 0.002
  distillation: 0.5
fine_tune:
  epochs: 5
  learning_rate: 0.01
  distillation: 0.5
threads: 1
