// SPDX-License-Identifier: Apache-2.0
// The training loop. Each epoch starts with a sweep over all samples with the weights frozen, for the stopping test.
// Batches of BATCH samples (0: all) then enter the pipeline a sample a cycle, and DRAIN_CYCLES after a batch's last
// sample update_o is set. Where one batch holds all samples, the test's sweep also gathers the gradient.
// With EXTERNAL, each sweep waits for a load of the weights, and each update for their store.
// stop_i ends training at the next epoch's test, where the weights and velocities alone hold its state.
module gw_trainer_control #(
  parameter int MAX_SAMPLES = 128,
  parameter int BATCH = 4,
  parameter int DRAIN_CYCLES = 22,
  parameter bit EXTERNAL = 0,
  localparam int INDEX_BITS = $clog2(MAX_SAMPLES)
) (
  input logic clk,
  input logic rst_n,
  input logic start_i,
  input logic stop_i,
  input logic [INDEX_BITS-1:0] last_sample_i,
  input logic at_limit_i,
  input logic converged_i,
  output logic busy_o,
  output logic finish_o,  // pulses as training ends, with converged_i still valid
  output logic epoch_o,  // pulses as an epoch ends; at_limit_i follows a cycle later
  output logic clear_o,
  output logic issue_o,
  output logic [INDEX_BITS-1:0] index_o,
  output logic learn_o,  // steady until the sweep has drained
  output logic update_o,
  output logic load_o,
  output logic store_o,
  input logic moved_i
);
  if (MAX_SAMPLES < 2 || BATCH < 0 || BATCH > MAX_SAMPLES) begin : g_bad_size
    $error("gw_trainer_control: MAX_SAMPLES must be at least 2, and BATCH from 0 to MAX_SAMPLES");
  end
  typedef enum logic [2:0] {
    IDLE,
    BEGIN,
    LOAD,
    ISSUE,
    DRAIN,
    STORE
  } state_t;
  localparam state_t SWEEP = EXTERNAL ? LOAD : ISSUE;

  state_t state_q;
  logic testing_q, final_q, stopping_q, whole_q, drained, batch_full, batch_done, wraps;
  logic [INDEX_BITS-1:0] batched_q;
  logic [$clog2(DRAIN_CYCLES)-1:0] drain_q;

  assign busy_o = state_q != IDLE;
  assign clear_o = state_q == BEGIN;
  assign issue_o = state_q == ISSUE;
  assign drained = state_q == DRAIN && drain_q == $bits(drain_q)'(DRAIN_CYCLES - 1);
  assign wraps = index_o == last_sample_i;
  assign finish_o = drained && testing_q && (converged_i || final_q);
  assign batch_done = EXTERNAL ? state_q == STORE && moved_i : drained && learn_o && !finish_o;
  assign epoch_o = batch_done && index_o == '0;

  assign batch_full = !testing_q && batched_q == INDEX_BITS'(BATCH - 1);

  always_ff @(posedge clk) begin
    update_o <= '0;
    load_o <= '0;
    store_o <= '0;
    stopping_q <= busy_o && (stopping_q || stop_i);
    whole_q <= BATCH == 0 || 32'(last_sample_i) < BATCH;
    drain_q <= state_q == DRAIN ? drain_q + 1'b1 : '0;
    batched_q <= issue_o ? batched_q + 1'b1 : '0;

    unique case (state_q)
      IDLE: if (start_i) state_q <= BEGIN;
      BEGIN: begin
        final_q <= stopping_q || at_limit_i;
        learn_o <= whole_q && !stopping_q && !at_limit_i;
        testing_q <= 1'b1;
        index_o <= '0;
        state_q <= SWEEP;
        load_o <= EXTERNAL;
      end
      LOAD: if (moved_i) state_q <= ISSUE;
      ISSUE: begin
        index_o <= wraps ? '0 : index_o + 1'b1;
        if (wraps || batch_full) state_q <= DRAIN;
      end
      DRAIN: begin
        if (finish_o) state_q <= IDLE;
        else if (drained && learn_o) begin
          state_q <= STORE;
          update_o <= 1'b1;
          store_o <= EXTERNAL;
        end else if (drained) begin
          state_q <= SWEEP;
          load_o <= EXTERNAL;
          testing_q <= 1'b0;
          learn_o <= 1'b1;
        end
      end
      default: ;
    endcase
    if (epoch_o) state_q <= BEGIN;
    else if (batch_done) begin
      state_q <= SWEEP;
      load_o <= EXTERNAL;
    end
    if (!rst_n) begin
      state_q <= IDLE;
      update_o <= 1'b0;
      load_o <= 1'b0;
      store_o <= 1'b0;
    end
  end
endmodule
