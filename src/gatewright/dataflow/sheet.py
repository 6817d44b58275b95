"""The interface sheet and licence notice that go into a design's folder."""

from __future__ import annotations

import numpy as np

from gatewright.dataflow.assemble import Assembly
from gatewright.dataflow.plan import Plan
from gatewright.frontend.network import INPUT, OUTPUT, numbered
from gatewright.hdl import weight_streams
from gatewright.hdl.stitch import SINK, SOURCE, port_of
from gatewright.runtime.host import Host
from gatewright.settings import Settings

_SEVERAL_STREAMS = """
Serve all the streams at once. The design buffers little, so one that waits for ever stops the others.
"""


def interface_sheet(assembly: Assembly, plan: Plan, settings: Settings, host: Host, notes: list[str]) -> str:
    design, sources, sinks = assembly.design, assembly.ends.sources, assembly.ends.sinks
    streams = "\n".join(
        f"| `{port}` | {port_of(port, link).width} | {link.lanes} | {link.bits} | {beats:,} |"
        for port, (link, beats) in (sources | sinks).items()
    )
    meanings = [_input_meaning(settings, host, number) for number in range(len(sources))]
    meanings += [_output_meaning(settings, host, number) for number in range(len(sinks))]
    contents = "\n".join(f"- `{port}`: {text}" for port, text in zip(sources | sinks, meanings, strict=True))
    source, sink = (
        side if len(ends) == 1 else f"{side}_N" for side, ends in ((SOURCE, sources), (SINK, sinks))
    )
    together = _SEVERAL_STREAMS if len(sources | sinks) > 2 else ""
    return f"""# {design.top}

The top module is `{design.top}`, folded for {settings.part.name} at {settings.clock_mhz:g} MHz.
It takes a frame every {plan.period:,} cycles. `files.f` lists the sources in compilation order.

## Ports

| port | meaning |
| --- | --- |
| `clk` | The only clock; everything acts on its rising edge. |
| `rst_n` | Synchronous, active low. Hold it for at least two cycles. It drops the frames under way. |
| `{source}_tdata`, `_tvalid`, `_tready` | AXI4-Stream in. |
| `{source}_tlast` | Ignored: the design counts beats, so send whole frames. |
| `{sink}_tdata`, `_tvalid`, `_tready` | AXI4-Stream out. Either side may stall at any time. |
| `{sink}_tlast` | High on the last beat of each frame. |
{together}
## Packing

| stream | `tdata` bits | elements in a beat | bits in an element | beats in a frame |
| --- | --- | --- | --- | --- |
{streams}

Elements are unsigned codes. The first lies in the lowest bits of `tdata`, the others follow with no gaps,
and the bits left over at the top are ignored on the way in and zero on the way out.

{contents}

## Host

{" ".join(notes)}

`host/host.py` does all of this, and its first lines show how to call it.

## Registers

{_registers(assembly)}
{_dram(assembly, plan)}"""


def _dram(assembly: Assembly, plan: Plan) -> str:
    if not plan.streams:
        return ""
    size = (assembly.design.folder / weight_streams.IMAGE).stat().st_size
    traffic = sum(stage.kernel.traffic(stage.folding).bytes for stage in plan.stages)
    batch = max(stage.kernel.batch(stage.folding) for stage in plan.stages)
    batches = (
        f"Dense layers gather {batch} frames, so results come {batch} at a time. A layer starts on fewer "
        "once nothing has reached it for about two frames' time.\n"
    )
    return f"""
## DRAM

Before releasing reset, copy `{weight_streams.IMAGE}` ({size:,} bytes) to the address in the parameter
`DRAM_BASE`, a multiple of 4,096.
The design reads about {traffic:,.0f} bytes of it for each frame, and writes nothing.

| port | meaning |
| --- | --- |
| `m_axi0_*` to `m_axi3_*` | AXI4 read channels of 64 bits, without IDs. INCR bursts of up to 128 words. |
| `irq` | High from a refused read until reset. Results are then wrong. |

Reset the memory's ports together with the design, as reads are always under way.
{batches if batch > 1 else ""}"""


def _order(places: np.ndarray) -> str | None:
    """The order of a tensor's axes in a stream, if that is all there is to it."""
    axes = [axis for axis in range(places.ndim) if places.shape[axis] > 1]
    axes.sort(key=lambda axis: -int(places.take(1, axis).flat[0]))
    plain = np.array_equal(
        places.transpose(*axes, *set(range(places.ndim)) - set(axes)).ravel(), np.arange(places.size)
    )
    return (
        f"of shape {list(places.shape)}, with its axes in the order {axes} from slowest to fastest"
        if plain
        else None
    )


def _input_meaning(settings: Settings, host: Host, number: int) -> str:
    if settings.before:
        return f"what `{settings.before.module}` takes: {settings.before.input.shape}, last axis fastest."
    name, source = list(host.inputs.items())[number]
    layout = None
    if not source.head.file.exists():
        layout = _order(np.argsort(source.arrays["order"]).reshape(1, *source.shape))
    layout = layout or f"in the order `{numbered(INPUT, number)}_order` of `host/model.npz`"
    low, high = source.arrays["levels"]
    code = f"the input quantiser's level, {low} to {high}" + (f", plus {-low}" if low else "")
    if source.arrays["rounding"] == "SIGN":
        code = "1 for a value of zero or more, else 0"
    return f"the input {name!r} {layout}. A code is {code}."


def _output_meaning(settings: Settings, host: Host, number: int) -> str:
    if settings.after:
        return f"what `{settings.after.module}` gives: {settings.after.output.shape}, last axis fastest."
    arrays, key = host.outputs[number].arrays, numbered(OUTPUT, number)
    layout = _order(arrays["places"]) or f"in the order `{key}_places` of `host/model.npz`"
    if arrays["blank"].dtype == np.int64:
        return f"class indices {layout}, the best first."
    what = "a result" if (host.folder / "tail.onnx").exists() else f"the output {host.output_names[number]!r}"
    return f"{what} {layout}. A value is `code * {key}_gain + {key}_offset`, from `host/model.npz`."


def _registers(assembly: Assembly) -> str:
    if not assembly.design.lite_address_bits:
        return "None." if assembly.design.dram_ports else "None: the weights are built in."
    return f"""`s_axil_*` is an AXI4-Lite port with {assembly.design.lite_address_bits} address bits.

| access | meaning |
| --- | --- |
| read of any word | The signature `0x{assembly.signature:08x}`, which names the layout of the tables. |
| write of a whole word | Changes one word of the weights, biases or thresholds. |
| write of part of a word | Changes nothing, and answers SLVERR. |

The design starts with the model that it was built for, and reset leaves the tables as they are.
`gatewright reload NEW.onnx` makes a `host/` folder for new weights; write its
`Host.table_writes()` while no frame is under way."""


def custom_notices(settings: Settings) -> list[str]:
    names = {file.name for stage in settings.custom_stages for file in stage.files}
    theirs = sorted(name for name in names if not name.startswith("gw_"))
    return [f"These are your own custom RTL, under their own terms: {', '.join(theirs)}."] if theirs else []
