// SPDX-License-Identifier: Apache-2.0
// Eight queues, one for each trace code, that turn a node's scattered points into bursts. The points of code c
// go, in their order, to the lines from block_i + c * stride_i on. A queue is sent whenever it holds
// burst_words_i words (a power of two), and to its end once finishing_i is set. A burst's words leave no later
// than its request. The queues lie side by side in four banks, so any four points are stored in one cycle.
module gw_knn_queues
  import gw_knn_pkg::*;
(
  input logic clk,
  input logic rst_n,

  input logic start_i,
  input line_t block_i,
  input logic [13:0] stride_i,
  input logic [4:0] burst_words_i,
  input logic finishing_i,
  output logic drained_o,
  output count_t [7:0] counts_o,

  input logic [3:0] take_i,
  input logic [2:0] code_i,
  input slot_t [3:0] slots_i,
  output logic hold_o,

  output logic data_valid_o,
  output word_t data_o,  // straight from block RAM
  output logic m_burst_valid_o,
  input logic m_burst_ready_i,
  output burst_t m_burst_o
);
  slot_t [3:0] slots_q;
  logic [3:0] take_q;
  logic [2:0] code_q, sending_q;
  logic [7:0] tail_q;
  count_t count;

  assign count = counts_o[code_i];

  always_ff @(posedge clk) begin
    take_q <= take_i;
    code_q <= code_i;
    tail_q <= count[7:0];
    slots_q <= slots_i;
    if (take_i != '0) for (int c = 0; c < 8; c++) if (code_i == 3'(c)) counts_o[c] <= count + 20'($countones(take_i));
    if (start_i) counts_o <= '0;
  end

  enum logic [1:0] {
    PICK,
    SIZE,
    COPY,
    REQUEST
  } state_q;
  logic [17:0] sent_q[8], head_q, first_q;  // in words
  logic [6:0] waiting_q[8];
  logic [7:0] sendable, crowded;
  logic [4:0] next_words, words_q, left_q;
  logic [16:0] offset_q;
  line_t line_q;
  logic finishing_q;

  assign next_words = waiting_q[sending_q] < 7'(burst_words_i) ? 5'(waiting_q[sending_q]) : burst_words_i;

  for (genvar bank = 0; bank < 4; bank++) begin : g_bank
    logic [1:0] rank, source;
    logic writes;
    assign rank = 2'(bank) - tail_q[1:0];
    always_comb begin
      automatic logic [2:0] earlier = '0;
      writes = '0;
      source = '0;
      for (int i = 0; i < 4; i++) begin
        if (take_q[i] && earlier == 3'(rank)) begin
          writes = 1'b1;
          source = 2'(i);
        end
        earlier += 3'(take_q[i]);
      end
    end
    gw_ram #(
      .WIDTH(64),
      .DEPTH(512),
      .BLOCK(1)
    ) u_ram (
      .clk,
      .write_i(writes),
      .write_address_i({code_q, 6'((tail_q + 8'(3 - bank)) >> 2)}),
      .write_data_i(slots_q[source]),
      .read_i(state_q == COPY),
      .read_address_i({sending_q, head_q[5:0]}),
      .read_data_o(data_o[64*bank+:64])
    );
  end

  for (genvar c = 0; c < 8; c++) begin : g_queue
    assign sendable[c] = finishing_q ? waiting_q[c] != '0 : waiting_q[c] >= 7'(burst_words_i);
    assign crowded[c] = waiting_q[c][5];
    always_ff @(posedge clk) begin
      waiting_q[c] <= counts_o[c][8:2] + 7'(finishing_i && counts_o[c][1:0] != '0) - sent_q[c][6:0];
      if (state_q == COPY && sending_q == 3'(c)) sent_q[c] <= head_q + 1'b1;
      if (start_i) sent_q[c] <= '0;
    end
  end

  always_ff @(posedge clk) begin
    finishing_q <= finishing_i;
    hold_o <= crowded != '0;
    drained_o <= finishing_i && finishing_q && state_q == PICK && sendable == '0 && !m_burst_valid_o;
    data_valid_o <= state_q == COPY;
    if (m_burst_ready_i) m_burst_valid_o <= 1'b0;
    unique case (state_q)
      PICK: begin
        sending_q <= lowest_of(sendable);
        if (sendable != '0) state_q <= SIZE;
      end
      SIZE: begin
        words_q <= next_words;
        left_q <= next_words;
        head_q <= sent_q[sending_q];
        first_q <= sent_q[sending_q];
        offset_q <= (sending_q[0] ? 17'(stride_i) : '0) + (sending_q[1] ? 17'(stride_i) << 1 : '0)
            + (sending_q[2] ? 17'(stride_i) << 2 : '0);
        state_q <= COPY;
      end
      COPY: begin
        head_q <= head_q + 1'b1;
        left_q <= left_q - 1'b1;
        line_q <= block_i + 23'(offset_q);
        if (left_q == 5'd1) state_q <= REQUEST;
      end
      REQUEST:
      if (!m_burst_valid_o) begin
        m_burst_valid_o <= 1'b1;
        m_burst_o <= '{address: {line_q, 4'b0} + 27'(first_q), words: words_q};
        state_q <= PICK;
      end
    endcase
    if (!rst_n || start_i) begin
      state_q <= PICK;
      m_burst_valid_o <= '0;
      data_valid_o <= '0;
    end
  end
endmodule
