// SPDX-License-Identifier: Apache-2.0
// A mesh router or a tree router: dimension-order multicast routing around a gw_noc_pool, and a counter
// of the packets that have left by each port. Ports are numbered as in gw_noc_pkg; those outside CONNECTED
// have no buffers, and are never ready or valid. Timing is the pool's.
module gw_noc_router
  import gw_noc_pkg::*;
#(
  parameter int COLUMNS = 2,
  parameter int ROWS = 2,
  parameter bit TREES = 1,
  parameter int ROUTER = 0,  // the mesh's come first, then the trees'
  parameter logic [PORTS-1:0] CONNECTED = '1,
  parameter int PAYLOAD_BITS = 32,
  parameter int CHANNELS = 2,
  parameter int RESERVE = 1,
  parameter int DEPTH = 4,
  localparam int CORES = COLUMNS * ROWS * (TREES ? LEAVES : 1),
  localparam int WIDTH = packet_bits(CORES, PAYLOAD_BITS)
) (
  input logic clk,
  input logic rst_n,
  // verilator lint_off UNUSEDSIGNAL
  input logic [WIDTH-1:0] s_packet_i[PORTS],
  input logic s_valid_i[PORTS],
  input logic m_ready_i[PORTS],
  // verilator lint_on UNUSEDSIGNAL
  output logic s_ready_o[PORTS],
  output logic [WIDTH-1:0] m_packet_o[PORTS],
  output logic m_valid_o[PORTS],
  output logic [COUNTER_BITS-1:0] sent_o[PORTS],
  output logic idle_o
);
  localparam int TILES = COLUMNS * ROWS, TILE = ROUTER % TILES, PER_TILE = CORES / TILES;
  localparam bit IS_TREE = ROUTER >= TILES;
  localparam int USED = $countones(CONNECTED);

  // The endpoints that lie beyond an output. The host is north of tile 0.
  function automatic logic [CORES:0] beyond(int out);
    for (int target = 0; target <= CORES; target++) begin
      int tile = target / PER_TILE;
      int east = (target == CORES ? 0 : tile % COLUMNS) - TILE % COLUMNS;
      int south = (target == CORES ? -1 : tile / COLUMNS) - TILE / COLUMNS;
      int way = east > 0 ? EAST : east < 0 ? WEST : south > 0 ? SOUTH : south < 0 ? NORTH : LOCAL;
      if (IS_TREE) beyond[target] = way == LOCAL ? out == target % LEAVES : out >= LEAVES;
      else beyond[target] = out == (way == LOCAL && TREES ? LOCAL + target % 2 : way);
    end
  endfunction

  // A packet keeps all its targets, so the turns that are barred also stop it from serving one twice.
  // Even cores use a tree's first link to the mesh, both ways, and odd cores its second.
  function automatic bit may_turn(int in, int out);
    if (IS_TREE) return in < LEAVES && out < LEAVES || (in < LEAVES || out < LEAVES) && in % 2 == out % 2;
    if (out >= LOCAL) return !TREES || in < LOCAL;
    if (in >= LOCAL || in == NORTH && TILE == 0) return 1'b1;
    return in == EAST || in == WEST ? out != in : out == (in ^ 2);
  endfunction

  function automatic int slot(int port);
    return $countones(CONNECTED & ~({PORTS{1'b1}} << port));
  endfunction

  logic [WIDTH-1:0] s_packet[USED], m_packet[USED];
  logic [USED-1:0] s_route[USED], s_valid, s_ready, m_valid, m_ready;

  gw_noc_pool #(
    .WIDTH(WIDTH),
    .PORTS(USED),
    .CHANNELS(CHANNELS),
    .RESERVE(RESERVE),
    .DEPTH(DEPTH)
  ) u_pool (
    .clk,
    .rst_n,
    .s_packet_i(s_packet),
    .s_route_i(s_route),
    .s_valid_i(s_valid),
    .s_ready_o(s_ready),
    .m_packet_o(m_packet),
    .m_valid_o(m_valid),
    .m_ready_i(m_ready),
    .idle_o
  );

  for (genvar p = 0; p < PORTS; p++) begin : g_port
    if (CONNECTED[p]) begin : g_connected
      localparam int SLOT = slot(p);
      localparam logic [CORES:0] BEYOND = beyond(p);

      assign s_packet[SLOT] = s_packet_i[p];
      assign s_valid[SLOT] = s_valid_i[p];
      assign m_ready[SLOT] = m_ready_i[p];
      assign s_ready_o[p] = s_ready[SLOT];
      assign m_packet_o[p] = m_packet[SLOT];
      assign m_valid_o[p] = m_valid[SLOT];

      for (genvar in = 0; in < PORTS; in++) begin : g_input
        if (CONNECTED[in]) begin : g_route
          localparam int FROM = slot(in);
          localparam bit ALLOWED = may_turn(in, p);
          assign s_route[FROM][SLOT] = ALLOWED && (s_packet_i[in][WIDTH-1-:CORES+1] & BEYOND) != 0;
        end
      end

      always_ff @(posedge clk) sent_o[p] <= rst_n ? sent_o[p] + COUNTER_BITS'(m_valid_o[p] && m_ready_i[p]) : '0;
    end else begin : g_open
      assign s_ready_o[p] = 1'b0;
      assign m_packet_o[p] = '0;
      assign m_valid_o[p] = 1'b0;
      assign sent_o[p] = '0;
    end
  end
endmodule
