// SPDX-License-Identifier: Apache-2.0
// Keeps count of a ring of 2 * BATCH frames of FRAME words each, and starts batches on them.
// A batch starts, while may_start_i allows, once BATCH frames wait. If fewer wait and no word has come for TIMEOUT
// cycles, they start as a partial batch. free_i gives back the oldest frame's place.
module gw_batcher #(
  parameter int FRAME = 6,
  parameter int BATCH = 3,
  parameter int TIMEOUT = 20,
  localparam int ADDRESS_BITS = $clog2(2 * BATCH * FRAME),
  localparam int COUNT_BITS = $clog2(2 * BATCH + 1)
) (
  input logic clk,
  input logic rst_n,
  input logic s_valid_i,
  output logic s_ready_o,
  output logic [ADDRESS_BITS-1:0] write_address_o,
  input logic may_start_i,
  output logic start_o,
  output logic [COUNT_BITS-1:0] frames_o,
  input logic free_i
);
  if (BATCH < 1 || TIMEOUT < 1) begin : g_bad_batch
    $error("gw_batcher: BATCH and TIMEOUT must be at least 1");
  end

  typedef logic [COUNT_BITS-1:0] count_t;

  count_t held_q, held, waiting_q;
  logic write, last_word, arrives, whole, overdue;

  assign write = s_valid_i && s_ready_o;
  assign arrives = write && last_word;
  assign held = held_q + count_t'(arrives) - count_t'(free_i);

  // verilator lint_off PINCONNECTEMPTY
  gw_counter #(
    .COUNT(FRAME)
  ) u_word (
    .clk,
    .rst_n,
    .step_i(write),
    .value_o(),
    .next_o(),
    .last_o(last_word)
  );
  gw_counter #(
    .COUNT(2 * BATCH * FRAME)
  ) u_address (
    .clk,
    .rst_n,
    .step_i(write),
    .value_o(write_address_o),
    .next_o(),
    .last_o()
  );
  gw_counter #(
    .COUNT(BATCH > 1 ? TIMEOUT : 1)
  ) u_silence (
    .clk,
    .rst_n(rst_n && !s_valid_i),
    .step_i(!overdue),
    .value_o(),
    .next_o(),
    .last_o(overdue)
  );
  // verilator lint_on PINCONNECTEMPTY

  assign whole = waiting_q >= count_t'(BATCH);
  assign frames_o = whole ? count_t'(BATCH) : waiting_q;
  assign start_o = may_start_i && (whole || (overdue && waiting_q != '0));

  always_ff @(posedge clk) begin
    held_q <= held;
    waiting_q <= waiting_q + count_t'(arrives) - (start_o ? frames_o : '0);
    s_ready_o <= held != count_t'(2 * BATCH);
    if (!rst_n) begin
      held_q <= '0;
      waiting_q <= '0;
      s_ready_o <= 1'b0;
    end
  end
endmodule
