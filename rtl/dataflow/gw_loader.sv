// Turns AXI-Lite writes of whole words into writes of the reloadable tables, one cycle later.
// A write of part of a word changes nothing and answers SLVERR. Every read gives SIGNATURE, which names the
// layout of the tables, so that a host can check that its writes belong to this design.
module gw_loader
  import gw_dataflow_pkg::*;
#(
    parameter int          ADDRESS_BITS = 12,
    parameter logic [31:0] SIGNATURE    = 0
) (
    input  logic                    clk,
    input  logic                    rst_n,
    // verilator lint_off UNUSEDSIGNAL
    input  logic [ADDRESS_BITS-1:0] s_axil_awaddr,
    input  logic [ADDRESS_BITS-1:0] s_axil_araddr,
    // verilator lint_on UNUSEDSIGNAL
    input  logic                    s_axil_awvalid,
    output logic                    s_axil_awready,
    input  logic [            31:0] s_axil_wdata,
    input  logic [             3:0] s_axil_wstrb,
    input  logic                    s_axil_wvalid,
    output logic                    s_axil_wready,
    output logic [             1:0] s_axil_bresp,
    output logic                    s_axil_bvalid,
    input  logic                    s_axil_bready,
    input  logic                    s_axil_arvalid,
    output logic                    s_axil_arready,
    output logic [            31:0] s_axil_rdata,
    output logic [             1:0] s_axil_rresp,
    output logic                    s_axil_rvalid,
    input  logic                    s_axil_rready,
    output load_t                   load_o
);
  assign s_axil_wready  = s_axil_awready;
  assign s_axil_arready = !s_axil_rvalid;
  assign s_axil_rdata   = SIGNATURE;
  assign s_axil_rresp   = 2'b00;

  always_ff @(posedge clk) begin
    s_axil_awready <= rst_n && s_axil_awvalid && s_axil_wvalid && !s_axil_awready && !s_axil_bvalid;
    s_axil_bvalid  <= rst_n && (s_axil_awready || (s_axil_bvalid && !s_axil_bready));
    s_axil_rvalid  <= rst_n && (s_axil_rvalid ? !s_axil_rready : s_axil_arvalid);
    if (s_axil_awready) s_axil_bresp <= &s_axil_wstrb ? 2'b00 : 2'b10;
    load_o <= '{valid: rst_n && s_axil_awready && &s_axil_wstrb, address: 26'(s_axil_awaddr >> 2), data: s_axil_wdata};
  end
endmodule
