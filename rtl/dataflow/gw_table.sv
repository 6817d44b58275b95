// SPDX-License-Identifier: Apache-2.0
// data_o = CONTENTS[address_i], one cycle later, from block RAM (BLOCK) or LUTs.
// With SLICE > 0 a fixed table is a memory for each SLICE bits, so that synthesis cannot fold its rows.
// With LOAD_BASE >= 0 the table is writable: bits 32c+31 .. 32c of row r are word
// LOAD_BASE + c * 2**ADDRESS_BITS + r of load_i, and LOAD_BASE is a multiple of 2**ADDRESS_BITS.
module gw_table
  import gw_dataflow_pkg::*;
#(
  parameter int WIDTH = 4,
  parameter int DEPTH = 2,
  parameter bit BLOCK = 0,
  parameter int SLICE = 0,
  parameter int LOAD_BASE = -1,
  parameter logic [DEPTH-1:0][WIDTH-1:0] CONTENTS = 0,
  localparam int ADDRESS_BITS = DEPTH > 1 ? $clog2(DEPTH) : 1
) (
  // verilator lint_off UNUSEDSIGNAL
  input logic clk,
  input load_t load_i,
  input logic [ADDRESS_BITS-1:0] address_i,
  // verilator lint_on UNUSEDSIGNAL
  output logic [WIDTH-1:0] data_o
);
  if (LOAD_BASE < 0 && DEPTH == 1) begin : g_constant
    assign data_o = CONTENTS[0];
  end else begin : g_stored
    localparam int CHUNK = LOAD_BASE >= 0 ? 32 : SLICE > 0 ? SLICE : WIDTH;

    for (genvar c = 0; c < ceil_div(WIDTH, CHUNK); c++) begin : g_chunk
      localparam int BITS = smaller(CHUNK, WIDTH - c * CHUNK);

      if (BLOCK) begin : g_memory
        (* ram_style = "block", no_rw_check *) logic [BITS-1:0] rows[DEPTH];
      end else if (LOAD_BASE < 0) begin : g_memory
        (* rom_style = "logic" *) logic [BITS-1:0] rows[DEPTH];
      end else begin : g_memory
        (* ram_style = "distributed", no_rw_check *) logic [BITS-1:0] rows[2**ADDRESS_BITS];
      end

      // By pages, because slang copies the whole of a constant each time that it is indexed.
      for (genvar first = 0; first < DEPTH; first += 64) begin : g_page
        localparam int ROWS = smaller(64, DEPTH - first);
        localparam logic [ROWS-1:0][WIDTH-1:0] PAGE = CONTENTS[first+:ROWS];

        initial for (int r = 0; r < ROWS; r++) g_memory.rows[first+r] = PAGE[r][c*CHUNK+:BITS];
      end

      if (LOAD_BASE >= 0) begin : g_write
        always @(posedge clk) begin
          if (load_i.valid && load_i.address >> ADDRESS_BITS == 26'((LOAD_BASE >> ADDRESS_BITS) + c)) begin
            g_memory.rows[ADDRESS_BITS'(load_i.address)] <= BITS'(load_i.data);
          end
        end
      end

      always_ff @(posedge clk) data_o[c*CHUNK+:BITS] <= g_memory.rows[address_i];
    end
  end
endmodule
