// SPDX-License-Identifier: Apache-2.0
// A switch whose inputs share a pool of PORTS * CHANNELS virtual channels, each a queue of DEPTH packets.
//
// A packet leaves once by each output in its route, two cycles after it enters at the earliest, and packets
// from one input to one output keep their order. Each input keeps RESERVE channels for itself, so it never
// waits for another input's packets; RESERVE = CHANNELS gives private buffers. s_ready_o, m_valid_o and
// m_packet_o depend on registers alone.
//
// A packet joins the channel that holds its route alone, else starts an empty one, else joins its input's
// youngest. A head waits, output by output, for the older channels of its input that hold that output.
// Signals of type set_t have a bit for each channel.
(* keep_hierarchy *)
module gw_noc_pool #(
  parameter int WIDTH = 8,
  parameter int PORTS = 6,
  parameter int CHANNELS = 2,
  parameter int RESERVE = 1,
  parameter int DEPTH = 4
) (
  // Public inputs let the simulator compile one copy of the pool for all routers.
  input logic clk,
  input logic rst_n  /*verilator public_flat_rd*/,
  input logic [WIDTH-1:0] s_packet_i[PORTS]  /*verilator public_flat_rd*/,
  input logic [PORTS-1:0] s_route_i[PORTS]  /*verilator public_flat_rd*/,
  input logic [PORTS-1:0] s_valid_i  /*verilator public_flat_rd*/,
  output logic [PORTS-1:0] s_ready_o,
  output logic [WIDTH-1:0] m_packet_o[PORTS],
  output logic [PORTS-1:0] m_valid_o,
  input logic [PORTS-1:0] m_ready_i  /*verilator public_flat_rd*/,
  output logic idle_o
);
  /*verilator no_inline_module*/
  if (PORTS < 2) begin : g_bad_ports
    $error("gw_noc_pool: PORTS must be at least 2");
  end
  if (RESERVE < 1 || RESERVE > CHANNELS) begin : g_bad_reserve
    $error("gw_noc_pool: RESERVE must be from 1 to CHANNELS");
  end

  localparam int ALL = PORTS * CHANNELS;
  typedef logic [ALL-1:0] set_t;

  set_t busy_q, busy_d, single, full;
  set_t open_q;  // holds one route alone, and no younger channel of its input has any of those outputs
  set_t youngest_q;
  set_t holds_q[PORTS];  // by output: has taken a packet for it since it was last empty
  set_t pending_q[PORTS];  // by output: the head has yet to leave by it
  set_t older_q[ALL];  // by channel: those of its input that were started before it
  set_t owned[PORTS], asked[PORTS], waits[PORTS], behind[PORTS], grant[PORTS];
  set_t alike, overlap, write, start, fed, restarted, pop;
  logic [$clog2(PORTS)-1:0] owner[ALL];
  logic [WIDTH-1:0] heads[ALL];
  logic [PORTS-1:0] second_routes[ALL];

  assign idle_o = busy_q == 0 && m_valid_o == 0;

  gw_noc_allocator #(
    .PORTS(PORTS),
    .CHANNELS(CHANNELS),
    .RESERVE(RESERVE)
  ) u_allocator (
    .clk,
    .rst_n,
    .arrival_i(s_valid_i & s_ready_o),
    .busy_i(busy_q),
    .busy_next_i(busy_d),
    .owned_o(owned),
    .owner_o(owner)
  );

  for (genvar p = 0; p < PORTS; p++) begin : g_ready
    assign s_ready_o[p] = (owned[p] & (~busy_q | youngest_q & ~full)) != 0;
  end

  always_comb begin : choose_channels
    set_t empty;
    alike = open_q & ~full;
    overlap = '0;
    for (int o = 0; o < PORTS; o++) begin
      asked[o] = '0;
      for (int p = 0; p < PORTS; p++) asked[o] |= owned[p] & {ALL{s_route_i[p][o]}};
      alike &= ~(holds_q[o] ^ asked[o]);
      overlap |= holds_q[o] & asked[o];
    end
    write = '0;
    fed = '0;
    restarted = '0;
    for (int p = 0; p < PORTS; p++) begin
      empty = owned[p] & ~busy_q;
      if (s_valid_i[p] && s_ready_o[p] && s_route_i[p] != 0) begin
        fed |= owned[p];
        if ((owned[p] & alike) != 0) write |= owned[p] & alike;
        else if (empty == 0) write |= owned[p] & youngest_q;
        else begin
          write |= empty & -empty;
          restarted |= owned[p];
        end
      end
    end
  end

  always_comb begin : order_heads
    for (int o = 0; o < PORTS; o++) waits[o] = '0;
    for (int c = 0; c < ALL; c++) begin
      if (older_q[c] != 0) for (int o = 0; o < PORTS; o++) waits[o][c] = (older_q[c] & holds_q[o]) != 0;
    end
  end

  always_comb begin : retire_heads
    pop = busy_q;
    for (int o = 0; o < PORTS; o++) pop &= ~pending_q[o] | grant[o];
    for (int o = 0; o < PORTS; o++) behind[o] = '0;
    for (int c = 0; c < ALL; c++) begin
      if (pop[c] && !single[c]) for (int o = 0; o < PORTS; o++) behind[o][c] = second_routes[c][o];
    end
  end

  assign start = write & ~busy_q;
  assign busy_d = write | busy_q & ~(pop & single);

  always_ff @(posedge clk) begin
    busy_q <= rst_n ? busy_d : '0;
    open_q <= rst_n ? busy_d & (start | open_q & (write & alike | ~write & ~(fed & overlap))) : '0;
    youngest_q <= rst_n ? busy_d & (start | youngest_q & ~restarted) : '0;
  end

  for (genvar o = 0; o < PORTS; o++) begin : g_output
    gw_noc_output #(
      .WIDTH(WIDTH),
      .CHANNELS(ALL)
    ) u_output (
      .clk,
      .rst_n,
      .ask_i(pending_q[o] & ~waits[o]),
      .heads_i(heads),
      .grant_o(grant[o]),
      .m_packet_o(m_packet_o[o]),
      .m_valid_o(m_valid_o[o]),
      .m_ready_i(m_ready_i[o])
    );

    always_ff @(posedge clk) begin
      holds_q[o] <= rst_n ? busy_d & (holds_q[o] | write & asked[o]) : '0;
      pending_q[o] <= rst_n ? pending_q[o] & ~grant[o] | behind[o] | asked[o] & (start | write & pop & single) : '0;
    end
  end

  for (genvar c = 0; c < ALL; c++) begin : g_channel
    gw_noc_channel #(
      .WIDTH(WIDTH),
      .PORTS(PORTS),
      .DEPTH(DEPTH)
    ) u_channel (
      .clk,
      .rst_n,
      .write_i(write[c]),
      .packet_i(s_packet_i[owner[c]]),
      .route_i(s_route_i[owner[c]]),
      .pop_i(pop[c]),
      .head_o(heads[c]),
      .second_route_o(second_routes[c]),
      .single_o(single[c]),
      .full_o(full[c])
    );

    always_ff @(posedge clk) older_q[c] <= busy_q & (busy_q[c] ? older_q[c] : owned[owner[c]] & {ALL{start[c]}});
  end
endmodule
