// SPDX-License-Identifier: Apache-2.0
// Scatters consecutive words of the buffer to DRAM, up to four beats of each, a beat a cycle.
// data_i answers place_o and beat_o two cycles after a cycle with grant_i. done_o pulses once DRAM has it all.
module gw_engine_store
  import gw_engine_pkg::*;
(
  input logic clk,
  input logic rst_n,
  input logic start_i,
  // verilator lint_off UNUSEDSIGNAL
  input transfer_t transfer_i,
  // verilator lint_on UNUSEDSIGNAL
  output logic done_o,
  output logic error_o,
  input logic grant_i,
  output logic [12:0] place_o,
  output logic [1:0] beat_o,
  input logic [63:0] data_i,
  output write_request_t request_o,
  input write_reply_t reply_i
);
  logic run_valid, run_last, writer_ready, idle, reads, arrives, valid, ready, run_done, was_last, unused_room;
  logic [31:0] address;
  logic [15:0] beats, left_q;
  logic [63:0] data;
  logic [4:0] promised_q;  // beats on their way to the port

  assign idle = left_q == '0;
  assign reads = !idle && grant_i && !promised_q[4];
  assign done_o = run_done && was_last;

  gw_engine_gather u_gather (
    .clk,
    .rst_n,
    .start_i,
    .gather_i(transfer_i.dram),
    .m_valid_o(run_valid),
    .m_ready_i(writer_ready && idle),
    .m_address_o(address),
    .m_beats_o(beats),
    .m_last_o(run_last)
  );
  gw_delay #(
    .CYCLES(2),
    .RESET(1)
  ) u_arrives (
    .clk,
    .rst_n,
    .data_i(reads),
    .data_o(arrives)
  );
  gw_fifo #(
    .WIDTH(64),
    .DEPTH(16)
  ) u_beats (
    .clk,
    .rst_n,
    .s_valid_i(arrives),
    .s_ready_o(unused_room),
    .s_data_i(data_i),
    .m_valid_o(valid),
    .m_ready_i(ready),
    .m_data_o(data)
  );
  gw_axi_writer u_writer (
    .clk,
    .rst_n,
    .cmd_valid_i(run_valid && idle),
    .cmd_ready_o(writer_ready),
    .cmd_address_i(address),
    .cmd_words_i(beats),
    .cmd_tag_i(run_last),
    .valid_i(valid),
    .ready_o(ready),
    .data_i(data),
    .done_o(run_done),
    .done_tag_o(was_last),
    .error_o,
    .m_axi_awaddr(request_o.aw.addr),
    .m_axi_awlen(request_o.aw.len),
    .m_axi_awsize(request_o.aw.size),
    .m_axi_awburst(request_o.aw.burst),
    .m_axi_awvalid(request_o.aw.valid),
    .m_axi_awready(reply_i.awready),
    .m_axi_wdata(request_o.wdata),
    .m_axi_wstrb(request_o.wstrb),
    .m_axi_wlast(request_o.wlast),
    .m_axi_wvalid(request_o.wvalid),
    .m_axi_wready(reply_i.wready),
    .m_axi_bresp(reply_i.bresp),
    .m_axi_bvalid(reply_i.bvalid),
    .m_axi_bready(request_o.bready)
  );

  always_ff @(posedge clk) begin
    left_q <= idle && run_valid && writer_ready ? beats : left_q - 16'(reads);
    promised_q <= promised_q + 5'(reads) - 5'(valid && ready);
    if (start_i) begin
      place_o <= transfer_i.place;
      beat_o <= 2'd0;
    end else if (reads && beat_o == transfer_i.last_word_beat) begin
      place_o <= place_o + 1'b1;
      beat_o <= 2'd0;
    end else if (reads) beat_o <= beat_o + 1'b1;
    if (!rst_n) begin
      left_q <= '0;
      promised_q <= '0;
    end
  end
endmodule
