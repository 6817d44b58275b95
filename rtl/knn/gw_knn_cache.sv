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

  input logic valid_i,
  output logic ready_o,
  input burst_t burst_i,

  output logic valid_o,
  input logic ready_i,
  output word_t data_o,

  output logic fetch_valid_o,
  input logic fetch_ready_i,
  output burst_t fetch_o,
  input logic fill_valid_i,
  input word_t fill_i
);
  localparam int WordBits = $clog2(LINE_WORDS), IndexBits = $clog2(LINES), PlaceBits = WordBits + IndexBits;
  localparam int TagBits = $bits(address_t) - PlaceBits;
  if (LINE_WORDS * LINES != 1 << PlaceBits || LINE_WORDS > LineWords || LINES < 2) begin : g_bad_shape
    $error("gw_knn_cache: LINE_WORDS (up to 16) and LINES (2 or more) must be powers of two");
  end

  // Tags change when a request is looked up, and data when it is answered; both happen in the same order.
  enum logic [1:0] {
    Clear,
    Accept,
    Compare,
    Queue
  } state_q;
  burst_t asked_q;
  logic [IndexBits-1:0] cleared_q;
  logic [TagBits:0] stored, wanted;
  logic missed_q, room, queues;

  assign ready_o = state_q == Accept;
  assign wanted = {state_q != Clear, asked_q.address[PlaceBits+:TagBits]};
  assign queues = state_q == Queue && room && !(missed_q && fetch_valid_o);

  gw_ram #(
    .WIDTH(TagBits + 1),
    .DEPTH(LINES)
  ) u_tags (
    .clk,
    .write_i(state_q == Clear || state_q == Queue),
    .write_data_i(wanted),
    .write_address_i(state_q == Clear ? cleared_q : asked_q.address[WordBits+:IndexBits]),
    .read_i(ready_o),
    .read_address_i(burst_i.address[WordBits+:IndexBits]),
    .read_data_o(stored)
  );

  always_ff @(posedge clk) begin
    if (fetch_ready_i) fetch_valid_o <= 1'b0;
    unique case (state_q)
      Clear: begin
        cleared_q <= cleared_q + 1'b1;
        if (&cleared_q) state_q <= Accept;
      end
      Accept: begin
        asked_q <= burst_i;
        if (valid_i) state_q <= Compare;
      end
      Compare: begin
        missed_q <= !enable_i || stored != wanted;
        state_q <= Queue;
      end
      Queue:
      if (queues) begin
        if (missed_q) {fetch_valid_o, fetch_o} <= {1'b1, asked_q};
        state_q <= Accept;
      end
    endcase
    if (!rst_n || clear_i) begin
      state_q <= Clear;
      {cleared_q, fetch_valid_o} <= '0;
    end
  end

  logic pending, missed, filled, steps, ends, staged_q, staged_fill_q, storing_q, moves, unused_room;
  logic [PlaceBits-1:0] start, place, place_q;
  logic [3:0] last_word, word_q;
  word_t fill, fill_q, held;

  assign moves = !valid_o || ready_i;
  // A fill is stored a cycle late, so a hit behind it waits that cycle.
  assign steps = pending && (missed ? filled : !storing_q) && (!staged_q || moves);
  assign ends = LINE_WORDS == 1 || word_q == last_word;
  assign place = start | PlaceBits'(word_q);

  gw_knn_fifo #(
    .WIDTH(PlaceBits + 5),
    .DEPTH(PENDING)
  ) u_order (
    .clk,
    .rst_n,
    .s_valid_i(queues),
    .s_ready_o(room),
    .s_data_i({missed_q, asked_q.address[PlaceBits-1:0], 4'(asked_q.words - 1'b1)}),
    .m_valid_o(pending),
    .m_ready_i(steps && ends),
    .m_data_o({missed, start, last_word})
  );
  // Room for every pending line, so that no channel ever waits for this cache.
  gw_knn_fifo #(
    .WIDTH(256),
    .DEPTH(PENDING * LINE_WORDS),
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
    .write_address_i(place_q),
    .write_data_i(fill_q),
    .read_i(steps && !missed),
    .read_address_i(place),
    .read_data_o(held)
  );

  always_ff @(posedge clk) begin
    {storing_q, place_q} <= {steps && missed, place};
    if (moves) {valid_o, staged_q} <= {staged_q, 1'b0};
    if (moves && staged_q) data_o <= staged_fill_q ? fill_q : held;
    if (steps) begin
      {staged_q, staged_fill_q} <= {1'b1, missed};
      fill_q <= fill;
      word_q <= ends ? '0 : word_q + 1'b1;
    end
    if (!rst_n) {valid_o, staged_q, word_q} <= '0;
  end
endmodule
