"""What is fixed when the search is built (`Shape`), and what its registers choose (`Settings`)."""

import math
from typing import Annotated, Any, Literal

from pydantic import Field

from gatewright.config import Section
from gatewright.errors import GatewrightError

COORDINATE_BITS = 15
MAX_COORDINATE = 2**COORDINATE_BITS - 1
MAX_POINTS = 2**19
LANES, LANE_CELLS = 16, 8
LINE_SLOTS = 64
Channels = Literal[1, 2, 4, 8, 16, 32]
NeighbourCount = Annotated[int, Field(ge=1, le=16)]
Reach = Annotated[int, Field(ge=0, le=255)]


class Shape(Section):
    branches: int = Field(6, ge=1, le=8)
    channels: Channels = 16

    @property
    def name(self) -> str:
        return f"{self.branches}x{self.channels}"


def named_shape(name: str) -> Shape:
    branches, channels = name.split("x")
    return Shape.checked({"branches": branches, "channels": channels})


class Settings(Section):
    k: NeighbourCount = 8
    exact: bool = False
    reach: Reach | None = None
    """How far past a node's planes a query looks, in eighths of the spacing of the node's points."""
    leaf_points: int = Field(64, ge=16, le=64)
    group_size: int = Field(LANES, ge=1, le=LANES)
    span: int = Field(8192, ge=0, le=MAX_COORDINATE)
    """How far from its keyframe a query of the same group may lie, in steps along each axis."""
    chunk_lines: int = Field(2, ge=1, le=255)
    # The rest changes only the time taken. None stands for all that the design has.
    burst_words: Literal[1, 2, 4, 8, 16] = 16
    cached: bool = True
    branches: int | None = Field(None, ge=1, le=8)
    channels: Channels | None = None

    @property
    def chosen_reach(self) -> int:
        """On a surface, the k-th distance grows as the root of k. Exact mode needs only a bound."""
        if self.reach is not None:
            return self.reach
        return 2 if self.exact else round(7 + 2 * math.sqrt(self.k))

    @property
    def largest_group(self) -> int:
        """A query takes two lanes when one cannot hold its neighbours."""
        return min(self.group_size, LANES // 2 if self.k > LANE_CELLS else LANES)

    def as_used(self, shape: Shape) -> dict[str, Any]:
        """The settings on a design of this shape, with nothing left to a default."""
        used = {name: getattr(self, name) or limit for name, limit in shape}
        for name, limit in shape:
            if used[name] > limit:
                raise GatewrightError(f"The design has {limit} {name}, so a search cannot use {used[name]}.")
        return self.model_dump() | used | {"reach": self.chosen_reach}
