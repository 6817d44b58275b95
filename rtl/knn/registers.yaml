# SPDX-License-Identifier: Apache-2.0
address_bits: 8
registers:
  - name: command
    access: write
    meaning: Starts work; 0 only clears `irq`. A tree can be searched many times.
    flags: {build: Build the tree., search: Answer the queries., exact: Search in two sweeps.}
  - name: status
    access: read
    meaning: Of the last command.
    flags:
      busy: It is running.
      refused: A setting is missing or out of range, or there is no tree.
      heap_full: The tree did not fit.
      memory_error: Memory refused an access.
  - {name: build_cycles, access: read, meaning: Cycles of building.}
  - {name: search_cycles, access: read, meaning: Cycles of searching.}
  - {name: points, access: write, meaning: "1 to 524,288."}
  - {name: queries, access: write, meaning: "1 to 524,288."}
  - {name: points_at, access: write, meaning: "The points' address. It and the next five are multiples of 512."}
  - {name: queries_at, access: write, meaning: The queries' address.}
  - {name: results_at, access: write, meaning: The results' address.}
  - {name: nodes_at, access: write, meaning: The nodes' address.}
  - {name: heap_at, access: write, meaning: The heap's address.}
  - {name: heap_end, access: write, meaning: The address past the heap.}
  - {name: k, access: write, meaning: 1 to 16.}
  - {name: leaf_points, access: write, meaning: 16 to 64 (64).}
  - {name: reach, access: write, meaning: 0 to 255 (7 + 2√k; 2 in exact mode).}
  - {name: group_size, access: write, meaning: 1 to 16 (16).}
  - {name: span, access: write, meaning: "0 to 32,767 steps (8,192)."}
  - {name: chunk_lines, access: write, meaning: 1 to 255 lines of 64 queries that go to one branch (2).}
  - {name: burst_words, access: write, meaning: "1, 2, 4, 8 or 16 words in which a queue leaves (16)."}
  - {name: cached, access: write, meaning: 0 or 1 (1).}
  - {name: branches, access: write, meaning: How many to use (all).}
  - {name: channels, access: write, meaning: "How many to use, a power of two (all)."}
