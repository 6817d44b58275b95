/* SPDX-License-Identifier: Apache-2.0 */
/* gw_riscv_neuron's two memories. The stack lies below the data, so that an overflow traps. */
MEMORY {
  code (rx) : ORIGIN = 0, LENGTH = CODE_BYTES
  data (rw) : ORIGIN = 0x20000, LENGTH = DATA_BYTES
}
SECTIONS {
  .text : { KEEP(*(.vectors)) *(.text*) . = ALIGN(4); unit_code_end = .; } > code
  .data : {
    LONG(0)
    . = ALIGN(STACK_BYTES);
    unit_data_start = .;
    *(.rodata* .srodata* .data* .sdata*)
    . = ALIGN(4);
    unit_data_end = .;
  } > data
  .bss (NOLOAD) : { *(.sbss* .bss* COMMON) . = ALIGN(4); unit_zeros_end = .; } > data
  /DISCARD/ : { *(.eh_frame*) }
}
