# SPDX-License-Identifier: Apache-2.0
address_bits: 5
registers:
  - name: image
    meaning: The DRAM address of a network, on an 8-byte boundary. The first write after a reset starts the detector.
  - name: status
    access: read
    meaning: How loading went.
    flags: {loaded: The network is loaded., refused: The DRAM refused a read.}
  - {name: frames, access: read, meaning: Frames sent out.}
  - {name: outside, access: read, meaning: Events dropped for lying outside the sensor.}
  - {name: weights, words: 2, access: read, meaning: "Non-zero weights offered to the lanes, low word first."}
  - {name: additions, words: 2, access: read, meaning: "Additions that the lanes made, the others having been gated."}
