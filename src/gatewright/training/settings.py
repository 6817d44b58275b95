"""How a classifier is trained. Rule files import this, so it needs no PyTorch."""

import re
from typing import Annotated, Any, Literal, Self

from pydantic import (
    AfterValidator,
    BeforeValidator,
    ConfigDict,
    Discriminator,
    Field,
    NonNegativeFloat,
    NonNegativeInt,
    PositiveFloat,
    PositiveInt,
    Tag,
    field_validator,
    model_validator,
)

from gatewright.config import Section, each_once

Fraction = Annotated[float, Field(ge=0, lt=1)]
Share = Annotated[float, Field(ge=0, le=1)]
Width = Annotated[int, Field(ge=2, le=16)]


class Widths(Section):
    weights: Width
    activations: Width


Bits = Annotated[
    Width | Widths,
    Field(description="Give a width from 2 to 16, or two, as in {weights: 4, activations: 8}."),
]
Seeds = Annotated[list[Annotated[int, Field(ge=0, lt=2**32)]], Field(min_length=1), AfterValidator(each_once)]


class Mlp(Section):
    topology: Literal["mlp"] = "mlp"
    dense: list[PositiveInt] = Field(default=[64, 64], description="The widths of the hidden dense layers.")
    dropout: Fraction = Field(
        default=0, description="After the first hidden dense layer, in the twin's training."
    )
    batch_norm: bool = True


class Convnet(Section):
    topology: Literal["convnet"] = "convnet"
    channels: list[PositiveInt] = Field(default=[8, 16, 16], description="One width for each convolution.")
    kernel: PositiveInt = 3
    padding: Literal["same", "valid"] = "same"
    pool: PositiveInt = Field(default=2, description="The side of each max pool; 1 leaves pooling out.")
    global_pool: bool = Field(default=False, description="Averages each channel before the dense layers.")
    dense: list[PositiveInt] = Field(default=[64], description="The widths of the hidden dense layers.")
    dropout: Fraction = Field(
        default=0, description="After the first hidden dense layer, in the twin's training."
    )
    batch_norm: bool = True


class Lenet(Section):
    topology: Literal["lenet5"] = "lenet5"
    dropout: Fraction = 0


class Alexnet(Section):
    topology: Literal["alexnet"] = "alexnet"
    narrowing: Literal[1, 2, 4, 8, 16] = Field(default=1, description="Divides every layer's width.")
    dropout: Fraction = 0


class Custom(Section):
    """The user's own function. All other keys are its options."""

    model_config = ConfigDict(extra="allow")
    topology: str

    @field_validator("topology")
    @classmethod
    def _names_a_function(cls, topology: str) -> str:
        if not re.fullmatch(r"[\w.]+:\w+", topology):
            raise ValueError(f"Write {', '.join(_BUILT_IN)}, or module:function for a network of your own")
        return topology


_BUILT_IN = {"convnet": Convnet, "mlp": Mlp, "lenet5": Lenet, "alexnet": Alexnet}


def _migrated(network: Any) -> Any:
    """Earlier releases named LeNet-5 and AlexNet by their module."""
    if isinstance(network, dict) and isinstance(topology := network.get("topology"), str):
        return network | {"topology": topology.removeprefix("gatewright.grid.networks:")}
    return network


def _section_name(network: Any) -> str:
    if isinstance(network, Section):
        return type(network).__name__
    topology = network.get("topology", "convnet") if isinstance(network, dict) else "convnet"
    return _BUILT_IN.get(str(topology), Custom).__name__


Network = Annotated[
    Annotated[Convnet, Tag("Convnet")]
    | Annotated[Mlp, Tag("Mlp")]
    | Annotated[Lenet, Tag("Lenet")]
    | Annotated[Alexnet, Tag("Alexnet")]
    | Annotated[Custom, Tag("Custom")],
    Discriminator(_section_name),
    BeforeValidator(_migrated),
]


class Augment(Section):
    """Random changes to 8-bit images. Amounts are the largest relative changes."""

    flip_horizontal: bool = False
    flip_vertical: bool = False
    transpose: bool = Field(default=False, description="Needs square images.")
    shift: Fraction = Field(default=0, description="As a share of the side; the border is mirrored.")
    brightness: Fraction = 0
    contrast: Fraction = 0
    colour: Fraction = Field(default=0, description="A gain for each channel.")


class Prune(Section):
    share: float = Field(
        default=0.75, gt=0, lt=1, description="The least share of the dense weights that goes."
    )
    block: int = Field(default=16, ge=2, description="The longest block of inputs in which a neuron chooses.")
    epochs: PositiveInt = 20
    learning_rate: PositiveFloat = 0.002
    distillation: Share = Field(
        default=0.5, description="The share of the loss that follows the unpruned twin."
    )


class FineTune(Section):
    epochs: NonNegativeInt = Field(default=5, description="0 only fits the scales.")
    batches: PositiveInt | None = Field(default=None, description="In an epoch; all, if not given.")
    shape_rounding: bool = Field(
        default=False, description="Makes the first convolution's rounding errors cancel."
    )
    learning_rate: PositiveFloat = Field(
        default=0.01, description="At 4 bits; it halves with each further bit."
    )
    distillation: Share = Field(
        default=0.5, description="The share of the loss that follows the twin's outputs."
    )


class Batching(Section):
    batch_size: int = Field(default=32, ge=2)
    learning_rate: PositiveFloat = Field(default=0.003, description="The schedule's peak.")
    balance: Literal["weights", "sampling", "none"] = Field(
        default="weights", description="Evens out the classes."
    )
    augment: Augment = Field(default_factory=Augment)
    mixup: NonNegativeFloat = Field(
        default=0, description="The parameter of the beta distribution of blends."
    )


class FloatTraining(Batching):
    network: Network = Field(default_factory=Convnet)
    epochs: NonNegativeInt = 30
    weight_decay: NonNegativeFloat = 0.05
    whiten: bool = Field(default=False, description="Learns a first 2-D convolution on decorrelated patches.")
    bfloat16: bool = Field(default=False, description="Trains the float stages in mixed precision.")
    threads: PositiveInt = Field(default=1, description="CPU threads for each job.")


class Training(FloatTraining):
    teacher: FloatTraining | None = Field(
        default=None, description="A `network`, and the settings that differ."
    )
    prune: Prune | None = None
    fine_tune: FineTune = Field(default_factory=FineTune)

    @field_validator("prune")
    @classmethod
    def _is_a_section(cls, prune: Prune | None) -> Prune:
        """YAML reads a bare `prune:` as null."""
        if prune is None:
            raise ValueError("Write {} to prune with the defaults, or leave it out")
        return prune

    @model_validator(mode="after")
    def _teacher_has_a_network(self) -> Self:
        if self.teacher and "network" not in self.teacher.model_fields_set:
            raise ValueError("`teacher` needs a `network`")
        return self

    def of_teacher(self) -> Self:
        assert self.teacher
        differing = {name: getattr(self.teacher, name) for name in self.teacher.model_fields_set}
        return self.model_copy(update={"mixup": 0} | differing)
