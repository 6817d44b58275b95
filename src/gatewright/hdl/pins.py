"""The signals of a design's AXI ports."""

from typing import NamedTuple

from gatewright.design import Design, DramPort, Stream

ADDRESS_BITS = 32


class Pin(NamedTuple):
    name: str
    bits: int
    driven: bool
    """Whether it is an input of the design."""

    def declaration(self, kind: str = "logic") -> str:
        width = f"[{self.bits - 1}:0] " if self.bits > 1 else ""
        return f"{'input' if self.driven else 'output'} {kind} {width}{self.name}"


def _channel(prefix: str, driven: bool, **payload: int) -> list[Pin]:
    forward = [Pin(prefix + name, bits, driven) for name, bits in (payload | {"valid": 1}).items()]
    return [*forward, Pin(f"{prefix}ready", 1, not driven)]


def stream_pins(stream: Stream, driven: bool) -> list[Pin]:
    return _channel(f"{stream.name}_t", driven, data=stream.bits, **({"last": 1} if stream.last else {}))


def dram_pins(port: DramPort) -> list[Pin]:
    request = {"addr": ADDRESS_BITS, "len": 8, "size": 3, "burst": 2}
    pins = []
    if port.reads:
        pins += _channel(f"{port.name}_ar", False, **request)
        pins += _channel(f"{port.name}_r", True, data=port.bits, resp=2, last=1)
    if port.writes:
        pins += _channel(f"{port.name}_aw", False, **request)
        pins += _channel(f"{port.name}_w", False, data=port.bits, strb=port.bits // 8, last=1)
        pins += _channel(f"{port.name}_b", True, resp=2)
    return pins


def lite_pins(address_bits: int) -> list[Pin]:
    return [
        *_channel("s_axil_aw", True, addr=address_bits),
        *_channel("s_axil_w", True, data=32, strb=4),
        *_channel("s_axil_b", False, resp=2),
        *_channel("s_axil_ar", True, addr=address_bits),
        *_channel("s_axil_r", False, data=32, resp=2),
    ]


def design_pins(design: Design) -> list[Pin]:
    """Every port of the top module but the clock."""
    pins = [Pin("rst_n", 1, True)]
    for stream in design.sources + design.sinks:
        pins += stream_pins(stream, stream in design.sources)
    if design.lite_address_bits:
        pins += lite_pins(design.lite_address_bits)
    for port in design.dram_ports:
        pins += dram_pins(port)
    if design.interrupt:
        pins.append(Pin("irq", 1, False))
    return pins


def by_name(pins: list[Pin]) -> dict[str, str]:
    """Connections of ports to signals of the same names."""
    return {pin.name: pin.name for pin in pins}
