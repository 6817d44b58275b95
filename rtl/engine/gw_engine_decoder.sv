// SPDX-License-Identifier: Apache-2.0
// Fetches 64-byte instructions, checks them and queues each for its unit, so that transfers run ahead of the
// array. An instruction is bad if its checksum or opcode is, or if it waits for one that does not precede it;
// so no program can deadlock. Fetching ends at END, a bad instruction or halt_i, and done_o pulses once the
// queues are empty. index_o is the instruction being fetched.
module gw_engine_decoder
  import gw_engine_pkg::*;
(
  input logic clk,
  input logic rst_n,
  input logic start_i,
  input logic halt_i,
  input logic [2:0][28:0] bases_i,
  output logic done_o,
  output logic bad_o,
  output logic error_o,
  output logic [17:0] index_o,

  output logic [UNITS-1:0] start_o,
  output logic [UNITS-1:0] busy_o,
  input logic [UNITS-1:0] done_i,
  output conv_t conv_o,
  output transfer_t [3:1] transfers_o,

  output read_request_t request_o,
  input read_reply_t reply_i
);
  localparam int BODY = 4 + $bits(after_t);

  typedef enum logic [2:0] {
    IDLE,
    REQUEST,
    RECEIVE,
    DECODE,
    QUEUE,
    FINISH
  } state_t;
  state_t state_q;

  gather_t gather;
  transfer_t given, placed;
  logic [511:0] instruction_q;
  logic [63:0] data;
  logic [31:0] check_q;
  logic [3:0] opcode;
  logic [UNITS-1:0][15:0] after, issued_q, finished_q;
  logic [UNITS-1:0] chosen, ready, pushed;
  logic valid, last, legal;

  assign gather = '{last_beat: 15'd7, address: bases_i[0] + 29'({index_o, 3'b000}), default: '0};
  gw_engine_read u_read (
    .clk,
    .rst_n,
    .start_i(state_q == REQUEST),
    .gather_i(gather),
    .m_valid_o(valid),
    .m_ready_i(1'b1),
    .m_data_o(data),
    .m_last_o(last),
    .error_o,
    .request_o,
    .reply_i
  );

  assign {given, after, opcode} = instruction_q[BODY+$bits(transfer_t)-1:0];
  assign chosen = {opcode == OP_STORE, opcode == OP_LOAD, opcode == OP_WEIGHTS, opcode == OP_CONV};
  assign pushed = state_q == QUEUE ? chosen & ready : '0;
  assign bad_o = state_q == DECODE && !halt_i && !legal;
  assign done_o = state_q == FINISH && finished_q == issued_q;

  always_comb begin
    placed = given;
    placed.dram.address += given.region[1] ? bases_i[2] : bases_i[2'(given.region[0])];
    legal = check_q == CHECK && (|chosen || opcode == OP_END);
    for (int unit = 0; unit < UNITS; unit++) legal &= after[unit] <= issued_q[unit] && issued_q[unit] != '1;
  end

  always_ff @(posedge clk) begin
    if (valid) instruction_q <= {data, instruction_q[511:64]};
    check_q <= state_q == REQUEST ? '0 : valid ? check_q ^ data[63:32] ^ data[31:0] : check_q;
    for (int unit = 0; unit < UNITS; unit++) begin
      issued_q[unit] <= start_i ? '0 : issued_q[unit] + 16'(pushed[unit]);
      finished_q[unit] <= start_i ? '0 : finished_q[unit] + 16'(done_i[unit]);
    end
    index_o <= start_i || !rst_n ? '0 : index_o + 18'(|pushed);
    unique case (state_q)
      IDLE: if (start_i) state_q <= REQUEST;
      REQUEST: state_q <= RECEIVE;
      RECEIVE: if (valid && last) state_q <= DECODE;
      DECODE: state_q <= halt_i || !legal || opcode == OP_END ? FINISH : QUEUE;
      QUEUE: if (|pushed) state_q <= REQUEST;
      default: if (done_o) state_q <= IDLE;
    endcase
    if (!rst_n) state_q <= IDLE;
  end

  gw_engine_queue #(
    .WIDTH($bits(conv_t))
  ) u_conv (
    .clk,
    .rst_n,
    .s_valid_i(pushed[CONV]),
    .s_ready_o(ready[CONV]),
    .s_after_i(after),
    .s_body_i(instruction_q[BODY+:$bits(conv_t)]),
    .finished_i(finished_q),
    .start_o(start_o[CONV]),
    .busy_o(busy_o[CONV]),
    .body_o(conv_o),
    .done_i(done_i[CONV])
  );
  for (genvar unit = 1; unit < UNITS; unit++) begin : g_transfer
    gw_engine_queue #(
      .WIDTH($bits(transfer_t))
    ) u_queue (
      .clk,
      .rst_n,
      .s_valid_i(pushed[unit]),
      .s_ready_o(ready[unit]),
      .s_after_i(after),
      .s_body_i(placed),
      .finished_i(finished_q),
      .start_o(start_o[unit]),
      .busy_o(busy_o[unit]),
      .body_o(transfers_o[unit]),
      .done_i(done_i[unit])
    );
  end
endmodule
