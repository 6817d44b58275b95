// SPDX-License-Identifier: Apache-2.0
// y_o = tanh(x_i) by odd symmetry: equal segments cover magnitudes below 4, and TAIL the rest.
// With SLOPED, a word of the image TABLE holds a segment's slope (10 fraction bits) above its first value (two
// more fraction bits than y_o, with the rounding half added). Otherwise it holds the segment's one value.
// Stage k works when step_i[k] is high and holds otherwise.
(* keep_hierarchy *)
module gw_trainer_tanh
  import gw_trainer_pkg::*;
#(
  parameter int WORD = 18,
  parameter int FRACTION = 14,
  parameter bit SLOPED = 1,
  parameter int SEGMENT_BITS = 6,
  parameter int TAIL = 16379,
  parameter TABLE = "tanh.hex",
  localparam int LATENCY = tanh_latency(SLOPED)
) (
  input logic clk,
  input logic [LATENCY-1:0] step_i,
  input logic signed [WORD-1:0] x_i,
  output logic signed [FRACTION+1:0] y_o
);
  if (WORD < FRACTION + 4 || SEGMENT_BITS + int'(SLOPED) > FRACTION + 2) begin : g_bad_format
    $error("gw_trainer_tanh: WORD must be at least FRACTION + 4, and FRACTION + 2 must hold SEGMENT_BITS");
  end
  localparam int OFFSET_BITS = FRACTION + 2 - SEGMENT_BITS;

  logic [LATENCY-2:0] negative_q;
  logic [LATENCY-2:1] beyond_q;
  logic [WORD-1:0] magnitude_q;
  logic [SEGMENT_BITS-1:0] segment;
  logic [FRACTION:0] value_q;
  logic signed [FRACTION+1:0] unsigned_y;

  assign segment = SEGMENT_BITS'(magnitude_q >> OFFSET_BITS);

  if (SLOPED) begin : g_sloped
    localparam int SLOPE_FRACTION = 10, EXTRA = 2, START_BITS = FRACTION + EXTRA + 1;
    localparam int LINE_BITS = FRACTION + SLOPE_FRACTION + 1;

    (* rom_style = "logic" *) logic [SLOPE_FRACTION+START_BITS:0] lines[2**SEGMENT_BITS];
    logic [SLOPE_FRACTION:0] slope_q;
    logic [START_BITS-1:0] start_q, start_again_q;
    logic [OFFSET_BITS-1:0] offset_q;
    logic [LINE_BITS-1:0] rise_q;

    initial $readmemh(TABLE, lines);
    always_ff @(posedge clk) begin
      if (step_i[1]) begin
        {slope_q, start_q} <= lines[segment];
        offset_q <= OFFSET_BITS'(magnitude_q);
      end
      if (step_i[2]) begin
        rise_q <= LINE_BITS'(slope_q * offset_q);
        start_again_q <= start_q;
      end
      if (step_i[3])
        value_q <= (FRACTION + 1)'((start_again_q + START_BITS'(rise_q >> SLOPE_FRACTION - EXTRA)) >> EXTRA);
    end
  end else begin : g_flat
    logic [FRACTION:0] values[2**SEGMENT_BITS];

    initial $readmemh(TABLE, values);
    always_ff @(posedge clk) if (step_i[1]) value_q <= values[segment];
  end

  assign unsigned_y = beyond_q[LATENCY-2] ? (FRACTION + 2)'(TAIL) : {1'b0, value_q};

  // Complementing and adding one negates in a single carry chain.
  always_ff @(posedge clk) begin
    if (step_i[0]) begin
      negative_q[0] <= x_i[WORD-1];
      magnitude_q <= (x_i ^ {WORD{x_i[WORD-1]}}) + WORD'(x_i[WORD-1]);
    end
    if (step_i[1]) begin
      negative_q[1] <= negative_q[0];
      beyond_q[1] <= |magnitude_q[WORD-1:FRACTION+2];
    end
    for (int k = 2; k < LATENCY - 1; k++) begin
      if (step_i[k]) begin
        negative_q[k] <= negative_q[k-1];
        beyond_q[k] <= beyond_q[k-1];
      end
    end
    if (step_i[LATENCY-1]) begin
      y_o <= (unsigned_y ^ {(FRACTION + 2) {negative_q[LATENCY-2]}}) + (FRACTION + 2)'(negative_q[LATENCY-2]);
    end
  end
endmodule
