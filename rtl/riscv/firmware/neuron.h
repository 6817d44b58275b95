// SPDX-License-Identifier: Apache-2.0
// What a neuron's C file includes. The file then defines:
//
//   typedef struct { ... } Neuron;                        one neuron's state
//   static void rest(Neuron *neuron);                     puts it at rest
//   static Result update(Neuron *neuron, int32_t input);  one time step, given its summed input
//
// There is no C library, floating point or 64-bit division. Signed arithmetic wraps.
#pragma once

#include <stdbool.h>
#include <stdint.h>

typedef struct {
  bool spike;
  int32_t potential;
} Result;

// A value times a fraction of 32 bits, rounded down. Each is one instruction.
static inline int32_t scale(int32_t value, uint32_t fraction) { return (int64_t)value * fraction >> 32; }
static inline uint32_t scale_unsigned(uint32_t value, uint32_t fraction) {
  return (uint64_t)value * fraction >> 32;
}

static inline uint32_t interpolate(uint32_t from, uint32_t to, uint32_t fraction) {
  return from + scale((int32_t)(to - from), fraction);
}

static inline int32_t clamp(int32_t value, int32_t low, int32_t high) {
  if (__builtin_expect((uint32_t)value - low <= (uint32_t)high - low, true)) return value;
  return value < low ? low : high;
}
