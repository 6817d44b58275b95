// SPDX-License-Identifier: Apache-2.0
// What is proved of gw_noc_pool, by induction, for every sequence of inputs. Not for synthesis.
//
// The solver picks an input and an output during reset, and later marks any two packets of that input,
// one after the other. The pool never looks inside a packet, so what holds for these holds for all.
// promises_o speaks of the pool's ports alone. lemmas_o describes its inside, to make the promises inductive.
module gw_noc_pool_proof #(
  parameter int PORTS = 3,
  parameter int CHANNELS = 2,
  parameter int RESERVE = 1,
  parameter int DEPTH = 2,
  localparam int BITS = $clog2(PORTS)
) (
  input logic clk,
  input logic rst_n,
  input logic [BITS-1:0] input_i,
  input logic [BITS-1:0] output_i,
  input logic mark_i,
  input logic [PORTS-1:0][PORTS-1:0] route_i,
  input logic [PORTS-1:0] valid_i,
  input logic [PORTS-1:0] ready_i,
  output logic [3:0] promises_o,
  output logic [4:0] lemmas_o
);
  localparam int ALL = PORTS * CHANNELS, SLOT_BITS = $clog2(DEPTH);
  typedef logic [ALL-1:0] set_t;

  logic [1:0] s_packet[PORTS], m_packet[PORTS];  // bit m: this is marked packet m
  logic [PORTS-1:0] s_route[PORTS], s_ready, m_valid;
  logic idle;

  gw_noc_pool #(
    .WIDTH(2),
    .PORTS(PORTS),
    .CHANNELS(CHANNELS),
    .RESERVE(RESERVE),
    .DEPTH(DEPTH)
  ) u_pool (
    .clk,
    .rst_n,
    .s_packet_i(s_packet),
    .s_route_i(s_route),
    .s_valid_i(valid_i),
    .s_ready_o(s_ready),
    .m_packet_o(m_packet),
    .m_valid_o(m_valid),
    .m_ready_i(ready_i),
    .idle_o(idle)
  );

  logic [BITS-1:0] in_q, out_q;
  logic [1:0] marking, sent_q, owed_q, offered;
  logic silent_q;

  assign marking = mark_i && valid_i[in_q] && s_ready[in_q] ? {sent_q == 2'b01, sent_q == 2'b00} : '0;
  assign offered = m_valid[out_q] ? m_packet[out_q] : '0;
  for (genvar p = 0; p < PORTS; p++) begin : g_input
    assign s_packet[p] = in_q == p ? marking : '0;
    assign s_route[p] = route_i[p];
  end

  always_ff @(posedge clk) begin
    sent_q <= sent_q | marking;
    owed_q <= owed_q & ~(ready_i[out_q] ? offered : '0) | (route_i[in_q][out_q] ? marking : '0);
    silent_q <= !idle && m_valid == 0;
    if (!rst_n) begin
      in_q <= int'(input_i) < PORTS ? input_i : '0;
      out_q <= int'(output_i) < PORTS ? output_i : '0;
      sent_q <= '0;
      owed_q <= '0;
      silent_q <= '0;
    end
  end

  assign promises_o[0] = !idle || owed_q == 0;  // nothing is lost
  assign promises_o[1] = (offered & ~owed_q) == 0;  // nothing leaves twice, or by a wrong output
  assign promises_o[2] = !(offered[1] && owed_q[0]);  // nothing overtakes
  assign promises_o[3] = !silent_q || m_valid != 0;  // nothing is stuck: some output offers within a cycle

  set_t busy, sound, ordered, in_order;
  logic [PORTS-1:0] holds[ALL];
  logic [1:0][ALL-1:0][DEPTH-1:0] queued;  // [mark][channel][place in the queue]: has yet to reach out_q

  assign busy = u_pool.busy_q;

  for (genvar c = 0; c < ALL; c++) begin : g_channel
    logic [SLOT_BITS-1:0] head, slot;
    logic [SLOT_BITS:0] count;
    logic [PORTS-1:0] pending, route, owners;

    assign head = u_pool.g_channel[c].u_channel.head_q;
    assign count = u_pool.g_channel[c].u_channel.count_q;
    for (genvar p = 0; p < PORTS; p++) begin : g_port
      assign holds[c][p] = u_pool.holds_q[p][c];
      assign pending[p] = u_pool.pending_q[p][c];
      assign owners[p] = u_pool.owned[p][c];
    end

    always_comb begin
      sound[c] = int'(count) <= DEPTH && busy[c] == (count != 0) && busy[c] == (pending != 0);
      sound[c] &= u_pool.g_channel[c].u_channel.tail_q == head + SLOT_BITS'(count);
      sound[c] &= owners != 0 && owners == PORTS'(1) << u_pool.owner[c];
      sound[c] &= busy[c] || holds[c] == 0 && !u_pool.open_q[c] && !u_pool.youngest_q[c];
      for (int place = 0; place < DEPTH; place++) begin
        slot = head + SLOT_BITS'(place);
        route = place == 0 ? pending : u_pool.g_channel[c].u_channel.routes[slot];
        sound[c] &= place >= count || route != 0 && (route & ~holds[c]) == 0;
        for (int mark = 0; mark < 2; mark++) begin
          queued[mark][c][place] = place < count && route[out_q] && u_pool.g_channel[c].u_channel.packets[slot][mark];
        end
      end
    end

    // The busy channels of an input are in a total order, which `youngest` and `open` respect.
    always_comb begin
      ordered[c] = 1'b1;
      in_order[c] = queued[1][c] == 0 || queued[0][c] < queued[1][c] && u_pool.owner[c] == in_q;
      in_order[c] &= queued[0][c] == 0 || u_pool.owner[c] == in_q;
      for (int d = 0; d < ALL; d++) begin
        if (busy[c] && busy[d]) begin
          if (c == d || u_pool.owner[c] != u_pool.owner[d]) ordered[c] &= !u_pool.older_q[c][d];
          else ordered[c] &= u_pool.older_q[c][d] != u_pool.older_q[d][c];
          if (u_pool.older_q[c][d]) begin
            ordered[c] &= (u_pool.older_q[d] & busy & ~u_pool.older_q[c]) == 0 && !u_pool.youngest_q[d];
            ordered[c] &= !u_pool.open_q[d] || (holds[c] & holds[d]) == 0;
          end
        end
        if (c != d && queued[1][c] != 0 && queued[0][d] != 0) in_order[c] &= u_pool.older_q[c][d];
      end
    end
  end

  logic [1:0] placed;  // a marked packet that is owed is in exactly one place
  logic ranked;  // of any two inputs, one is the busier

  for (genvar mark = 0; mark < 2; mark++) begin : g_mark
    assign placed[mark] = (queued[mark] != 0) == (owed_q[mark] && !offered[mark]) && (queued[mark] & queued[mark] - 1) == 0;
  end

  always_comb begin
    ranked = 1'b1;
    for (int p = 0; p < PORTS; p++) begin
      for (int q = 0; q < p; q++) ranked &= u_pool.u_allocator.busier_q[p][q] != u_pool.u_allocator.busier_q[q][p];
    end
  end

  assign lemmas_o[0] = int'(in_q) < PORTS && int'(out_q) < PORTS && sent_q != 2'b10 && (owed_q & ~sent_q) == 0 && ranked;
  assign lemmas_o[1] = &sound;
  assign lemmas_o[2] = &ordered;
  assign lemmas_o[3] = &placed;
  assign lemmas_o[4] = &in_order;
endmodule
