// SPDX-License-Identifier: Apache-2.0
// Flags a pixel as flying when both of its neighbours in a row, or both in a column, are usable and further
// from it than jump + share * distance. A stream in and out, at the pace of gw_isp_window.
module gw_isp_flying
  import gw_isp_pkg::*;
(
  input logic clk,
  input logic rst_n,
  input size_t size_i,
  input flying_t settings_i,

  input logic s_valid_i,
  output logic s_ready_o,
  input pixel_t s_pixel_i,

  output logic m_valid_o,
  input logic m_ready_i,
  output pixel_t m_pixel_o
);
  logic en, valid, valid_q;
  pixel_t centre, centre_q;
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

  neighbour_t [3:0] sides;
  logic unused_corners;
  assign sides = {around[0][1], around[2][1], around[1][0], around[1][2]};
  assign unused_corners = ^{around[0][0], around[0][2], around[1][1], around[2][0], around[2][2]};

  logic [18:0] jump_q;
  logic [3:0] apart;
  for (genvar s = 0; s < 4; s++) begin : g_side
    logic signed [18:0] difference;
    logic [18:0] gap_q;
    assign difference = 19'(sides[s].distance) - 19'(centre.distance);
    always_ff @(posedge clk) if (en) gap_q <= !sides[s].usable ? '0 : difference < 0 ? -difference : difference;
    assign apart[s] = gap_q > jump_q;
  end

  always_ff @(posedge clk) begin
    if (en) begin
      jump_q <= 19'(settings_i.jump) + 19'((34'(centre.distance) * 34'(settings_i.share)) >> 16);
      centre_q <= centre;
      m_pixel_o <= centre_q;
      m_pixel_o.flags.flying <= settings_i.remove && is_usable(centre_q.flags) && (&apart[3:2] || &apart[1:0]);
      m_valid_o <= valid_q;
      valid_q <= valid;
    end
    if (!rst_n) begin
      m_valid_o <= '0;
      valid_q <= '0;
    end
  end
endmodule
