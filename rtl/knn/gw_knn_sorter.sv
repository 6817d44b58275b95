// SPDX-License-Identifier: Apache-2.0
// Gives each point of a node its trace code: the octant that bit level_i of its coordinates names. A word
// leaves once for each code in it, with take_o marking that code's points, so points in scan order mostly pass
// four a cycle. At the root it also numbers the points. After hold_i rises, one more word may leave.
module gw_knn_sorter
  import gw_knn_pkg::*;
(
  input logic clk,
  input logic rst_n,

  input logic start_i,
  input count_t count_i,
  input logic [3:0] level_i,  // stays until idle_o
  input logic hold_i,
  output logic idle_o,

  input logic s_valid_i,
  output logic s_ready_o,
  input word_t s_data_i,

  output logic [3:0] take_o,
  output logic [2:0] code_o,
  output slot_t [3:0] slots_o
);
  count_t left_q;  // points, less one
  logic [16:0] word_q;
  logic taking_q, advances;
  slot_t [3:0] fetched_q, numbered, coded_q;
  logic [3:0][2:0] codes, codes_q;
  logic [3:0] present_q, coded_present_q, leaders, leaders_q, later_leaders;
  logic [1:0] leader;

  assign later_leaders = leaders_q & {leaders_q[2:0] != '0, leaders_q[1:0] != '0, leaders_q[0], 1'b0};
  assign advances = !hold_i && later_leaders == '0;
  assign s_ready_o = taking_q && advances;
  assign leader = 2'(lowest_of(8'(leaders_q)));
  assign idle_o = !taking_q && {present_q, leaders_q, take_o} == '0;

  always_comb
    for (int i = 0; i < 4; i++) begin
      numbered[i] = fetched_q[i];
      if (level_i == ROOT_LEVEL)
        {numbered[i].spare, numbered[i].axis[2].extra, numbered[i].axis[1].extra, numbered[i].axis[0].extra} = {
          word_q, 2'(i)
        };
      for (int a = 0; a < 3; a++) codes[i][a] = fetched_q[i].axis[a].value[level_i];
      leaders[i] = present_q[i];
      for (int j = 0; j < i; j++) if (codes[j] == codes[i]) leaders[i] = 1'b0;
    end

  always_ff @(posedge clk) begin
    for (int i = 0; i < 4; i++)
    take_o[i] <= !hold_i && leaders_q != '0 && coded_present_q[i] && codes_q[i] == codes_q[leader];
    code_o <= codes_q[leader];
    slots_o <= coded_q;
    if (!hold_i) leaders_q <= later_leaders;
    if (advances) begin
      coded_present_q <= present_q;
      codes_q <= codes;
      leaders_q <= leaders;
      coded_q <= numbered;
      fetched_q <= s_data_i;
      present_q <= '0;
    end
    if (s_valid_i && s_ready_o) begin
      present_q <= left_q[19:2] != '0 ? 4'b1111 : 4'b1111 >> ~left_q[1:0];
      taking_q <= left_q[19:2] != '0;
      left_q <= left_q - 20'd4;
      word_q <= word_q + 1'b1;
    end
    if (start_i) begin
      taking_q <= 1'b1;
      left_q <= count_i - 1'b1;
      word_q <= 17'h1FFFF;
    end
    if (!rst_n) begin
      taking_q <= '0;
      present_q <= '0;
      leaders_q <= '0;
      take_o <= '0;
    end
  end
endmodule
