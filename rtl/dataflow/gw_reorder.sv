// SPDX-License-Identifier: Apache-2.0
// Rearranges segments of IN_RUNS runs into OUT_RUNS runs of RUN words: output run r is input run SOURCES[r],
// given in words. Transposes, slices and nearest-neighbour upsampling are all such tables.
// A segment starts to leave two cycles after its last word arrives, at a word per cycle.
module gw_reorder
  import gw_dataflow_pkg::*;
#(
  parameter int WIDTH = 8,
  parameter int RUN = 2,
  parameter int IN_RUNS = 3,
  parameter int OUT_RUNS = 6,
  parameter int DEPTH = 16,
  parameter bit BLOCK = 0,
  localparam int ADDRESS_BITS = $clog2(DEPTH),
  parameter logic [OUT_RUNS*ADDRESS_BITS-1:0] SOURCES = 0
) (
  input logic clk,
  input logic rst_n,
  input logic [WIDTH-1:0] s_data_i,
  input logic s_valid_i,
  output logic s_ready_o,
  output logic [WIDTH-1:0] m_data_o,
  output logic m_valid_o,
  input logic m_ready_i
);
  localparam int SEGMENT = IN_RUNS * RUN;

  if (DEPTH != 2 ** ADDRESS_BITS || DEPTH < SEGMENT) begin : g_bad_depth
    $error("gw_reorder: DEPTH must be a power of two that holds a segment");
  end

  logic [ADDRESS_BITS:0] stored_q;
  logic [ADDRESS_BITS-1:0] write_address_q, segment_address_q, source;
  logic [bits_for(64'(RUN) - 1)-1:0] word;
  logic [bits_for(64'(OUT_RUNS) - 1)-1:0] next_run;
  logic write, read, last_word, last_run, segment_end;

  assign s_ready_o = !stored_q[ADDRESS_BITS];
  assign write = s_valid_i && s_ready_o;
  assign read = int'(stored_q) >= SEGMENT && (!m_valid_o || m_ready_i);
  assign segment_end = read && last_word && last_run;

  // verilator lint_off PINCONNECTEMPTY
  gw_counter #(
    .COUNT(RUN)
  ) u_word (
    .clk,
    .rst_n,
    .step_i(read),
    .value_o(word),
    .next_o(),
    .last_o(last_word)
  );
  gw_counter #(
    .COUNT(OUT_RUNS)
  ) u_run (
    .clk,
    .rst_n,
    .step_i(read && last_word),
    .value_o(),
    .next_o(next_run),
    .last_o(last_run)
  );
  // verilator lint_on PINCONNECTEMPTY

  gw_table #(
    .WIDTH(ADDRESS_BITS),
    .DEPTH(OUT_RUNS),
    .BLOCK(BLOCK),
    .CONTENTS(SOURCES)
  ) u_sources (
    .clk,
    .load_i('0),
    .address_i(next_run),
    .data_o(source)
  );
  gw_ram #(
    .WIDTH(WIDTH),
    .DEPTH(DEPTH),
    .BLOCK(BLOCK)
  ) u_ring (
    .clk,
    .write_i(write),
    .write_address_i(write_address_q),
    .write_data_i(s_data_i),
    .read_i(read),
    .read_address_i(segment_address_q + source + ADDRESS_BITS'(word)),
    .read_data_o(m_data_o)
  );

  always_ff @(posedge clk) begin
    if (!rst_n) begin
      stored_q <= '0;
      write_address_q <= '0;
      segment_address_q <= '0;
      m_valid_o <= 1'b0;
    end else begin
      stored_q <= stored_q + (ADDRESS_BITS + 1)'(int'(write) - (segment_end ? SEGMENT : 0));
      m_valid_o <= read || (m_valid_o && !m_ready_i);
      if (write) write_address_q <= write_address_q + 1'b1;
      if (segment_end) segment_address_q <= segment_address_q + ADDRESS_BITS'(SEGMENT);
    end
  end
endmodule
