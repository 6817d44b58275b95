// SPDX-License-Identifier: Apache-2.0
// index_o = the places of the K largest of LANES * STEPS unsigned scores, largest first; ties go to the earlier.
// It never stalls: a result is valid clog2(LANES) + 1 cycles after its last beat.
module gw_top_k
  import gw_dataflow_pkg::*;
#(
  parameter int K = 2,
  parameter int LANES = 1,
  parameter int STEPS = 5,
  parameter int BITS = 8,
  localparam int INDEX_BITS = bits_for(64'(LANES * STEPS) - 1)
) (
  input logic clk,
  input logic rst_n,
  input logic valid_i,
  input logic [LANES-1:0][BITS-1:0] x_i,
  output logic valid_o,
  output logic [K-1:0][INDEX_BITS-1:0] index_o
);
  if (K > 1 && LANES > 1) begin : g_bad_lanes
    $error("gw_top_k: several LANES need K = 1");
  end

  localparam int LEVELS = $clog2(LANES);

  typedef struct packed {
    logic [BITS-1:0] score;
    logic [INDEX_BITS-1:0] index;
  } entry_t;

  for (genvar v = 0; v <= LEVELS; v++) begin : g_level
    localparam int NODES = ceil_div(LANES, 2 ** v);
    entry_t [NODES-1:0] nodes;

    if (v == 0) begin : g_leaves
      always_comb for (int l = 0; l < LANES; l++) nodes[l] = {x_i[l], INDEX_BITS'(l)};
    end else begin : g_pairs
      localparam int BELOW = ceil_div(LANES, 2 ** (v - 1));

      always_ff @(posedge clk) begin
        for (int n = 0; n < NODES; n++) begin
          entry_t left, right;
          left = g_level[v-1].nodes[2*n];
          right = g_level[v-1].nodes[smaller(2*n+1, BELOW-1)];
          nodes[n] <= right.score > left.score ? right : left;
        end
      end
    end
  end

  entry_t entry;
  entry_t [K-1:0] best_q;
  logic [K-1:0] filled_q, beaten;
  logic [INDEX_BITS-1:0] first_index_q;
  logic entry_valid, last_step;

  gw_delay #(
    .CYCLES(LEVELS),
    .RESET(1)
  ) u_valid (
    .clk,
    .rst_n,
    .data_i(valid_i),
    .data_o(entry_valid)
  );

  assign entry = {g_level[LEVELS].nodes[0].score, g_level[LEVELS].nodes[0].index + first_index_q};
  assign last_step = first_index_q == INDEX_BITS'(LANES * (STEPS - 1));

  for (genvar k = 0; k < K; k++) begin : g_rank
    localparam int ABOVE = k > 0 ? k - 1 : 0;

    assign beaten[k] = !filled_q[k] || entry.score > best_q[k].score;
    assign index_o[k] = best_q[k].index;
    always_ff @(posedge clk) if (entry_valid && beaten[k]) best_q[k] <= k > 0 && beaten[ABOVE] ? best_q[ABOVE] : entry;
  end

  always_ff @(posedge clk) begin
    valid_o <= rst_n && entry_valid && last_step;
    if (!rst_n || (entry_valid && last_step)) begin
      filled_q <= '0;
      first_index_q <= '0;
    end else if (entry_valid) begin
      filled_q <= K'({filled_q, 1'b1});
      first_index_q <= first_index_q + INDEX_BITS'(LANES);
    end
  end
endmodule
