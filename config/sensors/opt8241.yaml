# The captures of Su et al. (CVPR 2018), which are calibrated already. Their files hold no intrinsics and no
# absolute amplitudes, so the lens and the limit for dark pixels are nominal.
format: 1
width: 320
height: 240
phases: 4
frequencies: [40, 70]
lens: {fx: 220, fy: 220, cx: 159.5, cy: 119.5}
processing: {dark_amplitude: 4}
