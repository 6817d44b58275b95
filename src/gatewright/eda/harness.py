"""The two small generated files that join one design to the test bench."""

from __future__ import annotations

from gatewright.design import Design
from gatewright.hdl.pins import ADDRESS_BITS, Pin, design_pins, stream_pins

TOP = "gw_harness"


def _probe_pins(design: Design) -> list[Pin]:
    return [pin._replace(driven=False) for probe in design.probes for pin in stream_pins(probe, False)]


def _bench_pins(design: Design) -> list[Pin]:
    """The harness's ports: `next_X` for each input X, and all that the bench watches."""
    pins = design_pins(design)
    inputs = [Pin(f"next_{pin.name}", pin.bits, True) for pin in pins if pin.driven]
    outputs = [pin._replace(driven=False) for pin in pins]
    # The bench stores AXI-Lite addresses as 32-bit words.
    inputs = [pin._replace(bits=ADDRESS_BITS) if pin.name.endswith("addr") else pin for pin in inputs]
    return inputs + outputs + _probe_pins(design)


def harness_verilog(design: Design) -> str:
    """Registering the inputs spares Verilator a second copy, and evaluation, of the logic that they feed."""
    pins = design_pins(design)
    ports = [
        f"  {'input' if pin.driven else 'output'} logic [{pin.bits - 1}:0] pin{index}"
        for index, pin in enumerate(_bench_pins(design))
    ]
    # Numbered ports keep Verilator's escaping of C++ names out of the glue.
    port = {pin.name: f"pin{index}" for index, pin in enumerate(_bench_pins(design))}
    lines = [f"module {TOP} (", ",\n".join(["  input logic clk", *ports]), ");"]
    lines += [
        f"  always_ff @(posedge clk) {port[pin.name]} <= {pin.bits}'({port['next_' + pin.name]});"
        for pin in pins
        if pin.driven
    ]
    lines += [f"  assign {port[pin.name]} = dut.{pin.name};" for pin in _probe_pins(design)]
    connections = ",\n".join(["    .clk(clk)", *(f"    .{pin.name}({port[pin.name]})" for pin in pins)])
    lines.append(f"  {design.top} dut (\n{connections}\n  );")
    lines += [
        f"  initial if ($bits(dut.{pin.name}) != {pin.bits})\n"
        f'    $fatal(1, "{pin.name} has %0d bits, not the declared {pin.bits}", $bits(dut.{pin.name}));'
        for pin in pins + _probe_pins(design)
        if pin.name.endswith("data")
    ]
    return "\n".join([*lines, "endmodule", ""])


def glue_cpp(design: Design) -> str:
    """The four functions that bench.cpp declares."""
    pins = list(enumerate(_bench_pins(design)))
    table = "\n".join(f'    {{"{pin.name}", &model->pin{index}, {pin.bits}}},' for index, pin in pins)
    return f"""#include "Vmodel.h"
#if VM_TRACE
#include "verilated_vcd_c.h"
static VerilatedVcdC* waves;
#endif
static Vmodel* model;
struct Pin {{ const char* name; void* data; int bits; }};
static Pin* pins;

void model_open(VerilatedContext* context, const char* trace_path) {{
  context->traceEverOn(VM_TRACE);
  model = new Vmodel(context, "");
  static Pin table[] = {{
{table}
    {{}}}};
  pins = table;
  for (Pin* pin = pins; pin->name; ++pin) memset(pin->data, 0, (pin->bits + 7) / 8);
#if VM_TRACE
  if (*trace_path) model->trace(waves = new VerilatedVcdC, 99), waves->open(trace_path);
#endif
}}
uint8_t* model_pin(const std::string& name) {{
  for (Pin* pin = pins; pin->name; ++pin)
    if (!strcmp(name.c_str(), pin->name)) return static_cast<uint8_t*>(pin->data);
  return static_cast<uint8_t*>(calloc(1, 128));
}}
void model_cycle() {{
  for (int level = 0; level < 2; ++level) {{
    model->clk = level, model->eval_step();
#if VM_TRACE
    if (waves) waves->dump(model->contextp()->time());
#endif
    model->contextp()->timeInc(5);
  }}
}}
void model_close() {{
  model->final();
#if VM_TRACE
  if (waves) waves->close();
#endif
}}
"""
