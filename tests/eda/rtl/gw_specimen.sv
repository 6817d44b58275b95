// A two-stage stream that adds an offset, a register file and a DRAM copier, with faults to switch on.
// Registers: 0 offset, 4 fault, 8 copy source, 12 copy target, 16 words per burst, 20 bursts (starts the copy).
// Reads: 0 offset, 4 a register without reset, 8 bus error seen, 12 copy done.
module gw_specimen (
    input logic clk, rst_n,
    input logic [75:0] s_axis_tdata, input logic s_axis_tvalid, s_axis_tlast, output logic s_axis_tready,
    output logic [75:0] m_axis_tdata, output logic m_axis_tvalid, m_axis_tlast, input logic m_axis_tready,
    input logic [7:0] s_axil_awaddr, s_axil_araddr, input logic [31:0] s_axil_wdata, input logic [3:0] s_axil_wstrb,
    input logic s_axil_awvalid, s_axil_wvalid, s_axil_bready, s_axil_arvalid, s_axil_rready,
    output logic s_axil_awready, s_axil_wready, s_axil_bvalid, s_axil_arready, s_axil_rvalid,
    output logic [31:0] s_axil_rdata, output logic [1:0] s_axil_bresp, s_axil_rresp,
    output logic [31:0] rd_araddr, wr_awaddr, output logic [7:0] rd_arlen, wr_awlen,
    output logic [2:0] rd_arsize, wr_awsize, output logic [1:0] rd_arburst, wr_awburst,
    output logic rd_arvalid, rd_rready, wr_awvalid, wr_wvalid, wr_wlast, wr_bready,
    input logic rd_arready, rd_rvalid, rd_rlast, wr_awready, wr_wready, wr_bvalid,
    input logic [127:0] rd_rdata, output logic [127:0] wr_wdata, output logic [15:0] wr_wstrb,
    input logic [1:0] rd_rresp, wr_bresp,
    output logic irq
);
  typedef enum int {None, Stuck, DropsValid, Repeats, Asserts} fault_e;
  logic [31:0] regs[8], unreset, asked, posted, answered;
  logic [75:0] middle_tdata;
  logic middle_tvalid, middle_tready, middle_tlast, bus_error;
  logic [7:0] image[1];
  initial $readmemh("specimen.hex", image);

  assign s_axis_tready = !middle_tvalid || middle_tready;
  assign middle_tready = (!m_axis_tvalid || m_axis_tready) && regs[1] != Stuck;
  always_ff @(posedge clk) begin
    if (s_axis_tready) {middle_tvalid, middle_tlast, middle_tdata} <= {s_axis_tvalid, s_axis_tlast, s_axis_tdata};
    if (regs[1] == DropsValid) m_axis_tvalid <= 0;
    if (middle_tready && !(regs[1] == Repeats && m_axis_tvalid && !middle_tvalid))
      {m_axis_tvalid, m_axis_tlast, m_axis_tdata} <= {middle_tvalid, middle_tlast, middle_tdata + 76'(regs[0])};
    if (!rst_n) {middle_tvalid, m_axis_tvalid} <= 0;
    assert (regs[1] != Asserts) else $error("the specimen objects");
  end

  assign s_axil_awready = s_axil_awvalid && s_axil_wvalid && !s_axil_bvalid;
  assign {s_axil_wready, s_axil_arready, s_axil_bresp, s_axil_rresp} = {s_axil_awready, !s_axil_rvalid, 4'b0};
  always_ff @(posedge clk) begin
    s_axil_bvalid <= s_axil_awready || s_axil_bvalid && !s_axil_bready;
    s_axil_rvalid <= s_axil_rvalid ? !s_axil_rready : s_axil_arvalid;
    if (s_axil_awready) regs[s_axil_awaddr[4:2]] <= s_axil_wdata;
    if (s_axil_awready && s_axil_awaddr[7]) unreset <= 0;
    if (s_axil_arready)
      case (s_axil_araddr)
        0: s_axil_rdata <= regs[0];
        4: s_axil_rdata <= unreset;
        8: s_axil_rdata <= 32'(bus_error);
        12: s_axil_rdata <= 32'(irq);
        default: s_axil_rdata <= 32'(image[0]);
      endcase
    asked <= asked + 32'(rd_arvalid && rd_arready);
    posted <= posted + 32'(wr_awvalid && wr_awready);
    answered <= answered + 32'(wr_bvalid);
    bus_error <= bus_error || wr_bvalid && wr_bresp != 0 || rd_rvalid && rd_rresp != 0;
    if (!rst_n) begin
      {s_axil_bvalid, s_axil_rvalid, asked, posted, answered, bus_error} <= 0;
      regs <= '{default: 0};
    end
  end

  // The source is read with a gap after each burst when its address is odd.
  assign rd_araddr = (regs[2] & ~1) + asked * (regs[4] * 16 << regs[2][0]);
  assign wr_awaddr = regs[3] + posted * regs[4] * 16;
  assign {rd_arlen, rd_arsize, rd_arburst, wr_awlen, wr_awsize, wr_awburst} = {2{8'(regs[4] - 1), 3'd4, 2'd1}};
  assign {rd_arvalid, wr_awvalid} = {asked < regs[5], posted < regs[5]};
  assign {wr_wvalid, wr_wlast, wr_wdata, rd_rready} = {rd_rvalid, rd_rlast, rd_rdata, wr_wready};
  assign {wr_wstrb, wr_bready} = {16'h7fff, 1'b1};
  assign irq = regs[5] != 0 && answered == regs[5];
endmodule
