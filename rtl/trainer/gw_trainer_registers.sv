// SPDX-License-Identifier: Apache-2.0
// The host's registers, which docs/trainer.md lists, and the sample memory that it fills through them.
// While busy_i, only a request to stop is heeded. sample_o follows read_i and index_i two cycles later, and holds.
module gw_trainer_registers #(
  parameter int COLUMNS = 3,
  parameter int OUTPUTS = 1,
  parameter int FRACTION = 14,
  parameter int STATE_BITS = 30,
  parameter int MAX_SAMPLES = 128,
  localparam int SIGNAL = FRACTION + 2,
  localparam int INDEX_BITS = $clog2(MAX_SAMPLES)
) (
  input logic clk,
  input logic rst_n,
  input logic write_i,
  input logic [5:0] write_address_i,
  input logic [31:0] write_data_i,
  input logic [5:0] read_address_i,
  output logic [31:0] read_data_o,
  output logic irq_o,

  output logic start_o,
  output logic stop_o,
  output logic [INDEX_BITS-1:0] last_sample_o,
  output logic at_limit_o,
  input logic busy_i,
  input logic finish_i,
  input logic epoch_i,
  output logic [31:0] base_o,
  input logic bus_error_i,

  output logic [63:0] squared_limit_o,
  output logic [31:0] largest_limit_o,
  input logic [63:0] squared_i,
  input logic [FRACTION+2:0] largest_i[OUTPUTS],
  input logic converged_i,

  output logic shift_weight_o,
  output logic shift_velocity_o,
  output logic signed [STATE_BITS-1:0] weight_o,
  output logic signed [STATE_BITS-1:0] velocity_o,
  input logic signed [STATE_BITS-1:0] head_weight_i,
  input logic signed [STATE_BITS-1:0] head_velocity_i,

  input logic read_i,
  input logic [INDEX_BITS-1:0] index_i,
  output logic [COLUMNS-1:0][SIGNAL-1:0] sample_o
);
  if (OUTPUTS > 32) begin : g_bad_outputs
    $error("gw_trainer_registers: OUTPUTS must be at most 32");
  end
  typedef enum logic [5:0] {
    Control,
    Sample,
    Weight,
    Velocity,
    Rotate,
    Epoch,
    EpochLimit,
    SquaredLimitLow,
    SquaredLimitHigh,
    LargestLimit,
    Base,
    SquaredLow,
    SquaredHigh
  } address_e;
  localparam int START = 0, STOP = 1, FORGET = 2, LARGEST = 32;

  logic [31:0] epoch_q, epoch_limit_q;
  logic [INDEX_BITS:0] count_q;
  logic [$clog2(COLUMNS)-1:0] column_q;
  logic [COLUMNS-1:0][SIGNAL-1:0] row_q, stored;
  logic signed [SIGNAL-1:0] value;
  logic signed [STATE_BITS-1:0] state;
  logic writes, row_full_q, read_q, converged_q, interrupted_q, refused_q, bus_error_q, full;

  assign writes = write_i && !busy_i;
  assign full = count_q == (INDEX_BITS + 1)'(MAX_SAMPLES);
  assign at_limit_o = epoch_q >= epoch_limit_q;

  gw_trainer_saturate #(
    .IN_BITS(32),
    .OUT_BITS(SIGNAL)
  ) u_value (
    .x_i(write_data_i),
    .y_o(value)
  );
  gw_trainer_saturate #(
    .IN_BITS(32),
    .OUT_BITS(STATE_BITS)
  ) u_state (
    .x_i(write_data_i),
    .y_o(state)
  );
  gw_ram #(
    .WIDTH(COLUMNS * SIGNAL),
    .DEPTH(MAX_SAMPLES),
    .BLOCK(1)
  ) u_samples (
    .clk,
    .write_i(row_full_q && !full),
    .write_address_i(INDEX_BITS'(count_q)),
    .write_data_i(row_q),
    .read_i,
    .read_address_i(index_i),
    .read_data_o(stored)
  );

  always_ff @(posedge clk) begin
    {start_o, row_full_q, shift_weight_o, shift_velocity_o} <= '0;
    stop_o <= write_i && write_address_i == Control && write_data_i[STOP];
    last_sample_o <= INDEX_BITS'(count_q - 1'b1);
    read_q <= read_i;
    if (read_q) sample_o <= stored;
    if (row_full_q && full) refused_q <= 1'b1;
    else if (row_full_q) count_q <= count_q + 1'b1;
    if (epoch_i) epoch_q <= epoch_q + 1'b1;
    if (bus_error_i) bus_error_q <= 1'b1;
    if (finish_i) {irq_o, converged_q, interrupted_q} <= {1'b1, converged_i, !converged_i && !at_limit_o};

    if (writes) begin
      case (write_address_i)
        Control: begin
          {irq_o, converged_q, interrupted_q} <= {irq_o, converged_q, interrupted_q} & {3{write_data_i[STOP]}};
          if (write_data_i[FORGET]) {count_q, column_q, refused_q, bus_error_q} <= '0;
          else if (write_data_i[START] && (count_q == '0 || column_q != '0 || refused_q)) {irq_o, refused_q} <= '1;
          else start_o <= write_data_i[START];
        end
        Sample: begin
          row_q <= {value, row_q[COLUMNS-1:1]};
          row_full_q <= column_q == $bits(column_q)'(COLUMNS - 1);
          column_q <= column_q == $bits(column_q)'(COLUMNS - 1) ? '0 : column_q + 1'b1;
        end
        Weight: {shift_weight_o, weight_o} <= {1'b1, state};
        Velocity: {shift_velocity_o, velocity_o} <= {1'b1, state};
        Rotate: {shift_weight_o, shift_velocity_o, weight_o, velocity_o} <= {2'b11, head_weight_i, head_velocity_i};
        Epoch: epoch_q <= write_data_i;
        EpochLimit: epoch_limit_q <= write_data_i;
        SquaredLimitLow: squared_limit_o[31:0] <= write_data_i;
        SquaredLimitHigh: squared_limit_o[63:32] <= write_data_i;
        LargestLimit: largest_limit_o <= write_data_i;
        Base: base_o <= {write_data_i[31:2], 2'b00};
        default: ;
      endcase
    end
    if (!rst_n) begin
      {start_o, row_full_q, count_q, column_q, irq_o, converged_q, interrupted_q, refused_q, bus_error_q} <= '0;
      {epoch_q, epoch_limit_q, base_o} <= '0;
      {squared_limit_o, largest_limit_o} <= '1;
    end
  end

  always_comb begin
    case (read_address_i)
      Control: read_data_o = 32'({bus_error_q, refused_q, interrupted_q, converged_q, irq_o, busy_i || start_o});
      Sample: read_data_o = 32'(count_q);
      Weight: read_data_o = 32'(head_weight_i);
      Velocity: read_data_o = 32'(head_velocity_i);
      Epoch: read_data_o = epoch_q;
      SquaredLow: read_data_o = squared_i[31:0];
      SquaredHigh: read_data_o = squared_i[63:32];
      default: read_data_o = '0;
    endcase
    for (int k = 0; k < OUTPUTS; k++) if (read_address_i == 6'(LARGEST + k)) read_data_o = 32'(largest_i[k]);
  end
endmodule
