// SPDX-License-Identifier: Apache-2.0
// Control, status and performance counters, as 32-bit words of a gw_axil_bus; registers.yaml lists them.
// While a program runs, writes change nothing. A start clears the flags and the counters.
module gw_engine_registers
  import gw_engine_pkg::*;
  import gw_engine_registers_pkg::*;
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
  logic running_q, bad_q, writes, clears_irq;
  logic [REG_BEATS_WRITTEN:REG_CYCLES][2:0] events_q;
  logic [REG_BEATS_WRITTEN:REG_CYCLES][31:0] counters_q;
  logic [15:0][31:0] words;

  assign writes = write_i && !running_q;
  assign start_o = writes && write_address_i == 4'(REG_CONTROL) && write_data_i[REG_CONTROL_START_BIT];
  assign clears_irq = writes && write_address_i == 4'(REG_STATUS) && write_data_i[REG_STATUS_DONE_BIT];
  assign cycles_o = counters_q[REG_CYCLES];
  assign read_data_o = words[read_address_i];

  always_comb begin
    words = '0;
    words[REG_STATUS][REG_STATUS_RUNNING_BIT] = running_q;
    words[REG_STATUS][REG_STATUS_DONE_BIT] = irq_o;
    words[REG_STATUS][REG_STATUS_BAD_INSTRUCTION_BIT] = bad_q;
    words[REG_STATUS][REG_STATUS_BUS_ERROR_BIT] = halt_o;
    for (int base = REG_PROGRAM; base <= REG_OUTPUT; base++) words[base] = {bases_o[base-REG_PROGRAM], 3'b000};
    words[REG_IDENTITY] = {CHECK[23:0], 2'b00, PACKING, 5'(LANES)};
    words[REG_INSTRUCTION] = 32'(index_i);
    words[REG_BEATS_WRITTEN:REG_CYCLES] = counters_q;
  end

  always_ff @(posedge clk) begin
    for (int base = REG_PROGRAM; base <= REG_OUTPUT; base++) begin
      if (!rst_n) bases_o[base-REG_PROGRAM] <= '0;
      else if (writes && write_address_i == 4'(base)) bases_o[base-REG_PROGRAM] <= write_data_i[31:3];
    end
    running_q <= rst_n && (start_o || (running_q && !done_i));
    irq_o <= rst_n && (done_i || (irq_o && !start_o && !clears_irq));
    bad_q <= rst_n && !start_o && (bad_q || bad_i);
    halt_o <= rst_n && !start_o && (halt_o || error_i);

    events_q[REG_CYCLES] <= 3'(running_q);
    for (int unit = 0; unit < UNITS; unit++) events_q[REG_CONV_BUSY+unit] <= 3'(busy_i[unit]);
    events_q[REG_ARRAY_STEPS] <= 3'(stepping_i);
    events_q[REG_BEATS_READ] <= 3'($countones(reading_i));
    events_q[REG_BEATS_WRITTEN] <= 3'(writing_i);
    for (int n = REG_CYCLES; n <= REG_BEATS_WRITTEN; n++) begin
      counters_q[n] <= start_o || !rst_n ? '0 : counters_q[n] + 32'(events_q[n]);
    end
  end
endmodule
