# Chen, Liang, Chen, Fu, Liu and Liu, "Underwater target recognition system based on FPGA and CNN",
# Transducer and Microsystem Technologies 40(4), 2021. Its data is private and split by tile.

# By row of metrics.csv. A range spans the paper's three depths.
metrics:
  frames_per_second: 25
  tiles_per_second: 317 to 374
  accuracy: 0.869 to 0.920
  accuracy_loss_points: up to 0.5
  float_accuracy: 0.867 to 0.925
  float_loss: 0.44 to 0.60

# Its table 3. The workstation took under 1 s for each depth.
platforms:
  - {group: shallow, platform: FPGA float16, loss: 0.60, accuracy: 0.889, seconds: 4.3, tiles_per_second: 317}
  - {group: shallow, platform: Raspberry Pi 3B, loss: 0.60, accuracy: 0.892, seconds: 563.5}
  - {group: shallow, platform: workstation, loss: 0.60, accuracy: 0.892}
  - {group: middle, platform: FPGA float16, loss: 0.46, accuracy: 0.920, seconds: 4.5, tiles_per_second: 349}
  - {group: middle, platform: Raspberry Pi 3B, loss: 0.46, accuracy: 0.925, seconds: 634.8}
  - {group: middle, platform: workstation, loss: 0.46, accuracy: 0.925}
  - {group: deep, platform: FPGA float16, loss: 0.44, accuracy: 0.869, seconds: 4.8, tiles_per_second: 374}
  - {group: deep, platform: Raspberry Pi 3B, loss: 0.44, accuracy: 0.867, seconds: 664.3}
  - {group: deep, platform: workstation, loss: 0.44, accuracy: 0.867}
