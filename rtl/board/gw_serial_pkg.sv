// SPDX-License-Identifier: Apache-2.0
// The commands of the serial link, which docs/guide/boards.md describes, and its checksum.
package gw_serial_pkg;
  typedef enum logic [7:0] {
    RESET = 8'd1,
    IDENTIFY,
    PING,
    TO_STREAM,
    TO_ARGUMENTS,
    WRITE,
    READ,
    FRAME_END,
    REFUSED
  } command_t;

  // CRC-16 with the polynomial 0x1021, highest bit first.
  function automatic logic [15:0] checksum(input logic [15:0] so_far, input logic [7:0] data);
    logic [15:0] sum = so_far ^ {data, 8'd0};
    for (int i = 0; i < 8; i++) sum = sum << 1 ^ (sum[15] ? 16'h1021 : '0);
    return sum;
  endfunction
endpackage
