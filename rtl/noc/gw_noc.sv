// SPDX-License-Identifier: Apache-2.0
// The network on chip: a mesh of COLUMNS by ROWS routers, each with a tree router of four cores on two of
// its six ports, or with one core if TREES is 0. Endpoint CORES is the host, north of router 0.
//
// A packet (gw_noc_pkg) reaches each of its targets once, and in order with the others from its source to
// that target. It takes two cycles a router, and a link carries one a cycle. Nothing deadlocks as long as
// no endpoint makes taking a packet wait on sending one. s_ready_o and m_* depend on registers alone.
//
// With CROSSING, router r runs on router_clk_i[r], every link between routers crosses clock domains, an
// endpoint is in its router's domain, and rst_n must last six cycles of the slowest clock.
module gw_noc
  import gw_noc_pkg::*;
#(
  parameter int COLUMNS = 2,
  parameter int ROWS = 2,
  parameter bit TREES = 1,
  parameter int PAYLOAD_BITS = 32,
  parameter int CHANNELS = 2,  // virtual channels that each port brings to its router's pool
  parameter int RESERVE = 1,  // of those, how many it keeps; CHANNELS gives private buffers
  parameter int DEPTH = 4,  // packets in a virtual channel
  parameter bit CROSSING = 0,
  localparam int TILES = COLUMNS * ROWS,
  localparam int CORES = TREES ? LEAVES * TILES : TILES,
  localparam int ROUTERS = TREES ? 2 * TILES : TILES,
  localparam int WIDTH = packet_bits(CORES, PAYLOAD_BITS)
) (
  input logic clk,
  input logic rst_n,
  // verilator lint_off UNUSEDSIGNAL
  input logic [ROUTERS-1:0] router_clk_i,
  // verilator lint_on UNUSEDSIGNAL
  input logic [WIDTH-1:0] s_packet_i[CORES+1],
  input logic [CORES:0] s_valid_i,
  output logic [CORES:0] s_ready_o,
  output logic [WIDTH-1:0] m_packet_o[CORES+1],
  output logic [CORES:0] m_valid_o,
  input logic [CORES:0] m_ready_i,
  // A cycle later, the packets that router index / 8 has sent by port index % 8. With CROSSING, read when idle.
  input logic [15:0] counter_index_i,
  output logic [COUNTER_BITS-1:0] counter_o,
  output logic idle_o  // no packet is inside
);
  if (COLUMNS < 1 || ROWS < 1 || CORES > 1024) begin : g_bad_size
    $error("gw_noc: COLUMNS and ROWS must be at least 1, and give at most 1024 cores");
  end

  localparam int NONE = -1, ENDPOINT = PORTS * ROUTERS;

  // What a port is wired to: PORTS * router + port, ENDPOINT + endpoint, or NONE.
  function automatic int peer(int router, int port);
    int tile = router % TILES;
    if (router >= TILES) return port < LEAVES ? ENDPOINT + LEAVES * tile + port : PORTS * tile + port;
    case (port)
      NORTH: return tile >= COLUMNS ? PORTS * (tile - COLUMNS) + SOUTH : tile == 0 ? ENDPOINT + CORES : NONE;
      SOUTH: return tile + COLUMNS < TILES ? PORTS * (tile + COLUMNS) + NORTH : NONE;
      EAST: return (tile + 1) % COLUMNS != 0 ? PORTS * (tile + 1) + WEST : NONE;
      WEST: return tile % COLUMNS != 0 ? PORTS * (tile - 1) + EAST : NONE;
      default: return TREES ? PORTS * (TILES + tile) + port : port == LOCAL ? ENDPOINT + tile : NONE;
    endcase
  endfunction

  function automatic logic [PORTS-1:0] connected(int router);
    for (int port = 0; port < PORTS; port++) connected[port] = peer(router, port) != NONE;
  endfunction

  logic [COUNTER_BITS-1:0] counters[ROUTERS];
  logic [ROUTERS-1:0] idle;

  assign idle_o = &idle;

  always_ff @(posedge clk) begin
    counter_o <= int'(counter_index_i[15:3]) < ROUTERS ? counters[int'(counter_index_i[15:3])] : '0;
  end

  for (genvar r = 0; r < ROUTERS; r++) begin : g_router
    logic clock, running, router_idle;
    logic [PORTS-1:0] link_idle;
    logic [COUNTER_BITS-1:0] sent[PORTS];
    logic [WIDTH-1:0] s_packet[PORTS], m_packet[PORTS];
    logic s_valid[PORTS], s_ready[PORTS], m_valid[PORTS], m_ready[PORTS];

    if (CROSSING) begin : g_own_clock
      (* async_reg = "true" *) logic [1:0] reset_q;
      always_ff @(posedge clock) reset_q <= {reset_q[0], rst_n};
      assign clock = router_clk_i[r];
      assign running = reset_q[1];
    end else begin : g_one_clock
      assign clock = clk;
      assign running = rst_n;
    end

    assign idle[r] = router_idle && &link_idle;
    assign counters[r] = int'(counter_index_i[2:0]) < PORTS ? sent[counter_index_i[2:0]] : '0;

    gw_noc_router #(
      .COLUMNS(COLUMNS),
      .ROWS(ROWS),
      .TREES(TREES),
      .ROUTER(r),
      .CONNECTED(connected(r)),
      .PAYLOAD_BITS(PAYLOAD_BITS),
      .CHANNELS(CHANNELS),
      .RESERVE(RESERVE),
      .DEPTH(DEPTH)
    ) u_router (
      .clk(clock),
      .rst_n(running),
      .s_packet_i(s_packet),
      .s_valid_i(s_valid),
      .s_ready_o(s_ready),
      .m_packet_o(m_packet),
      .m_valid_o(m_valid),
      .m_ready_i(m_ready),
      .sent_o(sent),
      .idle_o(router_idle)
    );

    // Each port wires up the link that leads into it.
    for (genvar p = 0; p < PORTS; p++) begin : g_port
      localparam int PEER = peer(r, p), R = PEER / PORTS, P = PEER % PORTS, E = PEER - ENDPOINT;

      if (PEER == NONE) begin : g_edge
        assign s_packet[p] = '0;
        assign s_valid[p] = 1'b0;
        assign m_ready[p] = 1'b0;
        assign link_idle[p] = 1'b1;
      end else if (PEER >= ENDPOINT) begin : g_endpoint
        assign s_packet[p] = s_packet_i[E];
        assign s_valid[p] = s_valid_i[E];
        assign s_ready_o[E] = s_ready[p] && (running || !CROSSING);
        assign m_packet_o[E] = m_packet[p];
        assign m_valid_o[E] = m_valid[p];
        assign m_ready[p] = m_ready_i[E];
        assign link_idle[p] = 1'b1;
      end else if (CROSSING) begin : g_crossing
        gw_crossing #(
          .WIDTH(WIDTH)
        ) u_crossing (
          .s_clk(g_router[R].clock),
          .s_rst_n(g_router[R].running),
          .s_data_i(g_router[R].m_packet[P]),
          .s_valid_i(g_router[R].m_valid[P]),
          .s_ready_o(g_router[R].m_ready[P]),
          .m_clk(clock),
          .m_rst_n(running),
          .m_data_o(s_packet[p]),
          .m_valid_o(s_valid[p]),
          .m_ready_i(s_ready[p]),
          .idle_o(link_idle[p])
        );
      end else begin : g_wire
        assign s_packet[p] = g_router[R].m_packet[P];
        assign s_valid[p] = g_router[R].m_valid[P];
        assign m_ready[p] = g_router[R].s_ready[P];
        assign link_idle[p] = 1'b1;
      end
    end
  end
endmodule
