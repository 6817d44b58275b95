title: Underwater CNN
source: >-
  Chen, Liang, Chen, Fu, Liu and Liu, "Underwater target recognition system based on FPGA and CNN", Transducer and
  Microsystem Technologies 40(4), 2021.
method: >-
  Each design is fed all 105 SUIM test photos (Islam et al., IROS 2020) as 1080p rasters. Scores are over their 1,215
  labelled tiles and three seeds, with 95% intervals from resampling photos; the sweep uses the first seed. Resources
  are for xc7z020 and include the tiler; the 100 MHz clock is nominal. The settings were chosen by five-fold
  cross-validation over the 440 training photos, where the float network has a mean recall of 0.68 and finds 0.48 of
  the plants. SUIM's test photos are easier than those, so expect the lower figure on other photos. Most missed dangers
  are tiles of mixed or other content, on which the network is not trained. The table `board` is the first seed's
  network, folded again for the ECP5-85F at speed grade 6 and simulated on 8 of the photos. nextpnr routes it inside the
  ULX3S's top level, and its frame rate is at the bitstream's clock with input arriving in every cycle, which the serial
  link cannot supply. No physical board was tried.
targets:
  - {metric: frames_per_second, at_least: 180}
  - {metric: accuracy_loss_points, at_most: 1}
  - {metric: mean_recall, at_least: 0.72}
  - {metric: routed_clock_mhz, at_least: 100}
  - {metric: routed_frames_per_second, at_least: 25}
tables: [platforms, recall, sweep, flags, board]
claims:
  - claim: Frames/s at 1920x1080
    value: 25
    metric: frames_per_second
    better: higher
    headline: Underwater CNN
    note: The abstract says 25 and the conclusion 10. Its 317 to 374 tiles/s, at 16 a frame, make 20 to 23.
  - {claim: "Tiles/s, at best", value: 374, metric: tiles_per_second, better: higher}
  - {claim: "Accuracy lost from PC to FPGA, points, at worst", value: 0.5, metric: accuracy_loss_points, better: lower, on_data: true}
  - &private
    claim: Accuracy on the FPGA, over three depths
    value: 0.869 to 0.920
    metric: accuracy
    verdict: not comparable
    on_data: true
    note: Its data is private, has other classes, and is split by tile, which leaks. Ours is split by photo.
  - {<<: *private, claim: Accuracy on the PC, value: 0.867 to 0.925, metric: float_accuracy, note: Likewise.}
  - {<<: *private, claim: Test loss, value: 0.44 to 0.60, metric: float_loss, note: Likewise.}
  - {<<: *private, claim: Best accuracy in training, value: 0.876 to 0.927, metric: null, note: Likewise.}
  - claim: Time for a test set on a Raspberry Pi 3B, and on a 200 W workstation
    value: 564 to 664 s, under 1 s
    verdict: not measurable here
    note: Neither machine is at hand. The table of platforms times this one.
  - {claim: Unclear tiles count as dangerous, metric: dangerous_recall, verdict: reproduced, on_data: true, note: Ours is the share of dangerous tiles flagged.}
  - {claim: DSPs on the Zynq-7020, value: 900, metric: dsp, verdict: not comparable, note: The part has 220. Ours is the number used.}
  - {claim: Power, value: 8.6 W, verdict: not measurable here, note: Power is not measured.}
figures:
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
