// SPDX-License-Identifier: Apache-2.0
// The receiving half of a core's packet codec. Spikes pass on as events in the same cycle; any other
// packet becomes write_o in the next. It also holds the registers, at these write addresses:
//   0 the chip's number for the core's first neuron   1 the synaptic current's leak, bytes swapped
//   2 stdp_t   3 Izhikevich's {a, b}   4 its d   5 its first u
module gw_snn_decoder
  import gw_snn_pkg::*;
(
  input logic clk,
  input logic rst_n,
  input logic enable_i,
  input logic spike_i,
  input logic [PAYLOAD_BITS-1:0] payload_i,
  input logic take_i,
  output event_t event_o,
  output logic event_valid_o,
  output write_t write_o,
  output logic [ID_BITS-1:0] first_id_o,
  output logic [LEAK_BITS-1:0] current_leak_o,
  output stdp_t stdp_o,
  output recovery_t recovery_o
);
  logic [$bits(write_o.address)-1:0] address_q;
  target_t target;

  assign target = target_t'(payload_i[32+:$bits(target_t)]);
  assign event_o = payload_i;
  assign event_valid_o = take_i && spike_i;

  always_ff @(posedge clk) begin
    if (enable_i) begin
      write_o.valid <= take_i && !spike_i;
      if (take_i && !spike_i) begin
        write_o.target <= target;
        write_o.address <= address_q;
        write_o.extension <= payload_i[PAYLOAD_BITS-1-:$bits(write_o.extension)];
        write_o.word <= payload_i[31:0];
        address_q <= target == TO_ADDRESS ? payload_i[$bits(address_q)-1:0] : address_q + 1;
      end
      if (write_o.valid && write_o.target == TO_REGISTERS) begin
        case (write_o.address[2:0])
          0: first_id_o <= write_o.word[ID_BITS-1:0];
          1: current_leak_o <= {write_o.word[7:0], write_o.word[15:8]};
          2: stdp_o <= write_o.word[$bits(stdp_t)-1:0];
          3: {recovery_o.a, recovery_o.b} <= write_o.word;
          4: recovery_o.d <= write_o.word[SUM_BITS-1:0];
          default: recovery_o.rest <= write_o.word[SUM_BITS-1:0];
        endcase
      end
    end
    if (!rst_n) write_o.valid <= 1'b0;
  end
endmodule
