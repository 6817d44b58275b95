# SPDX-License-Identifier: Apache-2.0
address_bits: 18
registers:
  - name: control
    meaning: Write it last.
    flags: {enable: Take frames., iq_input: Take them from the I/Q stream.}
  - name: status
    meaning: Write 1 to clear an error.
    flags: {busy: A frame is under way., framing_error: A raw `tlast` was out of place., memory_error: DRAM refused an access.}
  - {name: frames_done, access: read, meaning: Frames finished.}
  - {name: width, address: 0x80, access: write, meaning: In pixels.}
  - {name: height, access: write, meaning: In pixels.}
  - {name: frequencies, access: write, meaning: Lanes in use.}
  - {name: four_phases, access: write, meaning: "1 for four phases, 0 for three."}
  - {name: saturation, access: write, meaning: In codes.}
  - {name: warming, access: write, meaning: "Temperature less calibration temperature, signed, in 1/16 K."}
  - {name: dark, access: write, meaning: "In 1/6.587 codes, the CORDIC's unit."}
  - {name: intensity_gain, access: write, meaning: "From summed amplitudes to intensity, in 2^-16."}
  - {name: range, access: write, meaning: "In 1/4 mm, as are all lengths here."}
  - {name: nearest, access: write, meaning: The least valid distance.}
  - {name: farthest, access: write, meaning: The greatest valid distance.}
  - {name: ambiguity, access: write, meaning: "The largest valid residual, in 2^-20."}
  - {name: multipath_floor, access: write, meaning: In (2^-14 turn)^2.}
  - {name: multipath_shot, access: write, meaning: The multipath limit's factor of the level.}
  - {name: multipath_read, access: write, meaning: Its constant term.}
  - {name: confidence_gain, access: write, meaning: "From intensity to confidence, in 2^-12."}
  - {name: remove_flying, access: write, meaning: 0 or 1.}
  - {name: flying_jump, access: write, meaning: A length.}
  - {name: flying_share, access: write, meaning: In 2^-16.}
  - {name: smoothing, access: write, meaning: A length; 1 turns the filter off.}
  - {name: cell_shift, access: write, meaning: log2 of the pixels between the ray table's nodes.}
  - {name: ray_stride, access: write, meaning: Nodes in a row of one bank.}
  - {name: pixels, address: 0x100, access: write, meaning: Of a frame.}
  - {name: planes, access: write, meaning: Phase frames of a depth frame.}
  - {name: chunk_groups, access: write, meaning: Groups of 32 samples in a chunk.}
  - {name: buffers, access: write, meaning: 1 to 3.}
  - {name: base, access: write, meaning: The first buffer's address.}
  - {name: buffer_stride, access: write, meaning: "In bytes, as are the next two."}
  - {name: plane_stride, access: write, meaning: Between phase frames.}
  - {name: chunk_stride, access: write, meaning: Between chunks.}
  - {name: pattern_base, access: write, meaning: The pattern's address.}
  - {name: use_pattern, access: write, meaning: 0 or 1.}
  - {name: region_stride, access: write, meaning: From the words' low halves to their high halves.}
  - {name: slots, address: 0x180, words: 24, access: write, meaning: "4 × lane + phase step, for each phase frame as it arrives."}
  - {name: lane_offset, address: 0x200, access: write, meaning: "Lane 0's phase offset, in 2^-16 turns."}
  - {name: lane_drift, access: write, meaning: In 2^-22 turns a kelvin.}
  - {name: lane_held_wraps, access: write, meaning: Wraps of the estimate so far in the joint range. Lane 0 ignores this and the next five.}
  - {name: lane_new_wraps, access: write, meaning: Wraps of the lane's frequency.}
  - {name: lane_held_factor, access: write, meaning: The merged phase's factor of the estimate.}
  - {name: lane_new_factor, access: write, meaning: Its factor of the lane's phase.}
  - {name: lane_residual_factor, access: write, meaning: "Its factor of the residual, in 2^-17."}
  - {name: lane_noise_scale, access: write, meaning: 2^15 over the merge's noise gain.}
  - {name: later_lanes, words: 40, access: write, meaning: The same eight words for lanes 1 to 5.}
  - {name: cyclic, address: 0x2000, words: 1536, access: write, meaning: "256 segments a lane: the cyclic error's start (low half) and rise."}
  - {name: rays, address: 0x20000, words: 24576, access: write, meaning: "Unit rays in 2^-16, by axis, odd row, odd column and 2,048 nodes."}
