// SPDX-License-Identifier: Apache-2.0
// The statements that test_common_proofs.py names and proves of gw_fifo.
module gw_fifo_proof #(
  parameter int DEPTH = 4,
  parameter int LATE_READY = 0
) (
  input logic clk,
  input logic rst_n,
  input logic mark_i,
  input logic [1:0] s_data_i,
  input logic s_valid_i,
  input logic m_ready_i,
  output logic [2:0] promises_o,
  output logic [1:0] timing_o,
  output logic [1:0] lemmas_o
);
  function automatic logic [4:0] wrapped(input logic [7:0] place);
    return place >= DEPTH ? place - 5'(DEPTH) : place;
  endfunction

  logic s_ready_o, m_valid_o, marked, entered_q, left_q, late_state;
  logic [1:0] m_data_o, word;
  logic [4:0] held, ahead, stored, occupied, address;

  gw_fifo #(
    .WIDTH(2),
    .DEPTH(DEPTH),
    .LATE_READY(LATE_READY != 0)
  ) u_fifo (
    .*
  );
  gw_queue_model u_model (
    .clk,
    .rst_n,
    .mark_i,
    .enters_i(s_valid_i && s_ready_o),
    .entering_i(s_data_i),
    .offered_i(m_valid_o),
    .leaves_i(m_valid_o && m_ready_i),
    .leaving_i(m_data_o),
    .held_o(held),
    .marked_o(marked),
    .ahead_o(ahead),
    .word_o(word),
    .promises_o
  );

  always_ff @(posedge clk) begin
    entered_q <= rst_n && s_valid_i && s_ready_o;
    left_q <= rst_n && m_valid_o && m_ready_i;
  end

  assign stored = held - 5'(m_valid_o);
  assign occupied = LATE_READY != 0 ? held + 5'(left_q) : stored;
  assign address = wrapped(5'(u_fifo.head) + ahead - 5'(m_valid_o));
  if (LATE_READY != 0) begin : g_late
    assign late_state = u_fifo.g_late.held_q == occupied && u_fifo.g_late.left_q == left_q
        && u_fifo.g_late.second_q == wrapped(
        u_fifo.head + 1
    );
  end else begin : g_prompt
    assign late_state = 1'b1;
  end

  assign timing_o[0] = m_valid_o == (held > 5'(entered_q));
  assign timing_o[1] = held <= DEPTH + 1 && occupied <= DEPTH && s_ready_o == (occupied < DEPTH);
  assign lemmas_o[0] = late_state && u_fifo.stored_q == (stored != 0) && u_fifo.head < DEPTH && u_fifo.tail == wrapped(
      u_fifo.head + stored
  );
  assign lemmas_o[1] = !marked || (ahead == 0 && m_valid_o) || u_fifo.u_ram.g_memory.words[address] == word;
endmodule
