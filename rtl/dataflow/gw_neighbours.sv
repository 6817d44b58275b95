// SPDX-License-Identifier: Apache-2.0
// For linear resizing: takes runs of RUN words, and gives each word of the oldest run beside that of the next.
// SCHEDULE has a row for each of OUT_RUNS output runs: its weight, and in two bits how many input runs are done
// with after it. With a weight of 0 the next run is not waited for, and m_second_o is undefined.
// Runs go to two banks in turn, so both are read at once. A word can leave two cycles after it arrives.
module gw_neighbours
  import gw_dataflow_pkg::*;
#(
  parameter int WIDTH = 8,
  parameter int RUN = 2,
  parameter int OUT_RUNS = 2,
  parameter int WEIGHT_BITS = 2,
  parameter int DEPTH = 8,
  parameter bit BLOCK = 0,
  parameter logic [OUT_RUNS*(WEIGHT_BITS+2)-1:0] SCHEDULE = 8'b1010_0000
) (
  input logic clk,
  input logic rst_n,
  input logic [WIDTH-1:0] s_data_i,
  input logic s_valid_i,
  output logic s_ready_o,
  output logic [WIDTH-1:0] m_data_o,
  output logic [WIDTH-1:0] m_second_o,
  output logic [WEIGHT_BITS-1:0] m_weight_o,
  output logic m_valid_o,
  input logic m_ready_i
);
  localparam int ADDRESS_BITS = $clog2(DEPTH);

  if (DEPTH != 2 ** ADDRESS_BITS || DEPTH < RUN) begin : g_bad_depth
    $error("gw_neighbours: DEPTH must be a power of two that holds a run");
  end

  logic [bits_for(64'(RUN) - 1)-1:0] word;
  logic [bits_for(64'(OUT_RUNS) - 1)-1:0] next_run;
  logic [WEIGHT_BITS-1:0] weight;
  logic [1:0] done, has_room, has_word;
  logic [1:0][WIDTH-1:0] words;
  logic write, read, last_in, last_out;
  logic write_bank_q, oldest_bank_q, output_bank_q;

  assign s_ready_o = has_room[write_bank_q];
  assign write = s_valid_i && s_ready_o;
  assign read = has_word[oldest_bank_q] && (weight == 0 || has_word[!oldest_bank_q]) && (!m_valid_o || m_ready_i);
  assign m_data_o = words[output_bank_q];
  assign m_second_o = words[!output_bank_q];

  // verilator lint_off PINCONNECTEMPTY
  gw_counter #(
    .COUNT(RUN)
  ) u_word_in (
    .clk,
    .rst_n,
    .step_i(write),
    .value_o(),
    .next_o(),
    .last_o(last_in)
  );
  gw_counter #(
    .COUNT(RUN)
  ) u_word_out (
    .clk,
    .rst_n,
    .step_i(read),
    .value_o(word),
    .next_o(),
    .last_o(last_out)
  );
  gw_counter #(
    .COUNT(OUT_RUNS)
  ) u_run (
    .clk,
    .rst_n,
    .step_i(read && last_out),
    .value_o(),
    .next_o(next_run),
    .last_o()
  );
  // verilator lint_on PINCONNECTEMPTY

  gw_table #(
    .WIDTH(WEIGHT_BITS + 2),
    .DEPTH(OUT_RUNS),
    .CONTENTS(SCHEDULE)
  ) u_schedule (
    .clk,
    .load_i('0),
    .address_i(next_run),
    .data_o({weight, done})
  );

  for (genvar b = 0; b < 2; b++) begin : g_bank
    logic [ADDRESS_BITS:0] stored_q;
    logic [ADDRESS_BITS-1:0] write_address_q, run_address_q;
    logic written, released;

    assign has_room[b] = !stored_q[ADDRESS_BITS];
    assign has_word[b] = stored_q > (ADDRESS_BITS + 1)'(word);
    assign written = write && write_bank_q == 1'(b);
    assign released = read && last_out && (done == 2 || (done == 1 && oldest_bank_q == 1'(b)));

    gw_ram #(
      .WIDTH(WIDTH),
      .DEPTH(DEPTH),
      .BLOCK(BLOCK)
    ) u_ring (
      .clk,
      .write_i(written),
      .write_address_i(write_address_q),
      .write_data_i(s_data_i),
      .read_i(read),
      .read_address_i(run_address_q + ADDRESS_BITS'(word)),
      .read_data_o(words[b])
    );

    always_ff @(posedge clk) begin
      if (!rst_n) begin
        stored_q <= '0;
        write_address_q <= '0;
        run_address_q <= '0;
      end else begin
        stored_q <= stored_q + (ADDRESS_BITS + 1)'(int'(written) - (released ? RUN : 0));
        if (written) write_address_q <= write_address_q + 1'b1;
        if (released) run_address_q <= run_address_q + ADDRESS_BITS'(RUN);
      end
    end
  end

  always_ff @(posedge clk) begin
    if (read) begin
      m_weight_o <= weight;
      output_bank_q <= oldest_bank_q;
    end
    if (!rst_n) begin
      write_bank_q <= 1'b0;
      oldest_bank_q <= 1'b0;
      m_valid_o <= 1'b0;
    end else begin
      if (write && last_in) write_bank_q <= !write_bank_q;
      if (read && last_out && done == 1) oldest_bank_q <= !oldest_bank_q;
      m_valid_o <= read || (m_valid_o && !m_ready_i);
    end
  end
endmodule
