// SPDX-License-Identifier: Apache-2.0
// The statements that test_common_proofs.py names and proves of gw_crossing. On each cycle of clk, either side's
// clock may tick or not, which covers every order of their edges. Metastability is not modelled.
module gw_crossing_proof #(
  parameter int DEPTH = 4
) (
  input logic clk,
  input logic rst_n,
  input logic s_tick_i,
  input logic m_tick_i,
  input logic mark_i,
  input logic [1:0] s_data_i,
  input logic s_valid_i,
  input logic m_ready_i,
  output logic [2:0] promises_o,
  output logic idle_o,
  output logic [2:0] lemmas_o
);
  localparam int BITS = $clog2(DEPTH);
  typedef logic [BITS:0] position_t;

  function automatic position_t binary(input position_t gray);
    for (int i = 0; i <= BITS; i++) binary[i] = ^(gray >> i);
  endfunction

  logic s_clk, m_clk, s_ready_o, m_valid_o, marked, idle, in_order;
  logic [1:0] m_data_o, word, stored_word;
  logic [4:0] held, ahead;
  position_t positions[6], stored;  // from the oldest view of the head to the tail

  assign s_clk = s_tick_i || !rst_n;
  assign m_clk = m_tick_i || !rst_n;
  gw_crossing #(
    .WIDTH(2),
    .DEPTH(DEPTH)
  ) u_crossing (
    .s_rst_n(rst_n),
    .m_rst_n(rst_n),
    .idle_o(idle),
    .*
  );
  gw_queue_model u_model (
    .clk,
    .rst_n,
    .mark_i,
    .enters_i(s_clk && s_valid_i && s_ready_o),
    .entering_i(s_data_i),
    .offered_i(m_valid_o),
    .leaves_i(m_clk && m_valid_o && m_ready_i),
    .leaving_i(m_data_o),
    .held_o(held),
    .marked_o(marked),
    .ahead_o(ahead),
    .word_o(word),
    .promises_o
  );

  assign positions[0] = binary(u_crossing.head_seen_q[1]);
  assign positions[1] = binary(u_crossing.head_seen_q[0]);
  assign positions[2] = u_crossing.head_q;
  assign positions[3] = binary(u_crossing.tail_seen_q[1]);
  assign positions[4] = binary(u_crossing.tail_seen_q[0]);
  assign positions[5] = u_crossing.tail_q;
  assign stored = u_crossing.tail_q - u_crossing.head_q;
  always_comb begin
    in_order = position_t'(positions[5] - positions[0]) <= DEPTH;
    for (int i = 1; i < 5; i++) begin
      in_order &= position_t'(positions[i] - positions[0]) <= position_t'(positions[i+1] - positions[0]);
    end
  end
  if (DEPTH == 1) begin : g_register
    assign stored_word = u_crossing.oldest;
  end else begin : g_memory
    assign stored_word = u_crossing.g_memory.words[BITS'(u_crossing.head_q+ahead-m_valid_o)];
  end

  assign idle_o = idle == (held == 0);
  assign lemmas_o[0] = in_order && held == 5'(stored) + 5'(m_valid_o);
  assign lemmas_o[1] = binary(
      u_crossing.head_gray_q
  ) == u_crossing.head_q && binary(
      u_crossing.tail_gray_q
  ) == u_crossing.tail_q;
  assign lemmas_o[2] = !marked || (ahead == 0 && m_valid_o) || stored_word == word;
endmodule
