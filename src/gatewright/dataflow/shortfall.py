"""Says why no design meets a period, in terms of what the user can change."""

from __future__ import annotations

from gatewright.dataflow.kernels.ends import PortKernel
from gatewright.dataflow.plan import Plan, plan_for
from gatewright.dataflow.search import Search
from gatewright.targets.fabric import RESOURCES, Cost

_UNLIMITED = 1e9


def shortfall(search: Search, period: float, planned: Cost, limits: Cost) -> str:
    """`limits` are the user's. `planned` is the part of them that had no design; refolding cuts it."""
    for kernel in search.kernels:
        if (cycles := min(map(kernel.cycles, search.shapes[kernel.name]))) > period:
            is_port = isinstance(kernel, PortKernel)
            remedy = f"Raise `{kernel.name}_bits`" if is_port else "Ask for fewer frames per second"
            return f"{kernel.name} needs at least {cycles:,} cycles for a frame. {remedy}."

    def plan_with_plenty_of(*resources: str) -> Plan | None:
        foldings = search.smallest(period, planned._replace(**dict.fromkeys(resources, _UNLIMITED)))
        if foldings is None:
            return None
        used = sum(kernel.cost(foldings[kernel.name]).bram36 for kernel in search.kernels)
        return plan_for(search.kernels, foldings, limits.bram36 - used)

    # A resource ran out if more of it alone would do. Of several such, the one that lacks least is named.
    plans = [(plan, name) for name in RESOURCES if (plan := plan_with_plenty_of(name))]
    if plans:
        plan, scarce = min(plans, key=lambda found: max(_shares(found[0], limits).values()))
    elif plan := plan_with_plenty_of(*RESOURCES):
        shares = _shares(plan, planned)
        scarce = max(shares, key=shares.__getitem__)
    else:
        return "DRAM cannot give the weights that fast. Raise `batch`, or ask for fewer frames per second."

    over = [name for name, share in _shares(plan, limits).items() if share > 1]
    needs = ", and ".join(_need(plan, name, limits) for name in over or [scarce])
    if not over:
        needs += ". That leaves too little for the error of the estimate, or for what synthesis adds to it"
    return (
        f"the smallest design needs {needs}. "
        "Use a larger device or `max_resources`, fewer frames per second, or fewer and narrower weights."
    )


def _shares(plan: Plan, limits: Cost) -> dict[str, float]:
    return {
        name: need / max(limit, 1e-9) for name, need, limit in zip(RESOURCES, plan.cost, limits, strict=True)
    }


def _need(plan: Plan, resource: str, limits: Cost) -> str:
    largest = max(plan.stages, key=lambda stage: getattr(stage.cost, resource)).kernel
    node = f" (node {largest.node!r})" if largest.node else ""
    need, limit = getattr(plan.cost.rounded(), resource), getattr(limits, resource)
    return (
        f"about {need:,.10g} {resource} of the {limit:,.10g} allowed, most of them for {largest.name}{node}"
    )
