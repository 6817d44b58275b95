// SPDX-License-Identifier: Apache-2.0
// Neurons whose update is a program: a RISC-V with its own code and data memories, between two streams.
// Each input gives one result, in order, and one is under way at a time. Every output is a register.
//
// A load writes a word of code (from address 0) or data (from 0x8000) and stops the processor; a load to
// 0xFFFF starts it. Load one word a cycle at most, and only while no input is under way.
// s_fresh_i puts the neuron at rest before its update. fault_o rises when the program traps, and stays
// until the next load. firmware/unit.c is the program's side of the registers below.
module gw_riscv_neuron #(
  parameter int CODE_WORDS = 1024,
  parameter int DATA_WORDS = 2048
) (
  input logic clk,
  input logic rst_n,

  input logic load_i,
  input logic [15:0] load_address_i,
  input logic [31:0] load_data_i,

  input logic s_valid_i,
  output logic s_ready_o,
  input logic [15:0] s_neuron_i,
  input logic [31:0] s_input_i,
  input logic s_fresh_i,

  output logic m_valid_o,
  input logic m_ready_i,
  output logic [15:0] m_neuron_o,
  output logic m_spike_o,
  output logic [31:0] m_potential_o,

  output logic fault_o
);
  localparam int CODE_BITS = $clog2(CODE_WORDS), DATA_BITS = $clog2(DATA_WORDS);
  if (CODE_WORDS != 1 << CODE_BITS || CODE_BITS < 8 || CODE_BITS > 14) begin : g_bad_code_words
    $error("gw_riscv_neuron: CODE_WORDS must be a power of two from 256 to 16384");
  end
  if (DATA_WORDS != 1 << DATA_BITS || DATA_BITS < 8 || DATA_BITS > 14) begin : g_bad_data_words
    $error("gw_riscv_neuron: DATA_WORDS must be a power of two from 256 to 16384");
  end

  // In words. The processor sees both memories at the loader's addresses, and the registers at the top.
  localparam logic [29:0] DATA_BASE = 30'h8000;
  localparam logic [15:0] START = 16'hFFFF;
  localparam logic [2:0] REQUEST = 3'd0, INPUT = 3'd1, POTENTIAL = 3'd2, SPIKE = 3'd3, FAULT = 3'd4;

  function automatic logic in_code(logic [29:0] word);
    return word >> CODE_BITS == '0;
  endfunction
  function automatic logic in_data(logic [29:0] word);
    return word >> DATA_BITS == DATA_BASE >> DATA_BITS;
  endfunction

  logic running_q;
  logic fetch, fetched_q, fetch_error_q, access, write, accessed_q, written_q, taken_q;
  logic is_data_q, is_register_q, waiting_q, fresh_q, reads_request, writes_register, stores;
  logic [31:0] fetch_address, instruction, address, write_data, stored, write_data_q, input_q, register;
  logic [3:0] bytes;
  logic [2:0] register_q;
  logic [17:0] unused_address_bits;

  // Fetches decode 18 bits: the rest of the prefetcher's adder would be the longest path.
  assign unused_address_bits = {fetch_address[31:18], fetch_address[1:0], address[1:0]};
  assign reads_request = accessed_q && is_register_q && !written_q && register_q == REQUEST;
  assign writes_register = accessed_q && is_register_q && written_q;
  // A stray store traps, so it may spoil a word. Only the registers' stores must be kept from the memory.
  assign stores = running_q && access && write && !address[16];
  assign register = register_q == INPUT ? input_q : {15'd0, fresh_q, m_neuron_o};

  // A read of REQUEST is answered only once an input has been taken, so the program never polls.
  gw_riscv_cpu u_cpu (
    .clk,
    .running_i(running_q),
    .fetch_o(fetch),
    .fetch_address_o(fetch_address),
    .fetched_i(fetched_q),
    .instruction_i(instruction),
    .fetch_error_i(fetch_error_q),
    .access_o(access),
    .address_o(address),
    .write_o(write),
    .bytes_o(bytes),
    .write_data_o(write_data),
    .answer_i(accessed_q && !reads_request || taken_q),
    .read_data_i(is_data_q ? stored : register),
    .access_error_i(!is_data_q && !is_register_q)
  );

  gw_riscv_memory #(
    .WORDS(CODE_WORDS)
  ) u_code (
    .clk,
    .address_i(load_i ? load_address_i[CODE_BITS-1:0] : fetch_address[2+:CODE_BITS]),
    .write_i({4{load_i && in_code(30'(load_address_i))}}),
    .write_data_i(load_data_i),
    .read_data_o(instruction)
  );

  gw_riscv_memory #(
    .WORDS(DATA_WORDS)
  ) u_data (
    .clk,
    .address_i(load_i ? load_address_i[DATA_BITS-1:0] : address[2+:DATA_BITS]),
    .write_i(load_i ? {4{in_data(30'(load_address_i))}} : bytes & {4{stores}}),
    .write_data_i(load_i ? load_data_i : write_data),
    .read_data_o(stored)
  );

  always_ff @(posedge clk) begin
    if (load_i) running_q <= load_address_i == START;

    fetched_q <= fetch;
    fetch_error_q <= !in_code(30'(fetch_address[17:2]));
    accessed_q <= access;
    write_data_q <= write_data;
    if (access) begin
      is_data_q <= in_data(address[31:2]);
      is_register_q <= &address[31:5];
      register_q <= address[4:2];
      written_q <= write;
    end

    // An input is taken only when the last result has left, so a result's store never waits.
    taken_q <= s_valid_i && s_ready_o;
    if (reads_request) waiting_q <= 1'b1;
    if ((reads_request || waiting_q) && !m_valid_o) s_ready_o <= 1'b1;
    if (s_valid_i && s_ready_o) begin
      waiting_q <= '0;
      s_ready_o <= '0;
      m_neuron_o <= s_neuron_i;
      input_q <= s_input_i;
      fresh_q <= s_fresh_i;
    end

    if (m_ready_i) m_valid_o <= 1'b0;
    if (writes_register) begin
      if (register_q == POTENTIAL) m_potential_o <= write_data_q;
      if (register_q == SPIKE) begin
        m_valid_o <= 1'b1;
        m_spike_o <= write_data_q[0];
      end
      if (register_q == FAULT) fault_o <= 1'b1;
    end

    if (!running_q) begin
      fetched_q <= '0;
      accessed_q <= '0;
      taken_q <= '0;
      waiting_q <= '0;
      fault_o <= '0;
    end
    if (!running_q || load_i) s_ready_o <= 1'b0;
    if (!rst_n) begin
      running_q <= '0;
      m_valid_o <= '0;
      s_ready_o <= '0;
      fault_o <= '0;
    end
  end
endmodule
