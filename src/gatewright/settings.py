"""What users may ask of a build. The options, the schema and the reference table are made from this."""

from __future__ import annotations

import math
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Annotated, Any, Literal, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray
from pydantic import AfterValidator, Field, PositiveInt, field_validator
from pydantic.fields import FieldInfo

from gatewright.config import Section, merge, read_yaml
from gatewright.errors import GatewrightError
from gatewright.fidelity import DEFAULT_MAX_LOSS, OutputKind
from gatewright.frontend.fixed_point import FixedPoint
from gatewright.frontend.network import Tensor
from gatewright.hdl.names import require_identifier, require_top_name
from gatewright.loading import load_function, source_files
from gatewright.targets.devices import DEFAULT_DEVICE, Device, Resources, load_device

DEFAULT_CLOCK_MHZ = 100
DEFAULT_BITS, MOST_BITS = 8, 16
Bits = Annotated[int, Field(ge=2, le=MOST_BITS)]
Numbers = Annotated[list[float], Field(min_length=1)]
Identifier = Annotated[str, AfterValidator(require_identifier)]


def setting(default: Any, description: str, option: str = "", metavar: str = "", **bounds: Any) -> Any:
    """A field. With an `option`, the command line has it too, and Python a keyword of the same name."""
    extra: dict[str, Any] = {"option": option, "metavar": metavar} if option else {}
    return Field(default, description=description, json_schema_extra=extra or None, **bounds)


class StreamShape(Section):
    shape: list[PositiveInt] = Field(min_length=1)
    bits: int = Field(ge=1, le=62)
    lanes: PositiveInt

    @property
    def tensor(self) -> Tensor:
        return Tensor(math.prod(self.shape), self.bits, np.array([2**self.bits - 1]))


class CustomStage(Section):
    """The user's own RTL before or after the network."""

    module: Identifier
    files: list[Path] = Field(min_length=1)
    parameters: dict[Identifier, int] = {}
    reference: str = Field(pattern=r"^[\w.]+:\w+$", description="Write module:function.")
    input: StreamShape
    output: StreamShape
    burst: int = Field(0, ge=0)

    @property
    def folders(self) -> list[Path]:
        return list(dict.fromkeys(file.parent for file in self.files))

    def sources(self) -> list[Path]:
        """Its RTL, and the Python of its reference."""
        return [*self.files, *source_files(self.reference, self.folders)]

    def compute(self, frames: NDArray) -> NDArray[np.int64]:
        """The reference's output codes [frame, element]."""
        function = load_function(self.reference, self.folders)
        named = {key.lower(): value for key, value in self.parameters.items()}
        try:
            result = np.asarray(function(frames.reshape(-1, *self.input.shape), **named))
        except Exception as error:  # the user's code may raise anything
            raise GatewrightError(f"The reference {self.reference} failed: {error!r}.") from error
        if result.shape != (len(frames), *self.output.shape):
            raise GatewrightError(
                f"{self.reference} gave the shape {list(result.shape[1:])}, not {self.output.shape}."
            )
        return result.reshape(len(frames), -1).astype(np.int64)


class EngineSettings(Section):
    lanes: Literal[4, 8, 16] | None = setting(
        None,
        "Output channels at once, 12 DSPs each: by default the most that fit, or the fewest for `--fps`.",
    )
    packing: bool = setting(True, "Two weights in each DSP. Without it, LUTs make up the difference.")
    fusion: bool = setting(True, "Inner tensors stay on the chip.")
    prefetch: bool = setting(True, "Weights load while earlier layers compute.")
    reordering: bool = setting(True, "Weights lie in DRAM in the order that the array reads them.")


class Caps(Section):
    lut: int | None = setting(None, "The most LUTs; by default 80% of the part's.", "--max-lut", "N", ge=0)
    ff: int | None = setting(None, "The most flip-flops.", "--max-ff", "N", ge=0)
    dsp: int | None = setting(None, "The most DSPs.", "--max-dsp", "N", ge=0)
    bram36: float | None = setting(None, "The most 36-kbit blocks of RAM.", "--max-bram36", "N", ge=0)


