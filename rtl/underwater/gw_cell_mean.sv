// SPDX-License-Identifier: Apache-2.0
// Averages an RGB raster down by CELL in each direction:
//   out[y][x] = round(mean of in[CELL*y +: CELL][CELL*x +: CELL]), halves rounding up, per 8-bit channel.
// A beat carries LANES pixels, leftmost lowest, and may straddle two cells. One beat is taken per cycle
// unless the output is stalled, and a mean leaves four cycles after the beat that completes its cell.
module gw_cell_mean #(
  parameter int WIDTH = 1920,
  parameter int CELL = 6,
  parameter int LANES = 4
) (
  input logic clk,
  input logic rst_n,
  input logic [LANES*24-1:0] s_data_i,
  input logic s_valid_i,
  output logic s_ready_o,
  output logic [23:0] m_data_o,
  output logic m_valid_o,
  input logic m_ready_i
);
  if (LANES < 1 || LANES > CELL || CELL > 64) begin : g_bad_cell
    $error("gw_cell_mean: 1 <= LANES <= CELL <= 64 must hold");
  end
  if (WIDTH % CELL != 0 || WIDTH % LANES != 0 || WIDTH < 3 * CELL) begin : g_bad_width
    $error("gw_cell_mean: WIDTH must be a multiple of CELL and of LANES, and at least three cells");
  end

  localparam int COLUMNS = WIDTH / CELL;
  localparam int AREA = CELL * CELL;
  localparam int ROOM_BITS = $clog2(CELL + 1);
  localparam int STRIP_BITS = 8 + $clog2(CELL);
  localparam int SUM_BITS = 8 + $clog2(AREA);
  // With this many fractional bits, the product's error stays below 1/AREA, so the division is exact.
  localparam int SHIFT = SUM_BITS + $clog2(AREA);
  localparam logic [SHIFT+7:0] RECIPROCAL = (SHIFT + 8)'(((64'd1 << SHIFT) - 1) / 64'(AREA) + 1);

  // The stages move together: split the beat, finish a strip (one row of a cell), add the strips, divide.
  logic advance, take;
  logic split_valid_q, split_closes_q, strip_valid_q, strip_first_q, strip_last_q, sum_valid_q, sum_last_q;
  logic [ROOM_BITS-1:0] room_q;  // pixels that the open cell still lacks in this row
  logic closes, strip_done, last_column, last_row;
  logic [$clog2(COLUMNS)-1:0] column, strip_column_q, sum_column_q;
  logic [(CELL > 1 ? $clog2(CELL) : 1)-1:0] row;
  logic [2:0][SUM_BITS-1:0] above, sum_q;

  assign advance = !m_valid_o || m_ready_i;
  assign s_ready_o = advance;
  assign take = s_valid_i && advance;
  assign closes = LANES == CELL || room_q <= ROOM_BITS'(LANES);
  assign strip_done = advance && split_valid_q && split_closes_q;

  // verilator lint_off PINCONNECTEMPTY
  gw_counter #(
    .COUNT(COLUMNS)
  ) u_column (
    .clk,
    .rst_n,
    .step_i(strip_done),
    .value_o(column),
    .next_o(),
    .last_o(last_column)
  );
  gw_counter #(
    .COUNT(CELL)
  ) u_row (
    .clk,
    .rst_n,
    .step_i(strip_done && last_column),
    .value_o(row),
    .next_o(),
    .last_o(last_row)
  );
  // verilator lint_on PINCONNECTEMPTY

  gw_ram #(
    .WIDTH(3 * SUM_BITS),
    .DEPTH(COLUMNS)
  ) u_sums (
    .clk,
    .write_i(sum_valid_q),
    .write_address_i(sum_column_q),
    .write_data_i(sum_q),
    .read_i(strip_done),
    .read_address_i(column),
    .read_data_o(above)
  );

  always_ff @(posedge clk) begin
    if (!rst_n) begin
      room_q <= ROOM_BITS'(CELL);
      split_valid_q <= 1'b0;
      strip_valid_q <= 1'b0;
      sum_valid_q <= 1'b0;
      m_valid_o <= 1'b0;
    end else if (advance) begin
      if (take) room_q <= room_q - ROOM_BITS'(LANES) + (closes ? ROOM_BITS'(CELL) : '0);
      split_valid_q <= s_valid_i;
      strip_valid_q <= strip_done;
      sum_valid_q <= strip_valid_q;
      m_valid_o <= sum_valid_q && sum_last_q;
    end
    if (advance) begin
      split_closes_q <= closes;
      strip_column_q <= column;
      strip_first_q <= row == '0;
      strip_last_q <= last_row;
      sum_column_q <= strip_column_q;
      sum_last_q <= strip_last_q;
    end
  end

  for (genvar c = 0; c < 3; c++) begin : g_channel
    // The beat's pixels that belong to the open cell (head) and to the next (tail).
    logic [STRIP_BITS-1:0] head_d, head_q, tail_d, tail_q, open_q, strip_q;

    always_comb begin
      head_d = '0;
      tail_d = '0;
      for (int lane = 0; lane < LANES; lane++) begin
        head_d += ROOM_BITS'(lane) < room_q ? STRIP_BITS'(s_data_i[24*lane+8*c+:8]) : '0;
        tail_d += ROOM_BITS'(lane) < room_q ? '0 : STRIP_BITS'(s_data_i[24*lane+8*c+:8]);
      end
    end

    always_ff @(posedge clk) begin
      if (!rst_n) open_q <= '0;
      else if (advance && split_valid_q) open_q <= split_closes_q ? tail_q : open_q + head_q;
      if (advance) begin
        head_q <= head_d;
        tail_q <= tail_d;
        strip_q <= open_q + head_q;
        sum_q[c] <= SUM_BITS'(strip_q) + (strip_first_q ? SUM_BITS'(AREA / 2) : above[c]);
        m_data_o[8*c+:8] <= 8'((SHIFT + 8)'(sum_q[c]) * RECIPROCAL >> SHIFT);
      end
    end
  end
endmodule
