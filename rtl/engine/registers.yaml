# SPDX-License-Identifier: Apache-2.0
address_bits: 6
registers:
  - {name: control, access: write, meaning: Runs a frame., flags: {start: Write 1 to start.}}
  - name: status
    meaning: What the last run came to.
    flags:
      running: It is at work.
      done: It has ended, and `irq` is high. Write 1 to clear both.
      bad_instruction: It met a bad instruction.
      bus_error: DRAM refused an access.
  - {name: program, meaning: "The program's address, a multiple of 8."}
  - {name: input, meaning: "The input's address, a multiple of 8."}
  - {name: output, meaning: "The output's address, a multiple of 8."}
  - {name: identity, access: read, meaning: "The instruction set's version, `packing` and `lanes`."}
  - {name: instruction, access: read, meaning: The instruction at which fetching stopped.}
  # Counters, which a start clears. They come last.
  - {name: cycles, address: 0x20, access: read, meaning: Cycles of the last run.}
  - {name: conv_busy, access: read, meaning: Those in which CONV was busy.}
  - {name: weights_busy, access: read, meaning: Those in which WEIGHTS was busy.}
  - {name: load_busy, access: read, meaning: Those in which LOAD was busy.}
  - {name: store_busy, access: read, meaning: Those in which STORE was busy.}
  - {name: array_steps, access: read, meaning: Those in which the array multiplied.}
  - {name: beats_read, access: read, meaning: Beats of 8 bytes read from DRAM.}
  - {name: beats_written, access: read, meaning: Beats written to DRAM.}
