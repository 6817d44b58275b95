# MLPerf Tiny's four int8 reference models, built for the shortest latency. docs/papers/mlperf.md has the method.
seed: 0
hardware:
  device: xc7z020
  optimise: latency
  # The figures are at this clock, or at the lower one that the longest logic path allows.
  clock_mhz: 200
  # A system around the design needs 5% of the block RAM.
  max_resources: {bram36: 133}
  stalled_frames: 4

quick:
  hardware: {max_resources: {lut: 1500, dsp: 10}}
  models:
    stand_in: {samples: 16}

paper:
  # A file is in the data set mlperf-tiny. A model with no test data gets seeded inputs.
  models:
    resnet8:
      file: benchmark/training/image_classification/trained_models/pretrainedResnet_quant.tflite
      data: cifar
      samples: 500
    kws:
      file: benchmark/training/keyword_spotting/trained_models/kws_ref_model.tflite
      data: keywords
      samples: 1000
    vww:
      file: benchmark/training/visual_wake_words/trained_models/vww_96_int8.tflite
      samples: 100
    anomaly:
      file: benchmark/training/anomaly_detection/trained_models/ad01_int8.tflite
      samples: 500
