// SPDX-License-Identifier: Apache-2.0
// Adds to each label whether its tile is dangerous: out = {dangerous, label}, LABEL_BITS wide each.
// Label n is safe if bit n of SAFE_LABELS is set, so a label that nobody thought of is dangerous.
// One label per cycle, one cycle of latency.
module gw_hazard_flag #(
  parameter int LABEL_BITS = 2,
  parameter int SAFE_LABELS = 1
) (
  input logic clk,
  input logic rst_n,
  input logic [LABEL_BITS-1:0] s_axis_tdata,
  input logic s_axis_tvalid,
  output logic s_axis_tready,
  output logic [2*LABEL_BITS-1:0] m_axis_tdata,
  output logic m_axis_tvalid,
  input logic m_axis_tready
);
  if (LABEL_BITS < 1 || LABEL_BITS > 5) begin : g_bad_label_bits
    $error("gw_hazard_flag: LABEL_BITS must be from 1 to 5");
  end

  logic dangerous;

  assign dangerous = !SAFE_LABELS[5'(s_axis_tdata)];
  assign s_axis_tready = !m_axis_tvalid || m_axis_tready;

  always_ff @(posedge clk) begin
    if (!rst_n) m_axis_tvalid <= 1'b0;
    else if (s_axis_tready) m_axis_tvalid <= s_axis_tvalid;
    if (s_axis_tready) m_axis_tdata <= {LABEL_BITS'(dangerous), s_axis_tdata};
  end
endmodule
