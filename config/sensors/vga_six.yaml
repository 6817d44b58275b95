# Six frequencies of three phases, every frequency at one phase before the next phase, behind a wider lens.
format: 1
width: 640
height: 480
phases: 3
frequencies:
  - {mhz: 100, contrast: 0.85}
  - {mhz: 80, contrast: 0.9}
  - {mhz: 60, contrast: 0.93}
  - {mhz: 120, contrast: 0.8}
  - {mhz: 50, contrast: 0.95}
  - {mhz: 15, contrast: 1.0}
order: by_phase
lens: {fx: 480, fy: 480, cx: 318.6, cy: 241.2, k1: -0.2, k2: 0.08, k3: -0.01}
temperature_celsius: 38
buffering: {layout: planar}
