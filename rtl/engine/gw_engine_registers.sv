// SPDX-License-Identifier: Apache-2.0
// Control, status and performance counters, as 32-bit words of a gw_axil_bus; docs/engine.md lists them.
// While a program runs, writes change nothing. A start clears the flags and the counters.
module gw_engine_registers
  import gw_engine_pkg::*;
(
  input logic clk,
  input logic rst_n,
  input logic write_i,
  input logic [3:0] write_address_i,
  // verilator lint_off UNUSEDSIGNAL
  input logic [31:0] write_data_i,
  // verilator lint_on UNUSEDSIGNAL
  input logic [3:0] read_address_i,
  output logic [31:0] read_data_o,
  output logic irq_o,
  output logic start_o,
  output logic halt_o,
  output logic [2:0][28:0] bases_o,
  output logic [31:0] cycles_o,

  input logic done_i,
  input logic bad_i,
  input logic error_i,
  input logic [17:0] index_i,
  input logic [UNITS-1:0] busy_i,
  input logic stepping_i,
  input logic [3:0] reading_i,  // a beat on each port
  input logic writing_i
);
  logic running_q, bad_q, writes;
  logic [7:0][2:0] events_q;
  logic [7:0][31:0] counters_q;
  logic [15:0][31:0] words;

  assign writes = write_i && !running_q;
  assign start_o = writes && write_address_i == 4'd0 && write_data_i[0];
  assign cycles_o = counters_q[0];
  assign read_data_o = words[read_address_i];

  always_comb begin
    words = {counters_q, 256'd0};
    words[1] = 32'({halt_o, bad_q, irq_o, running_q});
    for (int base = 0; base < 3; base++) words[2+base] = {bases_o[base], 3'b000};
    words[5] = {CHECK[23:0], 2'b00, PACKING, 5'(LANES)};
    words[6] = 32'(index_i);
  end

  always_ff @(posedge clk) begin
    for (int base = 0; base < 3; base++) begin
      if (!rst_n) bases_o[base] <= '0;
      else if (writes && write_address_i == 4'(2 + base)) bases_o[base] <= write_data_i[31:3];
    end
    running_q <= start_o || (running_q && !done_i);
    irq_o <= done_i || (irq_o && !start_o && !(writes && write_address_i == 4'd1 && write_data_i[1]));
    bad_q <= !start_o && (bad_q || bad_i);
    halt_o <= !start_o && (halt_o || error_i);
    if (!rst_n) {running_q, irq_o, bad_q, halt_o} <= '0;

    events_q[0] <= 3'(running_q);
    for (int unit = 0; unit < UNITS; unit++) events_q[1+unit] <= 3'(busy_i[unit]);
    events_q[7:5] <= {3'(writing_i), 3'($countones(reading_i)), 3'(stepping_i)};
    for (int n = 0; n < 8; n++) counters_q[n] <= start_o || !rst_n ? '0 : counters_q[n] + 32'(events_q[n]);
  end
endmodule
