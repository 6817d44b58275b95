// SPDX-License-Identifier: Apache-2.0
// A design's streams, registers and reset, worked over a serial line. docs/guide/boards.md gives the protocol.
// RESET acts as it arrives. All else waits its turn in a queue of 2**QUEUE_BITS tokens, which the host must
// not overfill. Every signal to the design is a register.
module gw_serial_link
  import gw_serial_pkg::*;
#(
  parameter int IN_BYTES = 3,
  parameter int OUT_BYTES = 2,
  parameter int QUEUE_BITS = 8,
  parameter logic [27:0] IDENTITY = '0
) (
  input logic oscillator_i,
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
  output logic [31:0] wdata_o,
  output logic awvalid_o,
  output logic wvalid_o,
  output logic arvalid_o,
  input logic awready_i,
  input logic wready_i,
  input logic arready_i,
  input logic bvalid_i,
  input logic rvalid_i,
  input logic [1:0] bresp_i,
  input logic [1:0] rresp_i,
  input logic [31:0] rdata_i
);
  if (QUEUE_BITS < 6 || QUEUE_BITS > 15) begin : g_bad_queue_bits
    $error("gw_serial_link: QUEUE_BITS must be from 6 to 15");
  end

  logic [8:0] received, reply, queued, token_q;
  logic [31:0] out_of_reset_q;
  logic [15:0] sum_q;
  logic line_rst_n, rst_n_q, received_valid, reply_valid, reply_ready, queued_valid, unused_room;
  logic pop_q, execute_q, to_arguments_q, accessing_q, refused_q, replying, stream_byte, last_byte;
  logic [$clog2(IN_BYTES > 1 ? IN_BYTES : 2)-1:0] unused_count, unused_next;

  gw_serial_line u_line (
    .oscillator_i,
    .locked_i,
    .line_i,
    .line_o,
    .clk,
    .rst_n_o(line_rst_n),
    .m_token_o(received),
    .m_valid_o(received_valid),
    .m_ready_i(rst_n_q && out_of_reset_q[31]),
    .s_token_i(reply),
    .s_valid_i(reply_valid),
    .s_ready_o(reply_ready)
  );

  // A reset lasts 32 cycles, and leaves through registers that the router may copy and place anywhere.
  always_ff @(posedge clk) begin
    out_of_reset_q <= {out_of_reset_q[30:0], 1'b1};
    if (!line_rst_n || rst_n_q && received_valid && received == {1'b1, RESET}) out_of_reset_q <= '0;
    rst_n_q <= out_of_reset_q[31];
    design_rst_n_o <= rst_n_q;
  end

  gw_fifo #(
    .WIDTH(9),
    .DEPTH(2 ** QUEUE_BITS),
    .BLOCK(QUEUE_BITS > 8)
  ) u_queue (
    .clk,
    .rst_n(rst_n_q),
    .s_data_i(received),
    .s_valid_i(received_valid && out_of_reset_q[31]),
    .s_ready_o(unused_room),
    .m_data_o(queued),
    .m_valid_o(queued_valid),
    .m_ready_i(pop_q)
  );

  function automatic logic executes(input command_t command);
    return execute_q && token_q == {1'b1, command};
  endfunction

  assign stream_byte = execute_q && !token_q[8] && !to_arguments_q;
  gw_counter #(
    .COUNT(IN_BYTES)
  ) u_byte (
    .clk,
    .rst_n(rst_n_q),
    .step_i(stream_byte),
    .value_o(unused_count),
    .next_o(unused_next),
    .last_o(last_byte)
  );

  gw_serial_replies #(
    .BYTES(OUT_BYTES)
  ) u_replies (
    .clk,
    .rst_n(rst_n_q),
    .s_data_i,
    .s_last_i,
    .s_valid_i,
    .s_ready_o,
    .ask_i(executes(IDENTIFY) || executes(PING) || rvalid_i),
    .command_i(refused_q ? REFUSED : token_q[7:0]),
    .word_i(accessing_q ? rdata_i : token_q[7:0] == PING ? 32'(sum_q) : {IDENTITY, 4'(QUEUE_BITS)}),
    .busy_o(replying),
    .m_token_o(reply),
    .m_valid_o(reply_valid),
    .m_ready_i(reply_ready)
  );

  always_ff @(posedge clk) begin
    pop_q <= queued_valid && !(pop_q || execute_q || m_valid_o || accessing_q || replying);
    execute_q <= pop_q;
    if (pop_q) token_q <= queued;

    if (execute_q && !token_q[8]) begin
      sum_q <= checksum(sum_q, token_q[7:0]);
      if (to_arguments_q) begin
        wdata_o <= {token_q[7:0], wdata_o[31:8]};
        address_o <= {wdata_o[7:0], address_o[31:8]};
      end
    end
    if (stream_byte) m_data_o <= $bits(m_data_o)'({token_q[7:0], m_data_o} >> 8);
    m_valid_o <= m_valid_o ? !m_ready_i : stream_byte && last_byte;
    to_arguments_q <= to_arguments_q ? !executes(TO_STREAM) : executes(TO_ARGUMENTS);

    awvalid_o <= awvalid_o ? !awready_i : executes(WRITE);
    wvalid_o <= wvalid_o ? !wready_i : executes(WRITE);
    arvalid_o <= arvalid_o ? !arready_i : executes(READ);
    accessing_q <= accessing_q ? !bvalid_i && !rvalid_i : executes(WRITE) || executes(READ);
    if (bvalid_i && bresp_i != '0 || rvalid_i && rresp_i != '0) refused_q <= 1'b1;

    if (!rst_n_q) begin
      pop_q <= 1'b0;
      execute_q <= 1'b0;
      sum_q <= '0;
      m_valid_o <= 1'b0;
      to_arguments_q <= 1'b0;
      awvalid_o <= 1'b0;
      wvalid_o <= 1'b0;
      arvalid_o <= 1'b0;
      accessing_q <= 1'b0;
      refused_q <= 1'b0;
    end
  end
endmodule
