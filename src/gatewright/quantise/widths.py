"""The width of each layer's weights and of each quantiser: as the user asks, or widened where it pays."""

from __future__ import annotations

import difflib
import math
from fnmatch import fnmatchcase
from itertools import pairwise

from onnx import NodeProto

from gatewright.errors import GatewrightError
from gatewright.quantise.placement import Placement, Site
from gatewright.quantise.weights import Layer
from gatewright.settings import DEFAULT_BITS, MOST_BITS, Quantising

Part = Site | Layer
Widths = dict[Part, int]

_STEP_BITS = 2
_MOST_THRESHOLDS = 1 << 22
"""A build finds each of a quantiser's thresholds exactly, and more than these take it minutes."""
_SATURATED = 0.05
"""A squared error beyond this share of the variance no longer shows in proportion in the loss."""


def asked_widths(placement: Placement, asked: Quantising) -> tuple[Widths, Widths]:
    """The widths to start from, and the widest allowed. A stated width stays, but for `max_bits`."""
    stated: dict[Part, int | None] = dict.fromkeys(placement.layers.values(), asked.weight_bits)
    stated |= {site: asked.input_bits if site.source else asked.activation_bits for site in placement.sites}
    first = {part: bits or min(DEFAULT_BITS, asked.max_bits or MOST_BITS) for part, bits in stated.items()}
    widest = {part: asked.max_bits or bits or MOST_BITS for part, bits in stated.items()}
    for site in placement.sites:
        widest[site] = min(widest[site], int(math.log2(_MOST_THRESHOLDS / site.channels)))
    for pattern, (weight_bits, input_bits) in asked.layer_widths().items():
        for node in _named(placement, pattern):
            own: Widths = {site: input_bits for site in placement.sites if node in site.readers}
            if layer := placement.layers.get(node.output[0]):
                own[layer] = weight_bits
            first, widest = first | own, widest | own
    return first, widest


def layer_nodes(placement: Placement) -> list[NodeProto]:
    """The nodes that have weights or need quantised inputs, in running order."""
    reading = {node.output[0] for site in placement.sites for node in site.readers}
    return [node for node in placement.graph.nodes if node.output[0] in reading]


def _named(placement: Placement, pattern: str) -> list[NodeProto]:
    nodes = layer_nodes(placement)
    found = [node for node in nodes if pattern in (node.name, _module_path(node.name))]
    found = found or [node for node in nodes if fnmatchcase(node.name, pattern)]
    if not found:
        close = difflib.get_close_matches(pattern, [node.name for node in nodes], n=5, cutoff=0)
        raise GatewrightError(
            f"`layer_bits` names {pattern!r}, but the model has no such layer. The closest are "
            f"{', '.join(map(repr, close))}."
        )
    return found


def _module_path(node_name: str) -> str:
    """PyTorch exports the module `layer1.0.conv1` as `/layer1/layer1.0/conv1/Conv`."""
    scopes = node_name.strip("/").split("/")
    return ".".join(scope for scope, inner in pairwise(scopes) if not inner.startswith(f"{scope}."))


def widened(bits: Widths, widest: Widths, errors: dict[Part, float], share: float) -> Widths:
    """The fewest widenings that should leave `share` of the squared error of the parts that may widen."""
    wider = dict(bits)
    errors = {part: error for part, error in errors.items() if bits[part] < widest[part]}
    wanted = min(share * sum(errors.values()), _SATURATED)
    while sum(errors.values()) > wanted:
        worst = max(errors, key=errors.__getitem__)
        wider[worst] = min(wider[worst] + _STEP_BITS, widest[worst])
        errors[worst] /= 4**_STEP_BITS
        if wider[worst] == widest[worst]:
            del errors[worst]
    return wider


def name_of(part: Part) -> tuple[str, str]:
    """The same in every placement of one model."""
    return ("activation", part.tensor) if isinstance(part, Site) else ("weights", part.node.output[0])
