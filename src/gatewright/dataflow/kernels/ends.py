"""The two ends of a design: its ports, and the user's own RTL before or after the network."""

from __future__ import annotations

from collections.abc import Iterable

from gatewright.dataflow.kernels.base import Folding, Kernel
from gatewright.dataflow.layer_module import LayerModule
from gatewright.frontend.exact import divisors
from gatewright.frontend.network import Tensor
from gatewright.hdl.module import CLOCKED, Link
from gatewright.settings import CustomStage
from gatewright.targets.fabric import Fabric


class PortKernel(Kernel):
    """The input stream, which reads nothing, or the output stream. It has no logic; `simd` is its lanes."""

    kind = "port"
    any_speed = True

    def __init__(
        self, name: str, inputs: list[str], tensor: Tensor, choices: list[int], fabric: Fabric
    ) -> None:
        super().__init__(name, inputs, [tensor] * len(inputs), tensor, fabric)
        self.choices = choices

    @staticmethod
    def lanes_within(tensor: Tensor, bits: int) -> list[int]:
        return [lanes for lanes in divisors(tensor.size) if lanes == 1 or lanes * tensor.bits <= bits]

    def shapes(self) -> Iterable[Folding]:
        return [Folding(simd=lanes) for lanes in self.choices]

    def lanes(self, folding: Folding) -> tuple[list[int], int]:
        return [folding.simd] * len(self.inputs), folding.simd

    def emit(self, folding: Folding, module: LayerModule, sources: list[Link]) -> Link:
        return sources[0]


class CustomKernel(Kernel):
    kind = "custom"

    def __init__(self, name: str, source: str, stage: CustomStage, fabric: Fabric) -> None:
        super().__init__(name, [source], [stage.input.tensor], stage.output.tensor, fabric)
        self.stage = stage

    def shapes(self) -> Iterable[Folding]:
        return [Folding()]

    def lanes(self, folding: Folding) -> tuple[list[int], int]:
        return [self.stage.input.lanes], self.stage.output.lanes

    def emit(self, folding: Folding, module: LayerModule, sources: list[Link]) -> Link:
        sink = module.link("custom", self.stage.output.lanes, self.output.bits)
        module.instance(
            self.stage.module,
            self.stage.parameters,
            CLOCKED | sources[0].as_port("s_axis") | sink.as_port("m_axis"),
        )
        return sink
