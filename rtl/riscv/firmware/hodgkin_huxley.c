// SPDX-License-Identifier: Apache-2.0
// Hodgkin and Huxley's squid axon. An update is SUBSTEPS steps of 1/32 ms at a steady current of
// input * INPUT_GAIN / 256 uA/cm^2, up to 512 either way. It spikes on rising through 0 mV, and gives the
// potential in mV with 16 fraction bits.
//
// The gates run half a step behind the potential, each solved exactly for that potential, and the potential
// follows the trapezoidal rule. That is stable at any conductance and of second order.
#include "neuron.h"

#ifndef SUBSTEPS
#define SUBSTEPS 1
#endif
#ifndef INPUT_GAIN
#define INPUT_GAIN 1
#endif

// Over one step, a gate x becomes added + kept * x. All three are fractions of 32 bits.
typedef struct {
  uint32_t added, kept;
} Gate;

// Written by the workflow: GATES[mV - LOWEST_MV][3], DAMPED_STEPS[mS/cm^2] and RESTING_GATES[3].
#include "hodgkin_huxley_tables.h"

// Fraction bits of potentials, conductances and currents.
enum { VOLT_BITS = 22, SIEMENS_BITS = 24, AMPERE_BITS = VOLT_BITS + SIEMENS_BITS - 32 };
#define MILLIVOLTS(value) ((int32_t)((value) * (1 << VOLT_BITS)))
#define LEAK ((uint32_t)(0.3 * (1 << SIEMENS_BITS)))
#define MOST_INPUT (512 * 256 / INPUT_GAIN)

typedef struct {
  int32_t potential;
  uint32_t m, h, n;
} Neuron;

static void rest(Neuron *neuron) {
  *neuron = (Neuron){MILLIVOLTS(-65), RESTING_GATES[0], RESTING_GATES[1], RESTING_GATES[2]};
}

static inline uint32_t advance(uint32_t x, const Gate (*rows)[3], int gate, uint32_t between) {
  Gate below = rows[0][gate], above = rows[1][gate];
  uint32_t kept = interpolate(below.kept, above.kept, between);
  return interpolate(below.added, above.added, between) + scale_unsigned(x, kept);
}

static inline int32_t step(Neuron *neuron, int32_t current) {
  int32_t v = neuron->potential;
  const Gate(*rows)[3] = &GATES[(v >> VOLT_BITS) - LOWEST_MV];
  uint32_t between = (uint32_t)v << (32 - VOLT_BITS);
  uint32_t m = neuron->m = advance(neuron->m, rows, 0, between);
  uint32_t h = neuron->h = advance(neuron->h, rows, 1, between);
  uint32_t n = neuron->n = advance(neuron->n, rows, 2, between);

  uint32_t n2 = scale_unsigned(n, n);
  uint32_t sodium = (scale_unsigned(scale_unsigned(m, m), scale_unsigned(m, h)) >> (32 - SIEMENS_BITS)) * 120;
  uint32_t potassium = (scale_unsigned(n2, n2) >> (32 - SIEMENS_BITS)) * 36;
  current += scale(MILLIVOLTS(50) - v, sodium) + scale(MILLIVOLTS(-77) - v, potassium);
  current += scale(MILLIVOLTS(-54.387) - v, LEAK);

  uint32_t total = sodium + potassium + LEAK;
  const uint32_t *damped = &DAMPED_STEPS[total >> SIEMENS_BITS];
  uint32_t duration = interpolate(damped[0], damped[1], total << (32 - SIEMENS_BITS));
  v += scale(current, duration) * (1 << (VOLT_BITS - AMPERE_BITS - (STEP_BITS - 32)));
  return neuron->potential = clamp(v, MILLIVOLTS(LOWEST_MV), MILLIVOLTS(HIGHEST_MV) - 1);
}

static Result update(Neuron *neuron, int32_t input) {
  int32_t current = clamp(input, -MOST_INPUT, MOST_INPUT) * (INPUT_GAIN << (AMPERE_BITS - 8));
  bool spike = false;
  for (int count = 0; count < SUBSTEPS; ++count) {
    bool was_negative = neuron->potential < 0;
    spike |= (step(neuron, current) >= 0) & was_negative;
  }
  return (Result){spike, neuron->potential >> (VOLT_BITS - 16)};
}
