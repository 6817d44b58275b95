// SPDX-License-Identifier: Apache-2.0
// The same neuron on the workstation: words of (neuron, input, fresh) in, and (spike, potential) out.
// The compiler reads a neuron's file before this one.
#include <stdio.h>

static Neuron unit_neurons[NEURONS];

int main(void) {
  for (int number = 0; number < NEURONS; ++number) rest(&unit_neurons[number]);
  for (int32_t request[3]; fread(request, sizeof request, 1, stdin);) {
    if (request[2]) rest(&unit_neurons[request[0]]);
    Result result = update(&unit_neurons[request[0]], request[1]);
    fwrite((int32_t[]){result.spike, result.potential}, sizeof(int32_t), 2, stdout);
  }
}
