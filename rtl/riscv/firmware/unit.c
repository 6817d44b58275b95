// SPDX-License-Identifier: Apache-2.0
// The program of gw_riscv_neuron. The compiler reads a neuron's file before this one.
#include <stddef.h>

// The unit's registers are the last eight words of the address space.
#define UNIT_REGISTER(number) (*(volatile uint32_t *)(-32 + 4 * (number)))
enum { UNIT_REQUEST, UNIT_INPUT, UNIT_POTENTIAL, UNIT_SPIKE, UNIT_FRESH = 1 << 16 };

// Ibex traps to address 0 and starts at 0x80. The words between tell the loader what to write.
__asm__(
    ".pushsection .vectors, \"ax\"\n"
    "  sw zero, -16(zero)\n"  // raises fault_o
    "  j .\n"
    ".org 0x10\n"
    "  .word unit_code_end, unit_data_start, unit_data_end, unit_zeros_end\n"
    ".org 0x80\n"
    "  la sp, unit_data_start\n"
    "  j unit_main\n"
    ".popsection\n");

// The compiler calls these to clear and copy structures.
__attribute__((no_builtin)) void *memset(void *to, int byte, size_t count) {
  while (count--) ((char *)to)[count] = byte;
  return to;
}
__attribute__((no_builtin)) void *memcpy(void *to, const void *from, size_t count) {
  while (count--) ((char *)to)[count] = ((const char *)from)[count];
  return to;
}

extern volatile uint32_t unit_data_end[], unit_zeros_end[];
static Neuron unit_neurons[NEURONS];

void unit_main(void) {
  for (volatile uint32_t *word = unit_data_end; word != unit_zeros_end; ++word) *word = 0;
  __asm__ volatile("" ::: "memory");
  for (int number = 0; number < NEURONS; ++number) rest(&unit_neurons[number]);
  for (;;) {
    uint32_t number = UNIT_REGISTER(UNIT_REQUEST);
    if (__builtin_expect(number >= NEURONS, false)) {
      number -= UNIT_FRESH;
      if (number >= NEURONS) __builtin_trap();
      rest(&unit_neurons[number]);
    }
    Result result = update(&unit_neurons[number], UNIT_REGISTER(UNIT_INPUT));
    UNIT_REGISTER(UNIT_POTENTIAL) = result.potential;
    UNIT_REGISTER(UNIT_SPIKE) = result.spike;
  }
}
