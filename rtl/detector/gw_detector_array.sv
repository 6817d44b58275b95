// SPDX-License-Identifier: Apache-2.0
// All lanes, and the way out for the head's sums.
// A command that fires makes store_o pulse with spikes_o seven cycles later. In the head it starts a drain
// instead: the held sums leave, a quad's in each beat, while the accumulators work on the next sum, and
// drained_o pulses once they may be overwritten. m_last_o marks the last beat of a frame.
module gw_detector_array
  import gw_detector_config_pkg::*;
  import gw_detector_pkg::*;
(
  input logic clk,
  input logic rst_n,

  // verilator lint_off UNUSEDSIGNAL
  input shape_t shape_i,
  // verilator lint_on UNUSEDSIGNAL
  input command_t command_i,
  input logic [LANES-1:0] spikes_i,
  output logic store_o,
  output logic [LANES-1:0] spikes_o,
  output logic [COUNT_BITS-1:0] additions_o,
  output logic drained_o,

  output logic [4*BITS-1:0] m_data_o,
  output logic m_last_o,
  output logic m_valid_o,
  input logic m_ready_i
);
  logic [$clog2(COLUMNS+1)-1:0] row_additions[ROWS];
  logic [COUNT_BITS-1:0] additions;
  logic [4*BITS-1:0] beats[ROWS];
  logic [index_bits(QUADS)-1:0] beat;
  logic [index_bits(ROWS)-1:0] row, row_q;
  logic [9:0] output_q;
  logic fired, draining_q, room, read, last_beat, last_row, last_cell, valid_q, last_q;

  always_comb begin
    additions = '0;
    for (int i = 0; i < ROWS; i++) additions += COUNT_BITS'(row_additions[i]);
  end

  for (genvar i = 0; i < ROWS; i++) begin : g_row
    gw_detector_row u_row (
      .clk,
      .rst_n,
      .command_i,
      .spikes_i(spikes_i[i*COLUMNS+:COLUMNS]),
      .spikes_o(spikes_o[i*COLUMNS+:COLUMNS]),
      .additions_o(row_additions[i]),
      .read_i(read),
      .quad_i(beat),
      .beat_o(beats[i])
    );
  end

  gw_delay #(
    .CYCLES(7),
    .RESET(1)
  ) u_fired (
    .clk,
    .rst_n,
    .data_i(command_i.fire),
    .data_o(fired)
  );
  assign store_o = fired && !shape_i.head;
  assign read = draining_q && room;

  // verilator lint_off PINCONNECTEMPTY
  gw_counter #(
    .COUNT(QUADS)
  ) u_beat (
    .clk,
    .rst_n,
    .step_i(read),
    .value_o(beat),
    .next_o(),
    .last_o(last_beat)
  );
  gw_counter #(
    .COUNT(ROWS)
  ) u_row (
    .clk,
    .rst_n,
    .step_i(read && last_beat),
    .value_o(row),
    .next_o(),
    .last_o(last_row)
  );
  gw_counter #(
    .COUNT(CELL_ROWS)
  ) u_cell (
    .clk,
    .rst_n,
    .step_i(drained_o),
    .value_o(),
    .next_o(),
    .last_o(last_cell)
  );
  // verilator lint_on PINCONNECTEMPTY

  always_ff @(posedge clk) begin
    additions_o <= additions;
    drained_o <= read && last_beat && last_row;
    if (fired && shape_i.head) draining_q <= 1'b1;
    if (read && last_beat && last_row) draining_q <= 1'b0;
    if (drained_o && last_cell) output_q <= output_q == shape_i.last_output ? '0 : output_q + 1'b1;
    if (room) begin
      valid_q <= draining_q;
      row_q <= row;
      last_q <= last_beat && last_row && last_cell && output_q == shape_i.last_output;
    end
    if (!rst_n) begin
      draining_q <= '0;
      drained_o <= '0;
      valid_q <= '0;
      output_q <= '0;
    end
  end

  gw_fifo #(
    .WIDTH(4 * BITS + 1),
    .DEPTH(32)
  ) u_queue (
    .clk,
    .rst_n,
    .s_data_i({last_q, beats[row_q]}),
    .s_valid_i(valid_q),
    .s_ready_o(room),
    .m_data_o({m_last_o, m_data_o}),
    .m_valid_o,
    .m_ready_i
  );
endmodule
