"""Top-k: integer scores in exactly the order of the classes' real values."""

from __future__ import annotations

import numpy as np

from gatewright.frontend.combine import MAX_ENUMERATED, linear
from gatewright.frontend.exact import Exact, aligned, common_unit, rational, whole
from gatewright.frontend.graph import UnsupportedError
from gatewright.frontend.layout import in_order, stream_places
from gatewright.frontend.network import Ints, Tensor, TopK, bits_for
from gatewright.frontend.value import MAX_SUM_BITS, Builder, Value, highest, plain


def top_k(builder: Builder, value: Value, axis: int, k: int, largest: bool = True) -> Value:
    """The indices of the `k` largest elements along `axis`."""
    shape = value.places.shape
    axis %= len(shape)
    axes = [*(other for other in range(len(shape)) if other != axis), axis]
    value = in_order(builder, linear(builder, value), stream_places(shape, axes))
    gain, offset = aligned(value.gain * (1 if largest else -1), value.offset * (1 if largest else -1))
    source, tensor = value.tensor, builder.tensor(value)
    if len(gain) > 1 or gain[0] <= 0:
        high = highest(tensor, len(gain))
        multipliers, starts = _scores(gain, offset, high)
        lowest = starts + np.minimum(multipliers * high, 0)
        source = builder.per_element("score", source, multipliers, lowest - lowest.min()).name
    output = Tensor(tensor.size // shape[axis] * k, bits_for(shape[axis] - 1), np.array([shape[axis] - 1]))
    name = builder.add(TopK, "top", [source], output, classes=shape[axis], k=k)
    return plain(name, stream_places((*shape[:axis], k, *shape[axis + 1 :]), axes))


def _scores(gain: Exact, offset: Exact, high: Ints) -> tuple[Exact, Exact]:
    """Whole m and b for each class, so that `m x + b` compares across classes as `gain x + offset` does."""
    unit = common_unit(gain)
    fractions = offset / unit - whole(offset / unit)
    ranks = {fraction: rank for rank, fraction in enumerate(sorted(set(fractions)))}
    # On a common grid, the offsets' fractions only break ties, so their ranks can stand for them.
    multipliers = whole(gain / unit) * len(ranks)
    starts = whole(offset / unit) * len(ranks) + np.array(
        [ranks[fraction] for fraction in fractions], dtype=object
    )
    if bits_for(abs(multipliers).max() * int(high.max())) < MAX_SUM_BITS - 2:
        return multipliers, starts

    # Irrational gains have no common grid. A grid finer than the gap between any two scores does as well.
    lines = list({(a, b, int(h)) for a, b, h in zip(gain, offset, high, strict=True)})
    if sum(h + 1 for _, _, h in lines) <= MAX_ENUMERATED:
        scores = sorted({a * x + b for a, b, h in lines for x in range(h + 1)})
        step = np.diff(np.array(scores)).min() / (2 * int(high.max()) + 4)
        ties = len(scores) < sum(h + 1 for a, _, h in lines if a) + len({b for a, b, _ in lines if not a})
        if not ties and bits_for(int((scores[-1] - scores[0]) / step)) < MAX_SUM_BITS:
            return whole(gain / step + rational(0.5)), whole(offset / step)
    raise UnsupportedError(
        "its classes have unrelated scales that cannot be compared exactly", "Put one quantiser before it"
    )
