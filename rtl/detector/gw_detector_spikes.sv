// SPDX-License-Identifier: Apache-2.0
// Keeps the spike maps, and gives each lane the spike under a weight's tap, seven cycles after add_i.
// A tap outside a lane's patch lies in a neighbour's, so the word is moved by a lane; zeros enter at the edge.
// The first layer reads the binner's frames. A layer's spikes are stored in the order in which they come.
module gw_detector_spikes
  import gw_detector_config_pkg::*;
  import gw_detector_pkg::*;
(
  input logic clk,

  // verilator lint_off UNUSEDSIGNAL
  input logic begins_i,
  input logic first_i,
  input shape_t shape_i,
  input map_t map_i,

  input logic add_i,
  input logic [5:0] tap_i,
  input work_t work_i,
  // verilator lint_on UNUSEDSIGNAL
  output logic [LANES-1:0] spikes_o,

  output logic [FRAME_ADDRESS_BITS-1:0] frame_address_o,
  input logic [LANES-1:0] frame_data_i,

  input logic store_i,
  input logic [LANES-1:0] store_data_i
);
  if (SPIKE_ADDRESS_BITS > 16) begin : g_bad_depth
    $error("gw_detector_spikes: FRAME_WORDS and SPIKE_WORDS must be at most 65536");
  end
  localparam int STORE_BITS = index_bits(SPIKE_WORDS);

  typedef struct packed {logic above, below, left, right;} side_t;

  logic [1:0] ky, kx;
  logic [10:0] y;
  logic [6:0] x;
  side_t side, side_q[7];
  logic [9:0] channel_q, y_q;
  logic [5:0] x_q, last_x;
  logic [3:0] step_q;
  logic [3:0] read_q;
  logic [SPIKE_ADDRESS_BITS-1:0] position_q, channel_start_q, step_start_q, offset_q, start_q, address_q;
  logic [STORE_BITS-1:0] store_address_q;
  logic [LANES-1:0] stored, word_q, moved_q;

  assign ky = tap_i[5:2] < 3 ? 2'd0 : tap_i[5:2] < 6 ? 2'd1 : 2'd2;
  assign kx = tap_i[5:2] inside {0, 3, 6} ? 2'd0 : tap_i[5:2] inside {1, 4, 7} ? 2'd1 : 2'd2;
  assign last_x = ~(6'h3f << shape_i.width_shift);
  assign y = 11'(work_i.y) << shape_i.halves;
  assign x = 7'(work_i.x) << shape_i.halves;
  assign side = '{
          above: ky == 0 && y == '0,
          below: ky == 2 && y == 11'(shape_i.last_in_row),
          left: kx == 0 && x == '0,
          right: kx == 2 && x == 7'(last_x)
      };
  assign frame_address_o = FRAME_ADDRESS_BITS'(address_q);

  always_ff @(posedge clk) begin
    read_q <= {read_q[2:0], add_i};
    side_q[0] <= side;
    for (int i = 1; i < 7; i++) side_q[i] <= side_q[i-1];

    channel_q <= {work_i.group, tap_i[1:0]};
    step_q <= work_i.step;
    y_q <= side.above ? shape_i.last_in_row : side.below ? '0 : 10'(y) + 10'(ky) - 1'b1;
    x_q <= (6'(x) + 6'(kx) - 1'b1) & last_x;

    position_q <= SPIKE_ADDRESS_BITS'(16'(y_q) << shape_i.width_shift | 16'(x_q));
    channel_start_q <= SPIKE_ADDRESS_BITS'(channel_q) * SPIKE_ADDRESS_BITS'(map_i.plane);
    step_start_q <= SPIKE_ADDRESS_BITS'(map_i.in_base) + SPIKE_ADDRESS_BITS'(step_q);

    offset_q <= position_q * SPIKE_ADDRESS_BITS'(map_i.pitch);
    start_q <= channel_start_q + step_start_q;

    address_q <= start_q + offset_q;

    word_q <= first_i ? frame_data_i : stored;
    moved_q <= side_q[5].above ? word_q << COLUMNS : side_q[5].below ? word_q >> COLUMNS : word_q;

    if (store_i) store_address_q <= store_address_q + 1'b1;
    if (begins_i) store_address_q <= STORE_BITS'(map_i.out_base);
  end

  for (genvar row = 0; row < ROWS; row++) begin : g_row
    logic [COLUMNS-1:0] line;
    assign line = moved_q[row*COLUMNS+:COLUMNS];
    assign spikes_o[row*COLUMNS+:COLUMNS] = side_q[6].left ? line << 1 : side_q[6].right ? line >> 1 : line;
  end

  gw_ram #(
    .WIDTH(LANES),
    .DEPTH(SPIKE_WORDS),
    .BLOCK(1)
  ) u_maps (
    .clk,
    .write_i(store_i),
    .write_address_i(store_address_q),
    .write_data_i(store_data_i),
    .read_i(read_q[3] && !first_i),
    .read_address_i(STORE_BITS'(address_q)),
    .read_data_o(stored)
  );
endmodule
