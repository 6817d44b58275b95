// SPDX-License-Identifier: Apache-2.0
// A 32-bit AXI-Lite subordinate as a plain bus of word addresses.
// write_o pulses for one cycle, from registers, with its address and data. read_data_i must follow
// read_address_o within the cycle. Only whole aligned words move: anything else is answered with SLVERR.
module gw_axil_bus #(
  parameter int ADDRESS_BITS = 12
) (
  input logic clk,
  input logic rst_n,

  input logic [ADDRESS_BITS-1:0] s_axil_awaddr,
  input logic s_axil_awvalid,
  output logic s_axil_awready,
  input logic [31:0] s_axil_wdata,
  input logic [3:0] s_axil_wstrb,
  input logic s_axil_wvalid,
  output logic s_axil_wready,
  output logic [1:0] s_axil_bresp,
  output logic s_axil_bvalid,
  input logic s_axil_bready,
  input logic [ADDRESS_BITS-1:0] s_axil_araddr,
  input logic s_axil_arvalid,
  output logic s_axil_arready,
  output logic [31:0] s_axil_rdata,
  output logic [1:0] s_axil_rresp,
  output logic s_axil_rvalid,
  input logic s_axil_rready,

  output logic write_o,
  output logic [ADDRESS_BITS-3:0] write_address_o,
  output logic [31:0] write_data_o,
  output logic [ADDRESS_BITS-3:0] read_address_o,
  input logic [31:0] read_data_i
);
  if (ADDRESS_BITS < 3) begin : g_bad_address_bits
    $error("gw_axil_bus: ADDRESS_BITS must be at least 3");
  end
  localparam logic [1:0] OKAY = 2'b00, SLVERR = 2'b10;

  logic whole;
  assign whole = &s_axil_wstrb && s_axil_awaddr[1:0] == '0;
  assign s_axil_wready = s_axil_awready;
  assign s_axil_arready = !s_axil_rvalid;
  assign read_address_o = s_axil_araddr[ADDRESS_BITS-1:2];

  always_ff @(posedge clk) begin
    // Address and data are taken together, on the cycle after both are seen.
    s_axil_awready <= s_axil_awvalid && s_axil_wvalid && !s_axil_awready && !s_axil_bvalid;
    s_axil_bvalid <= s_axil_awready || s_axil_bvalid && !s_axil_bready;
    write_o <= s_axil_awready && whole;
    if (s_axil_awready) begin
      write_address_o <= s_axil_awaddr[ADDRESS_BITS-1:2];
      write_data_o <= s_axil_wdata;
      s_axil_bresp <= whole ? OKAY : SLVERR;
    end

    s_axil_rvalid <= s_axil_rvalid ? !s_axil_rready : s_axil_arvalid;
    if (s_axil_arready) begin
      s_axil_rdata <= read_data_i;
      s_axil_rresp <= s_axil_araddr[1:0] == '0 ? OKAY : SLVERR;
    end
    if (!rst_n) begin
      s_axil_awready <= '0;
      s_axil_bvalid <= '0;
      s_axil_rvalid <= '0;
      write_o <= '0;
    end
  end
endmodule