class Settings(Section):
    """The settings of one build."""

    device: str | dict[str, Any] = setting(
        DEFAULT_DEVICE, "A part's name, or your own of the family `xc7` or `ecp5`.", "--device", "NAME"
    )
    arch: Literal["auto", "dataflow", "engine"] = setting(
        "auto",
        "A core for each layer, or an engine with weights in DRAM, which `auto` takes if they do not fit.",
        "--arch",
    )
    kernels: Literal["gatewright", "finn"] = setting(
        "gatewright", "`finn`: stock FINN's own RTL kernels and folding, for comparison.", "--kernels"
    )
    clock_mhz: float = setting(
        DEFAULT_CLOCK_MHZ, "A faster clock gets deeper pipelines.", "--clock-mhz", "MHZ", ge=1, le=1000
    )
    frames_per_second: float | None = setting(
        None, "Give the smallest design that reaches it, instead of the fastest.", "--fps", "N", gt=0
    )
    optimise: Literal["throughput", "latency"] = setting(
        "throughput",
        "The most frames per second, or the shortest time from a frame's first input to its last output.",
        "--optimise",
    )
    max_resources: Caps = setting(Caps(), "Caps on the resources.")
    input_bits: int = setting(128, "The widest input stream allowed.", "--input-bits", "N", ge=1, le=65536)
    output_bits: int = setting(256, "The widest output stream allowed.", ge=1, le=65536)
    input_type: FixedPoint | None = setting(
        None,
        "For an input with no quantiser: `s` (signed) or `u`, its bits, and its fraction bits.",
        "--input-type",
        "s8.4",
    )
    max_loss: float = setting(
        DEFAULT_MAX_LOSS,
        "The most, in percent, that Gatewright's own rounding may lose.",
        "--max-loss",
        "PERCENT",
        ge=0,
    )
    output_kind: OutputKind | None = setting(
        None, "How that loss is measured, where the model does not show it.", "--output-kind"
    )
    top_k: PositiveInt | None = setting(
        None, "Give the indices of the best classes instead of the scores.", "--top-k", "K"
    )
    folding: dict[str, dict[str, int | str]] = setting({}, "Fixed choices for some layers.")
    unrolling: Literal["per_layer", "uniform"] = setting(
        "per_layer",
        "`uniform` gives every layer the same limits on outputs, inputs and pixels at once: a baseline.",
        "--unrolling",
    )
    dram: Literal["none", "auto", "dense"] = setting(
        "none",
        "Weights that stream from DRAM: `auto` where it pays, `dense` for all dense layers too.",
        "--dram",
    )
    batch: int = setting(
        1,
        "Frames that share one reading of a dense layer's weights. Alone, it implies `dram: dense`.",
        "--batch",
        "G",
        ge=1,
        le=256,
    )
    reloadable: bool = setting(False, "Let AXI-Lite rewrite the weights.", "--reloadable")
    before: CustomStage | None = setting(None, "Your own RTL before the network.")
    after: CustomStage | None = setting(None, "Your own RTL after the network.")
    engine: EngineSettings = setting(EngineSettings(), "The engine's size and optimisations.")
    name: Annotated[str, AfterValidator(require_top_name)] = setting("network", "The top module's name.")
    stalled_frames: PositiveInt | None = setting(
        None, "Frames in the simulation with stalls, for designs that are slow to simulate; by default all."
    )
    trace: bool = setting(False, "Write waveforms.", "--trace")

    @field_validator("device")
    @classmethod
    def _known_device(cls, device: str | dict[str, Any]) -> str | dict[str, Any]:
        load_device(device)
        return device

    @field_validator("folding")
    @classmethod
    def _numbers_from_text(cls, folding: dict[str, dict[str, Any]]) -> dict[str, dict[str, Any]]:
        return {
            layer: {field: int(value) if str(value).isdecimal() else value for field, value in fields.items()}
            for layer, fields in folding.items()
        }

    @classmethod
    def gathered(cls, config: Path | None, keywords: Mapping[str, Any]) -> Self:
        """A config file's settings, with settings or options by name laid over them."""
        stored = read_yaml(config) if config else {}
        paths = {option.keyword: option.path for option in options()}
        for keyword, value in keywords.items():
            for key in reversed(paths.get(keyword, [keyword])):
                value = {key: value}
            stored = merge(stored, value)
        settings = cls.checked(stored)
        for side in ("before", "after"):
            if stage := getattr(settings, side):
                start = config.parent if config and side not in keywords else Path()
                stage.files = [(start / file).absolute() for file in stage.files]
        return settings

    @property
    def part(self) -> Device:
        return load_device(self.device)

    @property
    def budget(self) -> Resources:
        budget, caps = self.part.budget, self.max_resources.model_dump(exclude_none=True)
        return replace(budget, **{name: min(cap, getattr(budget, name)) for name, cap in caps.items()})

    @property
    def custom_stages(self) -> list[CustomStage]:
        return [stage for stage in (self.before, self.after) if stage]

    def changed(self) -> dict[str, Any]:
        """Those that differ from their defaults, as plain data."""
        return self.model_dump(mode="json", exclude_defaults=True)


