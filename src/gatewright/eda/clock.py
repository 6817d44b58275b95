"""The one rule for the clock that may be quoted for a design that is not routed."""

import math

LOGIC_SHARE = 0.6
"""Of the clock period. Yosys knows no routing delays, so the rest is left to them."""


def nominal_clock_mhz(asked_mhz: float, logic_ns: float | None) -> float:
    """`asked_mhz`, or the whole number of MHz that the longest logic path allows if that is less."""
    allowed_mhz = 1000 * LOGIC_SHARE / logic_ns if logic_ns else math.inf
    return asked_mhz if asked_mhz <= allowed_mhz else math.floor(allowed_mhz)
