// SPDX-License-Identifier: Apache-2.0
// A 3x3 bilateral filter on distance. A usable neighbour weighs max(0, reach - |difference|), times 1 at the
// corners, 2 at the sides and 4 at the centre, so nothing is averaged across a step of `reach` or more.
// Distance and confidence of an unusable pixel become zero. A stream in and out, at the pace of gw_isp_window.
module gw_isp_smooth
  import gw_isp_pkg::*;
(
  input logic clk,
  input logic rst_n,
  input size_t size_i,
  input logic [9:0] reach_i,  // at least 1

  input logic s_valid_i,
  output logic s_ready_o,
  input pixel_t s_pixel_i,

  output logic m_valid_o,
  input logic m_ready_i,
  output pixel_t m_pixel_o
);
  localparam int SUM_CYCLES = 5, QUOTIENT_BITS = 10;
  localparam int SHIFT_AT = SUM_CYCLES + 1 + QUOTIENT_BITS;

  logic en, valid;
  pixel_t centre;
  neighbour_t [2:0][2:0] around;
  assign en = !m_valid_o || m_ready_i;

  gw_isp_window u_window (
    .clk,
    .rst_n,
    .en_i(en),
    .size_i,
    .s_valid_i,
    .s_ready_o,
    .s_pixel_i,
    .valid_o(valid),
    .pixel_o(centre),
    .around_o(around)
  );

  for (genvar r = 0; r < 3; r++) begin : g_row
    for (genvar c = 0; c < 3; c++) begin : g_column
      localparam int DOUBLINGS = int'(r == 1) + int'(c == 1);
      logic usable_q;
      logic signed [18:0] difference_q, closeness;
      logic signed [10:0] near_q;  // the difference, wherever its weight is not zero
      logic [9:0] closeness_q;
      logic [13:0] weight_q;
      logic signed [19:0] product_q;
      logic signed [21:0] pull;
      assign pull = 22'(product_q) <<< DOUBLINGS;
      assign closeness = 19'(reach_i) + (difference_q < 0 ? difference_q : -difference_q);
      always_ff @(posedge clk) begin
        if (en) begin
          usable_q <= around[r][c].usable;
          difference_q <= DOUBLINGS == 2 ? '0 : 19'(around[r][c].distance) - 19'(centre.distance);
          closeness_q <= usable_q && closeness > 0 ? 10'(closeness) : '0;
          near_q <= 11'(difference_q);
          weight_q <= 14'(closeness_q) << DOUBLINGS;
          product_q <= DOUBLINGS == 2 ? '0 : signed'(20'(closeness_q)) * 20'(near_q);
        end
      end
    end
    logic [13:0] row_weight_q;
    // No wider than its sum: Yosys 0.69 loses the sign extension of a register that it moves into a DSP.
    logic signed [21:0] row_pull_q;
    always_ff @(posedge clk) begin
      if (en) begin
        row_weight_q <= g_column[0].weight_q + g_column[1].weight_q + g_column[2].weight_q;
        row_pull_q <= g_column[0].pull + g_column[1].pull + g_column[2].pull;
      end
    end
  end

  logic [13:0] total_weight_q, divisor_q;
  logic signed [23:0] total_pull_q;
  logic [23:0] dividend_q;
  logic [QUOTIENT_BITS-1:0] shift;
  logic nearer;
  pixel_t pixel;
  gw_isp_divide #(
    .DIVISOR_BITS(14),
    .QUOTIENT_BITS(QUOTIENT_BITS)
  ) u_divide (
    .clk,
    .en_i(en),
    .dividend_i(dividend_q),
    .divisor_i(divisor_q),
    .quotient_o(shift)
  );
  gw_delay #(
    .WIDTH(1),
    .CYCLES(SHIFT_AT - SUM_CYCLES)
  ) u_sign (
    .clk,
    .rst_n(1'b1),
    .en_i(en),
    .data_i(total_pull_q < 0),
    .data_o(nearer)
  );
  gw_delay #(
    .WIDTH($bits(pixel_t)),
    .CYCLES(SHIFT_AT)
  ) u_pixel (
    .clk,
    .rst_n(1'b1),
    .en_i(en),
    .data_i(centre),
    .data_o(pixel)
  );
  gw_delay #(
    .CYCLES(SHIFT_AT + 1),
    .RESET(1)
  ) u_valid (
    .clk,
    .rst_n,
    .en_i(en),
    .data_i(valid),
    .data_o(m_valid_o)
  );

  always_ff @(posedge clk) begin
    if (en) begin
      total_weight_q <= g_row[0].row_weight_q + g_row[1].row_weight_q + g_row[2].row_weight_q;
      total_pull_q <= 24'(g_row[0].row_pull_q) + 24'(g_row[1].row_pull_q) + 24'(g_row[2].row_pull_q);
      dividend_q <= (total_pull_q < 0 ? -total_pull_q : total_pull_q) + 24'(total_weight_q[13:1]);
      divisor_q <= total_weight_q;

      m_pixel_o <= pixel;
      m_pixel_o.distance <= nearer ? pixel.distance - 18'(shift) : pixel.distance + 18'(shift);
      if (!is_usable(pixel.flags)) begin
        m_pixel_o.distance <= '0;
        m_pixel_o.confidence <= '0;
      end
    end
  end
endmodule
