# The paper's resolution: two frequencies of four phases, one frequency after the other.
format: 1
width: 1280
height: 960
phases: 4
frequencies:
  - {mhz: 80, contrast: 0.9}
  - {mhz: 100, contrast: 0.85}
order: by_frequency
lens: {fx: 1100, fy: 1100, cx: 642.3, cy: 476.8, k1: -0.12, k2: 0.03, p1: 0.0008, p2: -0.0005}
temperature_celsius: 43
buffering: {layout: interleaved}
