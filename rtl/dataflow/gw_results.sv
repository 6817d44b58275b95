// SPDX-License-Identifier: Apache-2.0
// Ends a pipeline that cannot stall: queues its results, and admits a beat to it only while there is room for
// every result under way. BEATS admitted beats make one output word.
// The word gathers PARTS results for each of PIXELS pixels, so that it holds whole pixels in order.
// It leaves two cycles after its last result at the earliest; ready_o is a register.
module gw_results #(
  parameter int PIXELS = 2,
  parameter int PARTS = 2,
  parameter int WIDTH = 4,
  parameter int BEATS = 4,
  parameter int DEPTH = 8,
  parameter bit BLOCK = 0
) (
  input logic clk,
  input logic rst_n,
  input logic admit_i,
  output logic ready_o,
  input logic valid_i,
  input logic [PIXELS-1:0][WIDTH-1:0] data_i,
  output logic [PIXELS-1:0][PARTS*WIDTH-1:0] m_data_o,
  output logic m_valid_o,
  input logic m_ready_i
);
  localparam int COUNT_BITS = $clog2(DEPTH + 1);

  logic [PIXELS-1:0][PARTS*WIDTH-1:0] word;
  logic [COUNT_BITS-1:0] reserved_q;
  logic last_beat, last_part, room, reserve, leave;

  // verilator lint_off PINCONNECTEMPTY
  gw_counter #(
    .COUNT(BEATS)
  ) u_beat (
    .clk,
    .rst_n,
    .step_i(admit_i),
    .value_o(),
    .next_o(),
    .last_o(last_beat)
  );
  gw_counter #(
    .COUNT(PARTS)
  ) u_part (
    .clk,
    .rst_n,
    .step_i(valid_i),
    .value_o(),
    .next_o(),
    .last_o(last_part)
  );
  // verilator lint_on PINCONNECTEMPTY

  if (PARTS == 1) begin : g_whole
    assign word = data_i;
  end else begin : g_gather
    logic [PIXELS-1:0][(PARTS-1)*WIDTH-1:0] earlier_q;

    always_comb for (int p = 0; p < PIXELS; p++) word[p] = {data_i[p], earlier_q[p]};
    always_ff @(posedge clk) if (valid_i) for (int p = 0; p < PIXELS; p++) earlier_q[p] <= word[p][PARTS*WIDTH-1:WIDTH];
  end

  gw_fifo #(
    .WIDTH(PIXELS * PARTS * WIDTH),
    .DEPTH(DEPTH),
    .BLOCK(BLOCK)
  ) u_fifo (
    .clk,
    .rst_n,
    .s_data_i(word),
    .s_valid_i(valid_i && last_part),
    .s_ready_o(room),
    .m_data_o,
    .m_valid_o,
    .m_ready_i
  );

  assign reserve = admit_i && last_beat;
  assign leave = m_valid_o && m_ready_i;

  always_ff @(posedge clk) begin
    if (!rst_n) begin
      reserved_q <= '0;
      ready_o <= 1'b1;
    end else if (reserve != leave) begin
      reserved_q <= reserved_q + (leave ? '1 : COUNT_BITS'(1));
      ready_o <= leave || reserved_q != COUNT_BITS'(DEPTH - 1);
    end
  end

  always_ff @(posedge clk)
    if (rst_n && valid_i && last_part)
      assert (room)
      else $error("gw_results: a result was lost");
endmodule