class Quantising(Section):
    """How a float model is quantised. A width that is left out starts at 8 bits, and widens where it must."""

    weight_bits: Bits | None = setting(None, "The weights' width, from 2 to 16.", "--weight-bits", "N")
    activation_bits: Bits | None = setting(None, "The activations' width.", "--activation-bits", "N")
    input_bits: Bits | None = setting(None, "The width of the model's inputs.", "--input-bits", "N")
    max_bits: Bits | None = setting(
        None, "Let every width, stated or not, widen as far as this and no further.", "--max-bits", "N"
    )
    layer_bits: dict[str, Bits | tuple[Bits, Bits]] = setting(
        {},
        "Fixed widths of a layer's weights and inputs, by its name or a pattern with *.",
        "--layer-bits",
        "NAME=W[,I]",
    )
    symmetric: bool = setting(False, "One scale for each activation, and no zero points.", "--symmetric")
    mean: Numbers | dict[str, Numbers] = setting(
        [0.0], "Subtracted from the samples: one value, or one for each channel.", "--mean", "X"
    )
    std: Numbers | dict[str, Numbers] = setting([1.0], "Then divides them.", "--std", "X")
    saturate: bool = setting(
        False, "Let the host clip inputs far out of range, and not refuse them.", "--saturate"
    )
    input_shape: list[PositiveInt] | None = setting(
        None, "One sample's shape, if the model has none.", "--input-shape", "N"
    )

    @field_validator("layer_bits", mode="before")
    @classmethod
    def _widths_from_text(cls, given: Any) -> Any:
        if not isinstance(given, list):
            return given
        parts = [str(text).rpartition("=") for text in given]
        if not all(name for name, _, _ in parts):
            raise ValueError("Input should be NAME=BITS, or NAME=WEIGHT_BITS,INPUT_BITS")
        return {name: bits.split(",") if "," in bits else bits for name, _, bits in parts}

    @field_validator("mean", "std", mode="before")
    @classmethod
    def _numbers_from_arrays(cls, given: Any) -> Any:
        return given if isinstance(given, dict | list) else np.ravel(given).tolist()

    def layer_widths(self) -> dict[str, tuple[int, int]]:
        """For each name or pattern, the bits of the weights and of the inputs."""
        return {
            name: (bits, bits) if isinstance(bits, int) else bits for name, bits in self.layer_bits.items()
        }


class Option(NamedTuple):
    """A setting as the command line has it. Python takes it by its `keyword` too."""

    name: str
    metavar: str | None
    path: list[str]
    field: FieldInfo

    @property
    def keyword(self) -> str:
        return self.name.removeprefix("--").replace("-", "_")

    @property
    def takes_several(self) -> bool:
        return self.keyword in ("layer_bits", "mean", "std", "input_shape")


def options(kind: type[Section] = Settings) -> list[Option]:
    sections: list[tuple[list[str], type[Section]]] = (
        [([], kind), (["max_resources"], Caps)] if kind is Settings else [([], kind)]
    )
    return [
        Option(str(extra["option"]), str(extra["metavar"]) or None, [*prefix, name], field)
        for prefix, section in sections
        for name, field in section.model_fields.items()
        if isinstance(extra := field.json_schema_extra, dict)
    ]
