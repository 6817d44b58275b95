// SPDX-License-Identifier: Apache-2.0
// The registers (registers.yaml lists them) and the order of a command's phases: build, then one sweep or the two
// of exact mode. A command with a setting out of range, or a search without a tree, is refused. Writes are
// ignored while a command runs. A phase has ended when quiet_i has held for eight cycles.
module gw_knn_control
  import gw_knn_pkg::*;
  import gw_knn_registers_pkg::*;
#(
  parameter int BRANCHES = 2,
  parameter int CHANNELS = 2
) (
  input logic clk,
  input logic rst_n,

  input logic write_i,
  input logic [5:0] write_address_i,
  input logic [31:0] write_data_i,
  input logic [5:0] read_address_i,
  output logic [31:0] read_data_o,
  output logic irq_o,

  output settings_t settings_o,
  output sweep_t sweep_o,
  output inner_t root_o,
  output logic build_start_o,
  output logic sweep_start_o,
  input logic quiet_i,
  input logic heap_full_i,
  input logic memory_error_i
);
  function automatic logic allowed(int register, logic [31:0] value);
    logic single;
    single = $countones(value[5:0]) == 1;
    case (register)
      REG_POINTS, REG_QUERIES: return value != 0 && value <= 1 << 19;
      REG_K, REG_GROUP_SIZE: return value != 0 && value <= 16;
      REG_LEAF_POINTS: return value >= 16 && value <= 64;
      REG_REACH: return value <= 255;
      REG_SPAN: return value <= 32767;
      REG_CHUNK_LINES: return value != 0 && value <= 255;
      REG_BURST_WORDS: return single && value <= 16;
      REG_CACHED: return value <= 1;
      REG_BRANCHES: return value != 0 && value <= BRANCHES;
      REG_CHANNELS: return single && value <= CHANNELS;
      default: return value[8:0] == '0;  // an address
    endcase
  endfunction

  enum logic [1:0] {
    IDLE,
    CHECK,
    BUILD,
    SEARCH
  } state_q;
  logic [REG_CHANNELS:REG_POINTS] valid_q;
  logic [31:0] build_cycles_q, search_cycles_q;
  logic [3:0] quiet_q;
  logic builds_q, searches_q, exact_q, has_tree_q, refused_q, full_q, failed_q, writes;

  assign writes = write_i && state_q == IDLE;

  always_ff @(posedge clk) begin
    if (writes) begin
      for (int r = REG_POINTS; r <= REG_CHANNELS; r++)
      if (write_address_i == 6'(r)) valid_q[r] <= allowed(r, write_data_i);
      case (32'(write_address_i))
        REG_POINTS: settings_o.points <= count_t'(write_data_i);
        REG_QUERIES: settings_o.queries <= count_t'(write_data_i);
        REG_POINTS_AT: settings_o.points_at <= write_data_i[31:9];
        REG_QUERIES_AT: settings_o.queries_at <= write_data_i[31:9];
        REG_RESULTS_AT: settings_o.results_at <= write_data_i[31:9];
        REG_NODES_AT: settings_o.nodes_at <= write_data_i[31:9];
        REG_HEAP_AT: settings_o.heap_at <= write_data_i[31:9];
        REG_HEAP_END: settings_o.heap_end <= write_data_i[31:9];
        REG_K: settings_o.k <= 5'(write_data_i);
        REG_LEAF_POINTS: settings_o.leaf_points <= 7'(write_data_i);
        REG_REACH: settings_o.reach <= 8'(write_data_i);
        REG_GROUP_SIZE: settings_o.group_size <= 5'(write_data_i);
        REG_SPAN: settings_o.span <= 15'(write_data_i);
        REG_CHUNK_LINES: settings_o.chunk_lines <= 8'(write_data_i);
        REG_BURST_WORDS: settings_o.burst_words <= 5'(write_data_i);
        REG_CACHED: settings_o.cached <= write_data_i[0];
        REG_BRANCHES: settings_o.branch_mask <= ~(MAX_BRANCHES'('1) << write_data_i[3:0]);
        REG_CHANNELS: settings_o.channel_mask <= 5'(write_data_i) - 1'b1;
        default: ;
      endcase
    end
    if (!rst_n) valid_q <= '0;
  end

  always_ff @(posedge clk) begin
    build_start_o <= '0;
    sweep_start_o <= '0;
    quiet_q <= quiet_i && !quiet_q[3] ? quiet_q + 1'b1 : '0;
    if (memory_error_i) failed_q <= 1'b1;
    unique case (state_q)
      IDLE:
      if (writes && write_address_i == 6'(REG_COMMAND)) begin
        exact_q <= write_data_i[REG_COMMAND_EXACT_BIT];
        searches_q <= write_data_i[REG_COMMAND_SEARCH_BIT];
        builds_q <= write_data_i[REG_COMMAND_BUILD_BIT];
        irq_o <= '0;
        refused_q <= '0;
        full_q <= '0;
        failed_q <= '0;
        build_cycles_q <= '0;
        search_cycles_q <= '0;
        if (write_data_i[REG_COMMAND_BUILD_BIT] || write_data_i[REG_COMMAND_SEARCH_BIT]) state_q <= CHECK;
      end
      CHECK: begin
        quiet_q <= '0;
        if (!(&valid_q) || !builds_q && !has_tree_q) begin
          irq_o <= '1;
          refused_q <= '1;
          state_q <= IDLE;
        end else begin
          build_start_o <= builds_q;
          sweep_start_o <= !builds_q;
          if (builds_q)
            root_o <= '{inner: 1'b1, crowding: crowding_of(settings_o.points), address: {settings_o.nodes_at, 4'b0}};
          sweep_o <= exact_q && !builds_q ? MEASURE : NEARBY;
          state_q <= builds_q ? BUILD : SEARCH;
        end
      end
      BUILD: begin
        build_cycles_q <= build_cycles_q + 1'b1;
        if (quiet_q[3]) begin
          full_q <= heap_full_i;
          has_tree_q <= !heap_full_i && !failed_q;
          builds_q <= 1'b0;
          irq_o <= !searches_q || heap_full_i || failed_q;
          state_q <= !searches_q || heap_full_i || failed_q ? IDLE : CHECK;
        end
      end
      SEARCH: begin
        search_cycles_q <= search_cycles_q + 1'b1;
        if (quiet_q[3]) begin
          sweep_start_o <= sweep_o == MEASURE;
          irq_o <= sweep_o != MEASURE;
          sweep_o <= sweep_o == MEASURE ? WITHIN : NEARBY;
          if (sweep_o != MEASURE) state_q <= IDLE;
        end
      end
    endcase
    if (!rst_n) begin
      state_q <= IDLE;
      build_start_o <= '0;
      sweep_start_o <= '0;
      irq_o <= '0;
      has_tree_q <= '0;
      refused_q <= '0;
      full_q <= '0;
      failed_q <= '0;
      build_cycles_q <= '0;
      search_cycles_q <= '0;
    end
  end

  always_comb begin
    read_data_o = '0;
    case (32'(read_address_i))
      REG_STATUS: begin
        read_data_o[REG_STATUS_BUSY_BIT] = state_q != IDLE;
        read_data_o[REG_STATUS_REFUSED_BIT] = refused_q;
        read_data_o[REG_STATUS_HEAP_FULL_BIT] = full_q;
        read_data_o[REG_STATUS_MEMORY_ERROR_BIT] = failed_q;
      end
      REG_BUILD_CYCLES: read_data_o = build_cycles_q;
      REG_SEARCH_CYCLES: read_data_o = search_cycles_q;
      default: ;
    endcase
  end
endmodule
