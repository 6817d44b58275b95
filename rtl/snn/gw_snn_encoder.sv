// SPDX-License-Identifier: Apache-2.0
// The sending half of a core's packet codec: a queue of events and replies, and the targets of each row.
// The queue holds an event from every neuron, so the engine never waits for the network. That is what
// lets a core always drain its input, and keeps the chip free of deadlock.
module gw_snn_encoder
  import gw_snn_pkg::*;
#(
  parameter int CORES = 4,
  parameter int NEURONS = 64,
  localparam int INDEX_BITS = $clog2(NEURONS),
  localparam int PACKET_BITS = gw_noc_pkg::packet_bits(CORES, PAYLOAD_BITS)
) (
  input logic clk,
  input logic rst_n,
  input logic enable_i,
  input write_t write_i,
  input logic [ID_BITS-1:0] first_id_i,
  input logic fired_i,
  input logic [INDEX_BITS-1:0] index_i,
  input sum_t value_i,
  input logic reply_i,
  input logic [31:0] reply_word_i,
  output logic [PACKET_BITS-1:0] m_packet_o,
  output logic m_valid_o,
  input logic m_ready_i,
  output logic busy_o
);
  typedef struct packed {
    logic reply;
    logic [INDEX_BITS-1:0] index;
    logic [31:0] word;
  } entry_t;

  entry_t pushed, head;
  logic push, pushed_q, room, head_valid, advance, reply_q;
  logic [CORES:0] targets;
  logic [PAYLOAD_BITS-1:0] payload_q;

  assign push = fired_i || reply_i;
  assign pushed = '{reply: reply_i, index: index_i, word: reply_i ? reply_word_i : 32'(value_i)};
  assign advance = enable_i && (!m_valid_o || m_ready_i);
  assign busy_o = pushed_q || head_valid || m_valid_o;

  gw_fifo #(
    .WIDTH($bits(entry_t)),
    .DEPTH(NEURONS),
    .BLOCK(NEURONS > 64)
  ) u_queue (
    .clk,
    .rst_n,
    .s_data_i(pushed),
    .s_valid_i(push),
    .s_ready_o(room),
    .m_data_o(head),
    .m_valid_o(head_valid),
    .m_ready_i(advance)
  );

  gw_snn_table #(
    .TARGET(TO_ROUTES),
    .WIDTH(CORES + 1),
    .DEPTH(NEURONS / LANES)
  ) u_routes (
    .clk,
    .write_i,
    .read_i(advance && head_valid),
    .address_i(head.index[INDEX_BITS-1:LANE_BITS]),
    .data_o(targets)
  );

  assign m_packet_o = reply_q ? {1'b1, CORES'(0), gw_noc_pkg::KIND_REPLY, payload_q}
                            : {targets, gw_noc_pkg::KIND_SPIKE, payload_q};

  always_ff @(posedge clk) begin
    if (enable_i) pushed_q <= push;
    if (advance) begin
      m_valid_o <= head_valid;
      reply_q <= head.reply;
      payload_q <= head.reply ? PAYLOAD_BITS'({DO_READ, head.word})
                              : {first_id_i + ID_BITS'(head.index), head.word[SUM_BITS-1:0]};
    end
    if (!rst_n) begin
      pushed_q <= '0;
      m_valid_o <= '0;
    end else
      assert (room || !push)
      else $error("gw_snn_encoder: more than NEURONS reads between two marks");
  end
endmodule
