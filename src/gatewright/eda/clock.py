"""The clock that may be quoted for a design that is not routed."""

# Of the clock period. Yosys knows no routing delays, so the rest is left to them.
LOGIC_SHARE = 0.6


def nominal_limit_mhz(logic_ns: float) -> float:
    return 1000 * LOGIC_SHARE / logic_ns
