// SPDX-License-Identifier: Apache-2.0
// A direct-mapped, read-only cache that answers in order, a word a cycle, and works on past a miss: up to
// PENDING requests wait while their lines are fetched. A request starts at a line of LINE_WORDS words, and the
// same line is always asked for with the same length. One is taken every third cycle at most.
// clear_i, given while idle, forgets everything within LINES cycles. Without enable_i every request misses.
module gw_knn_cache
  import gw_knn_pkg::*;
#(
  parameter int LINE_WORDS = 16,
  parameter int LINES = 64,
  parameter int PENDING = 32
) (
  input logic clk,
  input logic rst_n,
  input logic clear_i,
  input logic enable_i,

  input logic s_valid_i,
  output logic s_ready_o,
  input burst_t s_burst_i,

  output logic m_valid_o,
  input logic m_ready_i,
  output word_t m_data_o,

  output logic m_fetch_valid_o,
  input logic m_fetch_ready_i,
  output burst_t m_fetch_o,
  input logic fill_valid_i,
  input word_t fill_i
);
  localparam int WORD_BITS = $clog2(LINE_WORDS), INDEX_BITS = $clog2(LINES), ADDRESS_BITS = WORD_BITS + INDEX_BITS;
  localparam int TAG_BITS = $bits(address_t) - ADDRESS_BITS;
  if (LINE_WORDS * LINES != 1 << ADDRESS_BITS || LINE_WORDS > WORDS_PER_LINE || LINES < 2) begin : g_bad_shape
    $error("gw_knn_cache: LINE_WORDS (up to 16) and LINES (2 or more) must be powers of two");
  end

  // Tags change when a request is looked up, and data when it is answered; both happen in the same order.
  enum logic [1:0] {
    CLEAR,
    ACCEPT,
    COMPARE,
    QUEUE
  } state_q;
  burst_t asked_q;
  logic [INDEX_BITS-1:0] cleared_q;
  logic [TAG_BITS:0] stored, wanted;
  logic missed_q, room, queues;

  assign s_ready_o = state_q == ACCEPT;
  assign wanted = {state_q != CLEAR, asked_q.address[ADDRESS_BITS+:TAG_BITS]};
  assign queues = state_q == QUEUE && room && !(missed_q && m_fetch_valid_o);

  gw_ram #(
    .WIDTH(TAG_BITS + 1),
    .DEPTH(LINES)
  ) u_tags (
    .clk,
    .write_i(state_q == CLEAR || state_q == QUEUE),
    .write_data_i(wanted),
    .write_address_i(state_q == CLEAR ? cleared_q : asked_q.address[WORD_BITS+:INDEX_BITS]),
    .read_i(s_ready_o),
    .read_address_i(s_burst_i.address[WORD_BITS+:INDEX_BITS]),
    .read_data_o(stored)
  );

  always_ff @(posedge clk) begin
    if (m_fetch_ready_i) m_fetch_valid_o <= 1'b0;
    unique case (state_q)
      CLEAR: begin
        cleared_q <= cleared_q + 1'b1;
        if (&cleared_q) state_q <= ACCEPT;
      end
      ACCEPT: begin
        asked_q <= s_burst_i;
        if (s_valid_i) state_q <= COMPARE;
      end
      COMPARE: begin
        missed_q <= !enable_i || stored != wanted;
        state_q <= QUEUE;
      end
      QUEUE:
      if (queues) begin
        if (missed_q) begin
          m_fetch_valid_o <= 1'b1;
          m_fetch_o <= asked_q;
        end
        state_q <= ACCEPT;
      end
    endcase
    if (!rst_n || clear_i) begin
      state_q <= CLEAR;
      cleared_q <= '0;
      m_fetch_valid_o <= '0;
    end
  end

  logic pending, missed, filled, steps, ends, staged_q, staged_fill_q, storing_q, moves, unused_room;
  logic [ADDRESS_BITS-1:0] start, address, address_q;
  logic [3:0] last_word, word_q;
  word_t fill, fill_q, held;

  assign moves = !m_valid_o || m_ready_i;
  // A fill is stored a cycle late, so a hit behind it waits that cycle.
  assign steps = pending && (missed ? filled : !storing_q) && (!staged_q || moves);
  assign ends = LINE_WORDS == 1 || word_q == last_word;
  assign address = start | ADDRESS_BITS'(word_q);

  gw_fifo #(
    .WIDTH(ADDRESS_BITS + 5),
    .DEPTH(PENDING),
    .LATE_READY(1)
  ) u_order (
    .clk,
    .rst_n,
    .s_valid_i(queues),
    .s_ready_o(room),
    .s_data_i({missed_q, asked_q.address[ADDRESS_BITS-1:0], 4'(asked_q.words - 1'b1)}),
    .m_valid_o(pending),
    .m_ready_i(steps && ends),
    .m_data_o({missed, start, last_word})
  );
  // Room for every pending line, so that no channel ever waits for this cache.
  gw_fifo #(
    .WIDTH(256),
    .DEPTH(PENDING * LINE_WORDS),
    .BLOCK(PENDING * LINE_WORDS > 64),
    .LATE_READY(1),
    .ASSURED(1)
  ) u_fills (
    .clk,
    .rst_n,
    .s_valid_i(fill_valid_i),
    .s_ready_o(unused_room),
    .s_data_i(fill_i),
    .m_valid_o(filled),
    .m_ready_i(steps && missed),
    .m_data_o(fill)
  );
  gw_ram #(
    .WIDTH(256),
    .DEPTH(LINE_WORDS * LINES),
    .BLOCK(1)
  ) u_lines (
    .clk,
    .write_i(storing_q),
    .write_address_i(address_q),
    .write_data_i(fill_q),
    .read_i(steps && !missed),
    .read_address_i(address),
    .read_data_o(held)
  );

  always_ff @(posedge clk) begin
    storing_q <= steps && missed;
    address_q <= address;
    if (moves) begin
      m_valid_o <= staged_q;
      staged_q <= 1'b0;
    end
    if (moves && staged_q) m_data_o <= staged_fill_q ? fill_q : held;
    if (steps) begin
      staged_q <= 1'b1;
      staged_fill_q <= missed;
      fill_q <= fill;
      word_q <= ends ? '0 : word_q + 1'b1;
    end
    if (!rst_n) begin
      m_valid_o <= '0;
      staged_q <= '0;
      word_q <= '0;
    end
  end
endmodule
