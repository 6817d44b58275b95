"""The RTL that reads layers' weights from DRAM, and the bytes that it expects there."""

from collections.abc import Mapping

import numpy as np
from numpy.typing import NDArray

from gatewright.design import DramPort
from gatewright.hdl.module import CLOCKED, Link, Module, joined, to_bits
from gatewright.hdl.pins import Pin, dram_pins

IMAGE = "weights.bin"
PORTS = [DramPort(name=f"m_axi{number}", bits=64, writes=False) for number in range(4)]
WORD_BYTES = 8 * len(PORTS)
"""The ports work in step, each on its own stripe of every word."""
BURST_WORDS, QUEUE_WORDS = 128, 512
PINS = [*(pin for port in PORTS for pin in dram_pins(port)), Pin("irq", 1, False)]
_PAGE_BYTES = 4096


def stream_link(layer: str) -> Link:
    return Link(f"{layer}_weights", WORD_BYTES, 8)


def readers(name: str, streams: Mapping[str, NDArray[np.uint8]]) -> tuple[Module, NDArray[np.uint8]]:
    """The module that feeds each layer its [word, byte], and the image of DRAM."""
    # Whole bursts keep every burst within a page.
    padded = [np.pad(words, ((0, -len(words) % BURST_WORDS), (0, 0))) for words in streams.values()]
    stripes = np.vstack(padded).reshape(-1, len(PORTS), 8).swapaxes(0, 1).reshape(len(PORTS), -1)
    stripes = np.pad(stripes, ((0, 0), (0, -stripes.shape[1] % _PAGE_BYTES)))
    module = Module(name, "Reads the streamed layers' weights from DRAM.")
    links = [stream_link(layer) for layer in streams]
    module.ports.append("input logic [31:0] base_i")
    module.ports += [line for link in links for line in link.declarations(incoming=False)]
    module.ports += [pin.declaration() for pin in PINS]
    parameters = {
        "STREAMS": len(links),
        "PORTS": len(PORTS),
        "BURST": BURST_WORDS,
        "DEPTH": QUEUE_WORDS,
        "STRIPE_BYTES": stripes.shape[1],
        "STARTS": to_bits(np.cumsum([0, *map(len, padded[:-1])]), 32),
        "WORDS": to_bits(np.array([len(words) for words in streams.values()]), 32),
    }
    ports = {"base_i": "base_i", "error_o": "irq"}
    ports |= {port: joined([link.as_sink()[port] for link in links]) for port in links[0].as_sink()}
    for pin in dram_pins(DramPort(name="m_axi", writes=False)):
        ports[pin.name] = joined([pin.name.replace("m_axi", port.name) for port in PORTS])
    module.instance("gw_weight_streams", parameters, CLOCKED | ports)
    return module, stripes.ravel()
