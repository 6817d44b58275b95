# SPDX-License-Identifier: Apache-2.0
address_bits: 8
registers:
  - name: control
    access: write
    meaning: Any value without `stop` lowers `irq`.
    flags: {start: Train., stop: End at the next epoch's test., forget: Drop the samples and the faults.}
  - name: status
    address: 0x00
    access: read
    meaning: Done without bit 2, 3 or 4 means the epoch limit.
    flags:
      busy: It trains.
      done: The level of `irq`.
      converged: Both limits are met.
      interrupted: It was stopped.
      refused: No samples, half a sample or too many.
      bus_error: The DRAM answered with an error.
  - {name: sample, meaning: "Takes a sample's next value: inputs, then targets. Gives the number of samples."}
  - {name: weight, meaning: Pushes a weight into the weights' chain. Gives the first of the chain.}
  - {name: velocity, meaning: The same for the velocities' chain.}
  - {name: rotate, access: write, meaning: Rotates both chains by one.}
  - {name: epoch, meaning: The epoch count.}
  - {name: epoch_limit, access: write, meaning: "At the count, `start` only measures the errors."}
  - name: squared_limit
    words: 2
    access: write
    meaning: The limit on the summed squared error, low word first, with twice the fraction bits.
  - {name: largest_limit, access: write, meaning: The limit on the largest error. Both limits start as all ones.}
  - name: base
    access: write
    meaning: The address of external weights, a 32-bit word each. The host loads and reads them there.
  - {name: squared, words: 2, access: read, meaning: "The summed squared error, low word first."}
  - {name: largest, address: 0x80, words: 32, access: read, meaning: Each output's largest error.}
