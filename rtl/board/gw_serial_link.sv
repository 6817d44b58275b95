// SPDX-License-Identifier: Apache-2.0
// A design's streams, registers and reset, worked over a serial line. docs/boards.md gives the protocol.
// Reset acts as it arrives. All else waits its turn in a queue of 2**QUEUE_BITS tokens, which the host must
// not overfill. Every signal to the design is a register.
module gw_serial_link
  import gw_serial_pkg::*;
#(
  parameter int IN_BYTES = 3,
  parameter int OUT_BYTES = 2,
  parameter int QUEUE_BITS = 8,
  parameter logic [27:0] IDENTITY = '0
) (
  input logic oscillator,
  input logic locked_i,
  input logic line_i,
  output logic line_o,
  input logic clk,
  output logic design_rst_n_o,

  output logic [IN_BYTES*8-1:0] m_data_o,
  output logic m_valid_o,
  input logic m_ready_i,
  input logic [OUT_BYTES*8-1:0] s_data_i,
  input logic s_last_i,
  input logic s_valid_i,
  output logic s_ready_o,

  // AXI-Lite, with one address for both directions, whole words, and bready and rready high.
  output logic [31:0] address_o,
  wdata_o,
  output logic awvalid_o,
  wvalid_o,
  arvalid_o,
  input logic awready_i,
  wready_i,
  arready_i,
  bvalid_i,
  rvalid_i,
  input logic [1:0] bresp_i,
  rresp_i,
  input logic [31:0] rdata_i
);
  if (QUEUE_BITS < 6 || QUEUE_BITS > 15) begin : g_bad_queue_bits
    $error("gw_serial_link: QUEUE_BITS must be from 6 to 15");
  end

  logic [8:0] heard, spoken, queued, token_q;
  logic [31:0] awake_q;
  logic [15:0] sum_q;
  logic line_rst_n, rst_n, heard_valid, spoken_valid, spoken_ready, queued_valid, unused_room;
  logic take_q, act_q, to_arguments_q, accessing_q, refused_q, replying, gathers, completes;
  logic [$clog2(IN_BYTES > 1 ? IN_BYTES : 2)-1:0] unused_count, unused_next;

  gw_serial_line u_line (
    .oscillator,
    .locked_i,
    .line_i,
    .line_o,
    .clk,
    .rst_n_o(line_rst_n),
    .m_token_o(heard),
    .m_valid_o(heard_valid),
    .m_ready_i(rst_n && awake_q[31]),
    .s_token_i(spoken),
    .s_valid_i(spoken_valid),
    .s_ready_o(spoken_ready)
  );

  // A reset lasts 32 cycles, and leaves through registers that the router may copy and place anywhere.
  always_ff @(posedge clk) begin
    awake_q <= {awake_q[30:0], 1'b1};
    if (!line_rst_n || rst_n && heard_valid && heard == {1'b1, Reset}) awake_q <= '0;
    {design_rst_n_o, rst_n} <= {rst_n, awake_q[31]};
  end

  gw_fifo #(
    .WIDTH(9),
    .DEPTH(2 ** QUEUE_BITS),
    .BLOCK(QUEUE_BITS > 8)
  ) u_queue (
    .clk,
    .rst_n,
    .s_data_i(heard),
    .s_valid_i(heard_valid && awake_q[31]),
    .s_ready_o(unused_room),
    .m_data_o(queued),
    .m_valid_o(queued_valid),
    .m_ready_i(take_q)
  );

  function automatic logic commands(input command_t command);
    return act_q && token_q == {1'b1, command};
  endfunction

  assign gathers = act_q && !token_q[8] && !to_arguments_q;
  gw_counter #(
    .COUNT(IN_BYTES)
  ) u_byte (
    .clk,
    .rst_n,
    .step_i(gathers),
    .value_o(unused_count),
    .next_o(unused_next),
    .last_o(completes)
  );

  gw_serial_replies #(
    .BYTES(OUT_BYTES)
  ) u_replies (
    .clk,
    .rst_n,
    .s_data_i,
    .s_last_i,
    .s_valid_i,
    .s_ready_o,
    .ask_i(commands(Identify) || commands(Ping) || rvalid_i),
    .command_i(refused_q ? Refused : token_q[7:0]),
    .word_i(accessing_q ? rdata_i : token_q[7:0] == Ping ? 32'(sum_q) : {IDENTITY, 4'(QUEUE_BITS)}),
    .busy_o(replying),
    .m_token_o(spoken),
    .m_valid_o(spoken_valid),
    .m_ready_i(spoken_ready)
  );

  always_ff @(posedge clk) begin
    take_q <= queued_valid && !(take_q || act_q || m_valid_o || accessing_q || replying);
    act_q <= take_q;
    if (take_q) token_q <= queued;

    if (act_q && !token_q[8]) begin
      sum_q <= checksum(sum_q, token_q[7:0]);
      if (to_arguments_q) {wdata_o, address_o} <= {token_q[7:0], wdata_o, address_o[31:8]};
    end
    if (gathers) m_data_o <= $bits(m_data_o)'({token_q[7:0], m_data_o} >> 8);
    m_valid_o <= m_valid_o ? !m_ready_i : gathers && completes;
    to_arguments_q <= to_arguments_q ? !commands(ToStream) : commands(ToArguments);

    awvalid_o <= awvalid_o ? !awready_i : commands(Write);
    wvalid_o <= wvalid_o ? !wready_i : commands(Write);
    arvalid_o <= arvalid_o ? !arready_i : commands(Read);
    accessing_q <= accessing_q ? !bvalid_i && !rvalid_i : commands(Write) || commands(Read);
    if (bvalid_i && bresp_i != '0 || rvalid_i && rresp_i != '0) refused_q <= 1'b1;

    if (!rst_n) begin
      {take_q, act_q, sum_q, m_valid_o, to_arguments_q} <= '0;
      {awvalid_o, wvalid_o, arvalid_o, accessing_q, refused_q} <= '0;
    end
  end
endmodule
