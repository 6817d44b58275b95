# SPDX-License-Identifier: Apache-2.0
# NOT RUN: this script has never been through Vivado, and its bitstream has never been on a board.
#
#   vivado -mode batch -source vivado.tcl [-tclargs PART [BOARD_PART]]
#
# It puts the design behind an AXI DMA on a Zynq-7000, builds in vivado/ and writes design.bit and design.hwh
# beside itself, for pynq_driver.py. The project's memory timing is right only with a BOARD_PART; under PYNQ
# the board's own boot files set that.

set here [file dirname [file normalize [info script]]]
source [file join $here settings.tcl]
if {$argc > 0} { set part [lindex $argv 0] }
if {$part eq ""} { error "Name your part, as in: -tclargs xc7z020clg400-1" }
if {$in_bits > 1024 || $out_bits > 1024} {
  error "An AXI DMA moves at most 1,024 bits a beat. Build again with smaller input_bits and output_bits."
}

create_project -force design [file join $here vivado] -part $part
if {$argc > 1} { set_property board_part [lindex $argv 1] [current_project] }
foreach name $files { add_files -norecurse [list [file join $here .. $name]] }
add_files -norecurse [list [file join $here $wrapper.v]]
update_compile_order -fileset sources_1

proc add_ip {kind name args} {
  set cell [create_bd_cell -type ip -vlnv xilinx.com:ip:$kind $name]
  foreach {key value} $args { set_property CONFIG.$key $value $cell }
  return $cell
}
proc wire {from args} { foreach to $args { connect_bd_net [get_bd_pins $from] [get_bd_pins $to] } }
proc bus {from to} { connect_bd_intf_net [get_bd_intf_pins $from] [get_bd_intf_pins $to] }
proc clocked {clock reset} {
  wire ps/FCLK_CLK0 $clock
  wire reset/peripheral_aresetn $reset
}
proc crossbar {name managers subordinates} {
  add_ip smartconnect $name NUM_SI [llength $managers] NUM_MI [llength $subordinates]
  clocked $name/aclk $name/aresetn
  set number -1
  foreach port $managers { bus $port [format %s/S%02d_AXI $name [incr number]] }
  set number -1
  foreach port $subordinates { bus [format %s/M%02d_AXI $name [incr number]] $port }
}

create_bd_design system
set ps [add_ip processing_system7 ps]
apply_bd_automation -rule xilinx.com:bd_rule:processing_system7 \
  -config [list make_external "FIXED_IO, DDR" apply_board_preset [expr {$argc > 1}]] $ps
set_property -dict [list CONFIG.PCW_USE_M_AXI_GP0 1 CONFIG.PCW_FPGA0_PERIPHERAL_FREQMHZ $clock_mhz] $ps
add_ip proc_sys_reset reset
wire ps/FCLK_CLK0 reset/slowest_sync_clk ps/M_AXI_GP0_ACLK
wire ps/FCLK_RESET0_N reset/ext_reset_in

create_bd_cell -type module -reference $wrapper accelerator
clocked accelerator/aclk accelerator/aresetn
set registers {}
set memory_users {}
foreach port $dram_ports { lappend memory_users accelerator/$port }
if {$has_registers} { lappend registers accelerator/s_axil }

if {$in_bits || $out_bits} {
  set dma [add_ip axi_dma dma c_include_sg 0 c_sg_length_width 26 \
    c_include_mm2s [expr {$in_bits > 0}] c_include_s2mm [expr {$out_bits > 0}]]
  clocked dma/s_axi_lite_aclk dma/axi_resetn
  lappend registers dma/S_AXI_LITE
}
if {$in_bits} {
  set_property -dict [list CONFIG.c_m_axi_mm2s_data_width [expr {max(64, $in_bits)}] \
    CONFIG.c_m_axis_mm2s_tdata_width $in_bits] $dma
  wire ps/FCLK_CLK0 dma/m_axi_mm2s_aclk
  bus dma/M_AXIS_MM2S accelerator/s_axis
  lappend memory_users dma/M_AXI_MM2S
}
if {$out_bits} {
  wire ps/FCLK_CLK0 dma/m_axi_s2mm_aclk
  bus accelerator/m_axis dma/S_AXIS_S2MM
  lappend memory_users dma/M_AXI_S2MM
}
if {[llength $dram_ports]} {
  add_ip axi_gpio base C_GPIO_WIDTH 32 C_ALL_OUTPUTS 1
  clocked base/s_axi_aclk base/s_axi_aresetn
  wire base/gpio_io_o accelerator/dram_base
  lappend registers base/S_AXI
}
if {$has_interrupt} {
  set_property -dict [list CONFIG.PCW_USE_FABRIC_INTERRUPT 1 CONFIG.PCW_IRQ_F2P_INTR 1] $ps
  wire accelerator/irq ps/IRQ_F2P
}

crossbar control ps/M_AXI_GP0 $registers
# The Zynq has four ports into its DRAM.
set users_of {}
set number -1
foreach user $memory_users { dict lappend users_of [expr {[incr number] % 4}] $user }
dict for {port users} $users_of {
  set_property CONFIG.PCW_USE_S_AXI_HP$port 1 $ps
  wire ps/FCLK_CLK0 ps/S_AXI_HP${port}_ACLK
  crossbar memory$port $users ps/S_AXI_HP$port
}
assign_bd_address
validate_bd_design
save_bd_design

add_files -norecurse [list [make_wrapper -top -files [get_files system.bd]]]
set_property top system_wrapper [current_fileset]
launch_runs impl_1 -to_step write_bitstream -jobs 4
wait_on_run impl_1
if {[get_property PROGRESS [get_runs impl_1]] ne "100%"} { error "The build failed. Its logs are in $here/vivado." }
set slack [get_property STATS.WNS [get_runs impl_1]]
if {$slack < 0} { error "Timing fails by $slack ns at $clock_mhz MHz. Lower clock_mhz in settings.tcl." }

set project [file join $here vivado]
file copy -force [file join $project design.runs impl_1 system_wrapper.bit] [file join $here design.bit]
set handoff [glob -directory $project design.*/sources_1/bd/system/hw_handoff/system.hwh]
file copy -force [lindex $handoff 0] [file join $here design.hwh]
