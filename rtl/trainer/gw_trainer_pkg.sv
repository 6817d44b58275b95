// SPDX-License-Identifier: Apache-2.0
// Sizes and latencies that the trainer's modules share.
// A word has FRACTION fraction bits. Inputs, targets and activations take FRACTION + 2 bits, errors one more.
package gw_trainer_pkg;
  // Terms left after some levels of a tree of four-input adders.
  function automatic int tree_nodes(input int terms, input int level);
    return (terms + (1 << 2 * level) - 1) >> 2 * level;
  endfunction

  // Multiply, add the products and the bias, saturate.
  function automatic int dot_latency(input int terms);
    return 2 + ($clog2(terms + 1) + 1) / 2;
  endfunction

  function automatic int tanh_latency(input bit sloped);
    return sloped ? 5 : 3;
  endfunction

  // A row for each hidden neuron and then each output neuron, each ending in its bias.
  function automatic int weight_count(input int inputs, input int hidden, input int outputs);
    return hidden * (inputs + 1) + outputs * (hidden + 1);
  endfunction
endpackage
