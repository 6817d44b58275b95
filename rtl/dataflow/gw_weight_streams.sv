// SPDX-License-Identifier: Apache-2.0
// Reads STREAMS runs of DRAM over and over, each into its own queue, with all PORTS 64-bit AXI4 ports in step,
// so that any one stream can have the whole bandwidth. Stream s is WORDS[s] words from word STARTS[s] on.
// Part p of word n lies at the byte base_i + p * STRIPE_BYTES + 8 * n.
// Streams take turns, and one asks for up to BURST words only when its queue has room for them, so a stalled
// stream never holds up another. error_o stays high from a refused read until reset.
module gw_weight_streams #(
  parameter int STREAMS = 2,
  parameter int PORTS = 2,
  parameter int BURST = 128,
  parameter int DEPTH = 512,
  parameter int STRIPE_BYTES = 4096,
  parameter logic [STREAMS-1:0][31:0] STARTS = {32'd256, 32'd0},
  parameter logic [STREAMS-1:0][31:0] WORDS = {32'd5, 32'd200},
  localparam int WIDTH = 64 * PORTS
) (
  input logic clk,
  input logic rst_n,
  input logic [31:0] base_i,
  output logic error_o,
  output logic [STREAMS-1:0][WIDTH-1:0] m_data_o,
  output logic [STREAMS-1:0] m_valid_o,
  input logic [STREAMS-1:0] m_ready_i,

  output logic [PORTS-1:0][31:0] m_axi_araddr,
  output logic [PORTS-1:0][7:0] m_axi_arlen,
  output logic [PORTS-1:0][2:0] m_axi_arsize,
  output logic [PORTS-1:0][1:0] m_axi_arburst,
  output logic [PORTS-1:0] m_axi_arvalid,
  input logic [PORTS-1:0] m_axi_arready,
  input logic [PORTS-1:0][63:0] m_axi_rdata,
  input logic [PORTS-1:0][1:0] m_axi_rresp,
  input logic [PORTS-1:0] m_axi_rlast,
  input logic [PORTS-1:0] m_axi_rvalid,
  output logic [PORTS-1:0] m_axi_rready
);
  if (BURST > DEPTH || BURST > 256) begin : g_bad_burst
    $error("gw_weight_streams: BURST must be at most DEPTH and 256");
  end

  localparam int TAG_BITS = STREAMS > 1 ? $clog2(STREAMS) : 1;
  localparam int WORD_BITS = $clog2(STRIPE_BYTES / 8 + 1);
  // More would only make a hungry stream wait behind the others.
  localparam int OUTSTANDING = 2;
  // Lets one port run ahead while another waits for its row of DRAM.
  localparam int SLACK = 32;
  typedef logic [$clog2(DEPTH + 1)-1:0] count_t;
  typedef logic [WORD_BITS-1:0] word_t;

  word_t places[STREAMS], place_q;
  count_t lengths[STREAMS], length_q;
  logic [STREAMS-1:0] wants;
  logic [TAG_BITS-1:0] turn, tag_q;
  logic [PORTS-1:0] asking_q, taken, errors, arrived;
  logic [PORTS-1:0][63:0] word;
  // verilator lint_off UNUSEDSIGNAL
  logic [PORTS-1:0][TAG_BITS-1:0] tags;
  // verilator lint_on UNUSEDSIGNAL
  logic ask;

  assign ask = asking_q == '0 && wants[turn];

  // verilator lint_off PINCONNECTEMPTY
  gw_counter #(
    .COUNT(STREAMS)
  ) u_turn (
    .clk,
    .rst_n,
    .step_i(asking_q == '0),
    .value_o(turn),
    .next_o(),
    .last_o()
  );

  always_ff @(posedge clk) begin
    if (ask) begin
      place_q <= places[turn];
      length_q <= lengths[turn];
      tag_q <= turn;
    end
    asking_q <= !rst_n ? '0 : ask ? '1 : asking_q & ~taken;
    error_o <= rst_n && (error_o || errors != '0);
  end

  for (genvar p = 0; p < PORTS; p++) begin : g_port
    logic [63:0] data;
    logic [TAG_BITS-1:0] tag;
    logic valid, ready;

    gw_axi_reader #(
      .LENGTH_BITS($bits(count_t)),
      .TAG_BITS(TAG_BITS),
      .MAX_BURST(BURST),
      .OUTSTANDING(OUTSTANDING)
    ) u_reader (
      .clk,
      .rst_n,
      .cmd_valid_i(asking_q[p]),
      .cmd_ready_o(taken[p]),
      .cmd_words_i(length_q),
      .cmd_tag_i(tag_q),
      .cmd_address_i(base_i + 32'(p * STRIPE_BYTES) + (32'(place_q) << 3)),
      .valid_o(valid),
      .ready_i(ready),
      .data_o(data),
      .tag_o(tag),
      .last_o(),
      .error_o(errors[p]),
      .m_axi_araddr(m_axi_araddr[p]),
      .m_axi_arlen(m_axi_arlen[p]),
      .m_axi_arsize(m_axi_arsize[p]),
      .m_axi_arburst(m_axi_arburst[p]),
      .m_axi_arvalid(m_axi_arvalid[p]),
      .m_axi_arready(m_axi_arready[p]),
      .m_axi_rdata(m_axi_rdata[p]),
      .m_axi_rresp(m_axi_rresp[p]),
      .m_axi_rlast(m_axi_rlast[p]),
      .m_axi_rvalid(m_axi_rvalid[p]),
      .m_axi_rready(m_axi_rready[p])
    );
    gw_fifo #(
      .WIDTH(TAG_BITS + 64),
      .DEPTH(SLACK)
    ) u_slack (
      .clk,
      .rst_n,
      .s_data_i({tag, data}),
      .s_valid_i(valid),
      .s_ready_o(ready),
      .m_data_o({tags[p], word[p]}),
      .m_valid_o(arrived[p]),
      .m_ready_i(&arrived)
    );
  end

  for (genvar s = 0; s < STREAMS; s++) begin : g_stream
    localparam int BURSTS = (WORDS[s] + BURST - 1) / BURST;
    localparam int FIRST = STARTS[s];
    localparam int LAST = FIRST + (BURSTS - 1) * BURST;
    count_t free_q;
    logic asks, delivers, room;

    assign asks = ask && turn == s;
    assign delivers = &arrived && tags[0] == s;
    assign lengths[s] = count_t'(places[s] == word_t'(LAST) ? WORDS[s] - (BURSTS - 1) * BURST : BURST);
    assign wants[s] = free_q >= count_t'(BURST);

    gw_loop #(
      .BITS(WORD_BITS),
      .FIRST(FIRST),
      .STEP(BURST),
      .LAST(LAST)
    ) u_place (
      .clk,
      .rst_n,
      .step_i(asks),
      .value_o(places[s]),
      .wrap_o()
    );
    gw_fifo #(
      .WIDTH(WIDTH),
      .DEPTH(DEPTH),
      .BLOCK(1)
    ) u_queue (
      .clk,
      .rst_n,
      .s_data_i(word),
      .s_valid_i(delivers),
      .s_ready_o(room),
      .m_data_o(m_data_o[s]),
      .m_valid_o(m_valid_o[s]),
      .m_ready_i(m_ready_i[s])
    );

    always_ff @(posedge clk) begin
      free_q <= rst_n ? free_q - (asks ? lengths[s] : '0) + count_t'(m_valid_o[s] && m_ready_i[s]) : count_t'(DEPTH);
      if (rst_n && delivers)
        assert (room)
        else $error("gw_weight_streams: a word was lost");
    end
  end
  // verilator lint_on PINCONNECTEMPTY
endmodule
