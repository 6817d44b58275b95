// Parts whose costs are known by construction, in a pipeline of valid bits that stalls as one.
(* keep_hierarchy *)
module gw_leaf #(parameter int Width = 4, parameter int Key = 0) (
    input logic clk, enable, input logic [Width-1:0] a, b, output logic [Width-1:0] y);
  always_ff @(posedge clk) if (enable) y <= Key != 0 ? a + b : a ^ b;
endmodule

module gw_chain (input logic clk, enable, input logic [7:0] a, output logic [7:0] y);
  logic [7:0] stage[7];
  assign {stage[0], y} = {a, stage[6]};
  for (genvar i = 0; i < 6; i++) begin : g
    gw_leaf #(.Width(8), .Key(i % 2)) leaf (.clk, .enable, .a(stage[i]), .b(a), .y(stage[i+1]));
  end
endmodule

module gw_table (input logic clk, enable, input logic [9:0] address, output logic [17:0] word);
  logic [17:0] rom[1024];
  initial $readmemh("table.hex", rom);
  always_ff @(posedge clk) if (enable) word <= rom[address];
endmodule

module gw_product (input logic [17:0] a, input logic [7:0] b, output logic [25:0] y);
  assign y = a * b;
endmodule

module gw_parts (
    input logic clk, rst_n,
    input logic [17:0] s_axis_tdata, input logic s_axis_tvalid, output logic s_axis_tready,
    output logic [25:0] m_axis_tdata, output logic m_axis_tvalid, input logic m_axis_tready);
  logic [7:0] mixed;
  logic [17:0] word;
  logic [25:0] product;
  logic [3:0] warm;
  wire enable = s_axis_tvalid && s_axis_tready;
  assign s_axis_tready = !m_axis_tvalid || m_axis_tready;
  gw_chain chain (.clk, .enable, .a(s_axis_tdata[7:0]), .y(mixed));
  gw_table lookup (.clk, .enable, .address(s_axis_tdata[17:8]), .word);
  gw_product multiply (.a(word), .b(mixed), .y(product));
  always_ff @(posedge clk) begin
    if (s_axis_tready) m_axis_tvalid <= s_axis_tvalid && warm[3];
    if (enable) {m_axis_tdata, warm} <= {product, warm + 4'(!warm[3])};
    if (!rst_n || &warm) {m_axis_tvalid, warm} <= 0;  // a reset that depends on its register is no loop
  end
endmodule
