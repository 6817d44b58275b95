// SPDX-License-Identifier: Apache-2.0
// Joins a beat of every input into one: SETS times over, BLOCKS[i] elements of each input i in turn.
// s_data_i holds the inputs' beats one after another. It adds no cycle.
module gw_zip #(
  parameter int INPUTS = 2,
  parameter int BITS = 4,
  parameter int SETS = 2,
  parameter int TOTAL = 3,
  parameter logic [INPUTS-1:0][31:0] BLOCKS = {32'd2, 32'd1}
) (
  input logic [SETS*TOTAL*BITS-1:0] s_data_i,
  input logic [INPUTS-1:0] s_valid_i,
  output logic [INPUTS-1:0] s_ready_o,
  output logic [SETS-1:0][TOTAL*BITS-1:0] m_data_o,
  output logic m_valid_o,
  input logic m_ready_i
);
  function automatic int start_of(input int index);
    start_of = 0;
    for (int i = 0; i < index; i++) start_of += BLOCKS[i];
  endfunction

  if (start_of(INPUTS) != TOTAL) begin : g_bad_total
    $error("gw_zip: TOTAL must be the sum of BLOCKS");
  end

  assign m_valid_o = &s_valid_i;
  assign s_ready_o = {INPUTS{m_valid_o && m_ready_i}};

  for (genvar i = 0; i < INPUTS; i++) begin : g_input
    localparam int START = start_of(i) * BITS;
    localparam int SIZE = BLOCKS[i] * BITS;

    for (genvar s = 0; s < SETS; s++) begin : g_set
      assign m_data_o[s][START+:SIZE] = s_data_i[SETS*START+s*SIZE+:SIZE];
    end
  end
endmodule
