// SPDX-License-Identifier: Apache-2.0
// Bins events into the spike frames of one window, an event a cycle.
// A beat is {2'b0, marker, polarity, y[13:0], x[13:0], microseconds[31:0]}; a marker only tells the time. The
// first beat starts the first window, and time may wrap. A beat past the window's end closes it and waits:
// full_o then holds, and data_o follows address_i by a cycle, until release_i starts to wipe the frames.
// An event that comes late counts in the current step. One outside the sensor only pulses outside_o.
module gw_detector_binner
  import gw_detector_config_pkg::*;
  import gw_detector_pkg::*;
(
  input logic clk,
  input logic rst_n,
  // verilator lint_off UNUSEDSIGNAL
  input load_t load_i,
  input logic loaded_i,

  input logic [63:0] s_data_i,
  // verilator lint_on UNUSEDSIGNAL
  input logic s_valid_i,
  output logic s_ready_o,
  output logic outside_o,

  output logic full_o,
  input logic release_i,
  input logic [FRAME_ADDRESS_BITS-1:0] address_i,
  output logic [LANES-1:0] data_o
);
  if (CELL_SHIFT < 1 || CELL_SHIFT > 7 || COLUMNS << CELL_SHIFT < SENSOR_WIDTH
      || ROWS * CELL_ROWS << CELL_SHIFT < SENSOR_HEIGHT) begin : g_bad_canvas
    $error("gw_detector_binner: CELL_SHIFT must be from 1 to 7, and the lanes' patches must cover the sensor");
  end

  localparam int COLUMN_BITS = index_bits(COLUMNS), CELL_ROW_BITS = index_bits(ROWS * CELL_ROWS);

  typedef struct packed {
    logic marker;
    logic polarity;
    logic [13:0] y;
    logic [13:0] x;
    logic [31:0] stamp;
  } event_t;
  typedef struct packed {
    logic valid;
    logic [index_bits(ROWS)-1:0] row;
    logic [COLUMN_BITS-1:0] column;
  } lane_t;
  typedef enum logic [1:0] {
    WIPE,
    FILL,
    SETTLE,
    FULL
  } state_t;

  state_t state_q;
  event_t next;
  logic offered, looked_at, later, collides, on_sensor, take, timed_q, wiped;
  logic [3:0] step_q, last_step_q;
  logic [31:0] step_length_q, step_end_q;
  logic [2*CELL_SHIFT:0] pixel, pixel_q;
  logic [FRAME_ADDRESS_BITS-1:0] wipe_address, address_q[3];
  logic [index_bits(ROWS)-1:0] lane_row;
  logic [index_bits(CELL_ROWS)-1:0] cell_row;
  logic [LANES-1:0] marked;
  lane_t lane_q[3];

  gw_fifo #(
    .WIDTH($bits(event_t)),
    .DEPTH(32)
  ) u_queue (
    .clk,
    .rst_n,
    .s_data_i($bits(event_t)'(s_data_i)),
    .s_valid_i,
    .s_ready_o,
    .m_data_o(next),
    .m_valid_o(offered),
    .m_ready_i(take)
  );

  // Events at the same pixel of their cells may share a word, which must be written before it is read again.
  assign pixel = {next.polarity, next.y[CELL_SHIFT-1:0], next.x[CELL_SHIFT-1:0]};
  assign collides = lane_q[0].valid && pixel == pixel_q;
  assign looked_at = offered && state_q == FILL && timed_q;
  assign later = $signed(next.stamp - step_end_q) >= 0;
  assign take = looked_at && !later && !collides;
  assign on_sensor = 15'(next.x) < 15'(SENSOR_WIDTH) && 15'(next.y) < 15'(SENSOR_HEIGHT);
  assign full_o = state_q == FULL;

  always_comb begin
    lane_row = '0;
    cell_row = '0;
    for (int i = 0; i < ROWS * CELL_ROWS; i++) begin
      if (CELL_ROW_BITS'(next.y >> CELL_SHIFT) == CELL_ROW_BITS'(i)) begin
        lane_row = $bits(lane_row)'(i / CELL_ROWS);
        cell_row = $bits(cell_row)'(i % CELL_ROWS);
      end
    end
  end

  // verilator lint_off PINCONNECTEMPTY
  gw_counter #(
    .COUNT(FRAME_WORDS)
  ) u_wipe (
    .clk,
    .rst_n,
    .step_i(state_q == WIPE && loaded_i),
    .value_o(wipe_address),
    .next_o(),
    .last_o(wiped)
  );
  // verilator lint_on PINCONNECTEMPTY

  always_ff @(posedge clk) begin
    if (load_i.valid && load_i.section == TIMING) {last_step_q, step_length_q} <= load_i.data[35:0];
    case (state_q)
      WIPE: if (wiped) state_q <= FILL;
      FILL: if (looked_at && later && step_q == last_step_q) state_q <= SETTLE;
      SETTLE: if (!lane_q[0].valid && !lane_q[1].valid) state_q <= FULL;
      default: if (release_i) state_q <= WIPE;
    endcase
    if (!timed_q) begin
      step_end_q <= next.stamp + step_length_q;
      timed_q <= offered && loaded_i;
    end else if (looked_at && later) begin
      step_end_q <= step_end_q + step_length_q;
      step_q <= step_q == last_step_q ? '0 : step_q + 1'b1;
    end

    pixel_q <= pixel;
    outside_o <= take && !next.marker && !on_sensor;
    lane_q[0] <= '{
        valid: take && !next.marker && on_sensor,
        row: lane_row,
        column: COLUMN_BITS'(next.x >> CELL_SHIFT)
    };
    address_q[0] <= FRAME_ADDRESS_BITS'(int'({next.y[0], next.x[0], next.polarity}) * INPUT_POSITIONS
        + (int'({cell_row, next.y[CELL_SHIFT-1:0]}) >> 1 << CELL_SHIFT - 1) + (int'(next.x[CELL_SHIFT-1:0]) >> 1));
    // The step only changes on a cycle that takes nothing, so it is still that of the event.
    address_q[1] <= FRAME_ADDRESS_BITS'(int'(address_q[0]) * STEPS + int'(step_q));
    address_q[2] <= address_q[1];
    lane_q[1] <= lane_q[0];
    lane_q[2] <= lane_q[1];
    if (!rst_n) begin
      state_q <= WIPE;
      timed_q <= '0;
      step_q <= '0;
      outside_o <= '0;
      lane_q[0].valid <= '0;
      lane_q[1].valid <= '0;
      lane_q[2].valid <= '0;
    end
  end

  for (genvar row = 0; row < ROWS; row++) begin : g_mark
    assign marked[row*COLUMNS+:COLUMNS] = int'(lane_q[2].row) == row ? COLUMNS'(1) << lane_q[2].column : '0;
  end

  gw_ram #(
    .WIDTH(LANES),
    .DEPTH(FRAME_WORDS),
    .BLOCK(1)
  ) u_frames (
    .clk,
    .write_i(state_q == WIPE || lane_q[2].valid),
    .write_address_i(state_q == WIPE ? wipe_address : address_q[2]),
    .write_data_i(state_q == WIPE ? '0 : data_o | marked),
    .read_i(full_o || lane_q[1].valid),
    .read_address_i(full_o ? address_i : address_q[1]),
    .read_data_o(data_o)
  );
endmodule
