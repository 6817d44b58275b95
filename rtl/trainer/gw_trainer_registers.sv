// SPDX-License-Identifier: Apache-2.0
// The host's registers, which registers.yaml lists, and the sample memory that it fills through them.
// While busy_i, only a request to stop is heeded. sample_o follows read_i and index_i two cycles later, and holds.
module gw_trainer_registers
  import gw_trainer_registers_pkg::*;
#(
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
    start_o <= '0;
    row_full_q <= '0;
    shift_weight_o <= '0;
    shift_velocity_o <= '0;
    stop_o <= write_i && int'(write_address_i) == REG_CONTROL && write_data_i[REG_CONTROL_STOP_BIT];
    last_sample_o <= INDEX_BITS'(count_q - 1'b1);
    read_q <= read_i;
    if (read_q) sample_o <= stored;
    if (row_full_q && full) refused_q <= 1'b1;
    else if (row_full_q) count_q <= count_q + 1'b1;
    if (epoch_i) epoch_q <= epoch_q + 1'b1;
    if (bus_error_i) bus_error_q <= 1'b1;
    if (finish_i) begin
      irq_o <= 1'b1;
      converged_q <= converged_i;
      interrupted_q <= !converged_i && !at_limit_o;
    end

    if (writes) begin
      case (int'(write_address_i))
        REG_CONTROL: begin
          if (!write_data_i[REG_CONTROL_STOP_BIT]) begin
            irq_o <= '0;
            converged_q <= '0;
            interrupted_q <= '0;
          end
          if (write_data_i[REG_CONTROL_FORGET_BIT]) begin
            count_q <= '0;
            column_q <= '0;
            refused_q <= '0;
            bus_error_q <= '0;
          end else if (write_data_i[REG_CONTROL_START_BIT] && (count_q == '0 || column_q != '0 || refused_q)) begin
            irq_o <= '1;
            refused_q <= '1;
          end else start_o <= write_data_i[REG_CONTROL_START_BIT];
        end
        REG_SAMPLE: begin
          row_q <= {value, row_q[COLUMNS-1:1]};
          row_full_q <= column_q == $bits(column_q)'(COLUMNS - 1);
          column_q <= column_q == $bits(column_q)'(COLUMNS - 1) ? '0 : column_q + 1'b1;
        end
        REG_WEIGHT: begin
          shift_weight_o <= 1'b1;
          weight_o <= state;
        end
        REG_VELOCITY: begin
          shift_velocity_o <= 1'b1;
          velocity_o <= state;
        end
        REG_ROTATE: begin
          shift_weight_o <= 1'b1;
          shift_velocity_o <= 1'b1;
          weight_o <= head_weight_i;
          velocity_o <= head_velocity_i;
        end
        REG_EPOCH: epoch_q <= write_data_i;
        REG_EPOCH_LIMIT: epoch_limit_q <= write_data_i;
        REG_SQUARED_LIMIT: squared_limit_o[31:0] <= write_data_i;
        REG_SQUARED_LIMIT + 1: squared_limit_o[63:32] <= write_data_i;
        REG_LARGEST_LIMIT: largest_limit_o <= write_data_i;
        REG_BASE: base_o <= {write_data_i[31:2], 2'b00};
        default: ;
      endcase
    end
    if (!rst_n) begin
      start_o <= '0;
      row_full_q <= '0;
      count_q <= '0;
      column_q <= '0;
      irq_o <= '0;
      converged_q <= '0;
      interrupted_q <= '0;
      refused_q <= '0;
      bus_error_q <= '0;
      epoch_q <= '0;
      epoch_limit_q <= '0;
      base_o <= '0;
      squared_limit_o <= '1;
      largest_limit_o <= '1;
    end
  end

  always_comb begin
    read_data_o = '0;
    case (int'(read_address_i))
      REG_STATUS: begin
        read_data_o[REG_STATUS_BUSY_BIT] = busy_i || start_o;
        read_data_o[REG_STATUS_DONE_BIT] = irq_o;
        read_data_o[REG_STATUS_CONVERGED_BIT] = converged_q;
        read_data_o[REG_STATUS_INTERRUPTED_BIT] = interrupted_q;
        read_data_o[REG_STATUS_REFUSED_BIT] = refused_q;
        read_data_o[REG_STATUS_BUS_ERROR_BIT] = bus_error_q;
      end
      REG_SAMPLE: read_data_o = 32'(count_q);
      REG_WEIGHT: read_data_o = 32'(head_weight_i);
      REG_VELOCITY: read_data_o = 32'(head_velocity_i);
      REG_EPOCH: read_data_o = epoch_q;
      REG_SQUARED: read_data_o = squared_i[31:0];
      REG_SQUARED + 1: read_data_o = squared_i[63:32];
      default: ;
    endcase
    for (int k = 0; k < OUTPUTS; k++) if (read_address_i == 6'(REG_LARGEST + k)) read_data_o = 32'(largest_i[k]);
  end
endmodule
