// SPDX-License-Identifier: Apache-2.0
// Lends a router's virtual channels to its inputs. Channel c is at home with input c % PORTS, and the first
// PORTS * RESERVE never leave home. Any other changes hands only at an edge after which it is empty.
//
// Each input has a traffic counter that halves every 16 cycles. In each cycle the busiest input without
// an empty channel takes one: another's second empty one, one that a quieter input has borrowed, or one of
// its own that it has lent. The outputs are registers.
module gw_noc_allocator #(
  parameter int PORTS = 6,
  parameter int CHANNELS = 2,
  parameter int RESERVE = 1,
  localparam int ALL = PORTS * CHANNELS,
  localparam int BITS = $clog2(PORTS)
) (
  input logic clk,
  input logic rst_n,
  input logic [PORTS-1:0] arrival_i,
  input logic [ALL-1:0] busy_i,
  input logic [ALL-1:0] busy_next_i,
  output logic [ALL-1:0] owned_o[PORTS],
  output logic [BITS-1:0] owner_o[ALL]
);
  localparam int WINDOW_BITS = 4;
  localparam logic [ALL-1:0] POOLED = {ALL{1'b1}} << PORTS * RESERVE;
  localparam logic [ALL-1:0] HOME = {CHANNELS{PORTS'(1)}};  // of input 0

  logic [WINDOW_BITS-1:0] window_q;
  logic [WINDOW_BITS+1:0] traffic_q[PORTS];
  logic [PORTS-1:0] busier_q[PORTS];  // by input: those that rank above it
  logic [PORTS-1:0] needy, taker, exempt;
  logic [BITS-1:0] taker_number;
  logic [ALL-1:0] spare, available, moved;

  always_comb begin
    logic [ALL-1:0] empty;
    spare = '0;
    exempt = '0;
    taker_number = '0;
    for (int p = 0; p < PORTS; p++) begin
      empty = owned_o[p] & ~busy_i;
      needy[p] = empty == 0;
      spare |= empty & (empty - 1'b1);
    end
    for (int p = 0; p < PORTS; p++) begin
      taker[p] = needy[p] && (needy & busier_q[p]) == 0;
      if (taker[p]) begin
        taker_number |= BITS'(p);
        exempt |= busier_q[p] | PORTS'(1) << p;
        spare |= HOME << p & ~owned_o[p];
      end
    end
    for (int p = 0; p < PORTS; p++) if (!exempt[p]) spare |= owned_o[p] & ~(HOME << p);
  end

  assign available = taker != 0 ? spare & POOLED & ~busy_next_i : '0;
  assign moved = available & -available;

  always_ff @(posedge clk) window_q <= rst_n ? window_q + 1'b1 : '0;

  for (genvar p = 0; p < PORTS; p++) begin : g_input
    logic [ALL-1:0] owned_q;

    assign owned_o[p] = HOME << p & ~POOLED | owned_q & POOLED;

    always_ff @(posedge clk) begin
      owned_q <= taker[p] ? owned_q | moved : owned_q & ~moved;
      traffic_q[p] <= (traffic_q[p] >> (window_q == 0)) + (WINDOW_BITS + 2)'(arrival_i[p]);
      if (window_q == 0) begin
        for (int q = 0; q < PORTS; q++) begin
          busier_q[p][q] <= q < p ? traffic_q[q] >= traffic_q[p] : traffic_q[q] > traffic_q[p];
        end
      end
      if (!rst_n) begin
        owned_q <= HOME << p;
        traffic_q[p] <= '0;
        busier_q[p] <= ~({PORTS{1'b1}} << p);
      end
    end
  end

  for (genvar c = 0; c < ALL; c++) begin : g_channel
    logic [BITS-1:0] owner_q;
    assign owner_o[c] = POOLED[c] ? owner_q : BITS'(c % PORTS);
    always_ff @(posedge clk) if (!rst_n || moved[c]) owner_q <= rst_n ? taker_number : BITS'(c % PORTS);
  end
endmodule
