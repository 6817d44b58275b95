// SPDX-License-Identifier: Apache-2.0
// A leaky integrate-and-fire neuron: v += input - (v >> LEAK_SHIFT), and back to zero on reaching THRESHOLD.
#include "neuron.h"

#ifndef THRESHOLD
#define THRESHOLD 4096
#endif
#ifndef LEAK_SHIFT
#define LEAK_SHIFT 3
#endif

typedef struct {
  int32_t potential;
} Neuron;

static void rest(Neuron *neuron) { neuron->potential = 0; }

static Result update(Neuron *neuron, int32_t input) {
  int32_t charged = neuron->potential + input - (neuron->potential >> LEAK_SHIFT);
  bool spike = charged >= THRESHOLD;
  neuron->potential = spike ? 0 : charged;
  return (Result){spike, neuron->potential};
}
