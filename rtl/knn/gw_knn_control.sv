// SPDX-License-Identifier: Apache-2.0
// The registers (docs/knn.md lists them) and the order of a command's phases: build, then one sweep or the two
// of exact mode. A command with a setting out of range, or a search without a tree, is refused. Writes are
// ignored while a command runs. A phase has ended when quiet_i has held for eight cycles.
module gw_knn_control
  import gw_knn_pkg::*;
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
  typedef enum int {
    Command,
    Status,
    BuildCycles,
    SearchCycles,
    Points,
    Queries,
    PointsAt,
    QueriesAt,
    ResultsAt,
    NodesAt,
    HeapAt,
    HeapEnd,
    K,
    LeafPoints,
    Reach,
    GroupSize,
    Span,
    ChunkLines,
    BurstWords,
    Cached,
    Branches,
    Channels,
    Registers
  } register_t;

  function automatic logic allowed(int register, logic [31:0] value);
    logic single;
    single = $countones(value[5:0]) == 1;
    case (register)
      Points, Queries: return value != 0 && value <= 1 << 19;
      K, GroupSize: return value != 0 && value <= 16;
      LeafPoints: return value >= 16 && value <= 64;
      Reach: return value <= 255;
      Span: return value <= 32767;
      ChunkLines: return value != 0 && value <= 255;
      BurstWords: return single && value <= 16;
      Cached: return value <= 1;
      Branches: return value != 0 && value <= BRANCHES;
      Channels: return single && value <= CHANNELS;
      default: return value[8:0] == '0;  // an address
    endcase
  endfunction

  enum logic [1:0] {
    Idle,
    Check,
    Build,
    Search
  } state_q;
  logic [Registers-1:Points] valid_q;
  logic [31:0] build_cycles_q, search_cycles_q;
  logic [3:0] calm_q;
  logic builds_q, searches_q, exact_q, planted_q, refused_q, full_q, failed_q, writes;

  assign writes = write_i && state_q == Idle;

  always_ff @(posedge clk) begin
    if (writes) begin
      for (int r = Points; r < Registers; r++) if (write_address_i == 6'(r)) valid_q[r] <= allowed(r, write_data_i);
      case (32'(write_address_i))
        Points: settings_o.points <= count_t'(write_data_i);
        Queries: settings_o.queries <= count_t'(write_data_i);
        PointsAt: settings_o.points_at <= write_data_i[31:9];
        QueriesAt: settings_o.queries_at <= write_data_i[31:9];
        ResultsAt: settings_o.results_at <= write_data_i[31:9];
        NodesAt: settings_o.nodes_at <= write_data_i[31:9];
        HeapAt: settings_o.heap_at <= write_data_i[31:9];
        HeapEnd: settings_o.heap_end <= write_data_i[31:9];
        K: settings_o.k <= 5'(write_data_i);
        LeafPoints: settings_o.leaf_points <= 7'(write_data_i);
        Reach: settings_o.reach <= 8'(write_data_i);
        GroupSize: settings_o.group_size <= 5'(write_data_i);
        Span: settings_o.span <= 15'(write_data_i);
        ChunkLines: settings_o.chunk_lines <= 8'(write_data_i);
        BurstWords: settings_o.burst_words <= 5'(write_data_i);
        Cached: settings_o.cached <= write_data_i[0];
        Branches: settings_o.branch_mask <= ~(MaxBranches'('1) << write_data_i[3:0]);
        Channels: settings_o.channel_mask <= 5'(write_data_i) - 1'b1;
        default: ;
      endcase
    end
    if (!rst_n) valid_q <= '0;
  end

  always_ff @(posedge clk) begin
    {build_start_o, sweep_start_o} <= '0;
    calm_q <= quiet_i && !calm_q[3] ? calm_q + 1'b1 : '0;
    if (memory_error_i) failed_q <= 1'b1;
    unique case (state_q)
      Idle:
      if (writes && write_address_i == 6'(Command)) begin
        {exact_q, searches_q, builds_q} <= write_data_i[2:0];
        {irq_o, refused_q, full_q, failed_q, build_cycles_q, search_cycles_q} <= '0;
        if (write_data_i[1:0] != '0) state_q <= Check;
      end
      Check: begin
        calm_q <= '0;
        if (!(&valid_q) || !builds_q && !planted_q) begin
          {irq_o, refused_q} <= '1;
          state_q <= Idle;
        end else begin
          {build_start_o, sweep_start_o} <= {builds_q, !builds_q};
          if (builds_q)
            root_o <= '{inner: 1'b1, crowding: crowding_of(settings_o.points), address: {settings_o.nodes_at, 4'b0}};
          sweep_o <= exact_q && !builds_q ? Measure : Nearby;
          state_q <= builds_q ? Build : Search;
        end
      end
      Build: begin
        build_cycles_q <= build_cycles_q + 1'b1;
        if (calm_q[3]) begin
          {full_q, planted_q, builds_q} <= {heap_full_i, !heap_full_i && !failed_q, 1'b0};
          irq_o <= !searches_q || heap_full_i || failed_q;
          state_q <= !searches_q || heap_full_i || failed_q ? Idle : Check;
        end
      end
      Search: begin
        search_cycles_q <= search_cycles_q + 1'b1;
        if (calm_q[3]) begin
          {sweep_start_o, irq_o} <= {sweep_o == Measure, sweep_o != Measure};
          sweep_o <= sweep_o == Measure ? Within : Nearby;
          if (sweep_o != Measure) state_q <= Idle;
        end
      end
    endcase
    if (!rst_n) begin
      state_q <= Idle;
      {build_start_o, sweep_start_o, irq_o, planted_q, refused_q, full_q, failed_q} <= '0;
      {build_cycles_q, search_cycles_q} <= '0;
    end
  end

  always_comb
    case (32'(read_address_i))
      Status: read_data_o = 32'({failed_q, full_q, refused_q, state_q != Idle});
      BuildCycles: read_data_o = build_cycles_q;
      SearchCycles: read_data_o = search_cycles_q;
      default: read_data_o = '0;
    endcase
endmodule
