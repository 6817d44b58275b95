"""The settings under `mobilenet`."""

from typing import Annotated, Literal, Self

from pydantic import AfterValidator, Field, NonNegativeInt, PositiveFloat, PositiveInt, model_validator

from gatewright.config import Section, each_once
from gatewright.settings import Settings
from gatewright.training.settings import Batching

Size = Annotated[int, Field(ge=16, le=512)]
Stride = Annotated[int, Field(ge=1, le=2)]


class General(Section):
    data: Literal["imagenet-val", "digits"]
    epochs: NonNegativeInt = Field(description="Of training before it is quantised.")


class Layout(Section):
    pretrained: str | None = Field(
        pattern=r"^mobilenetv2_[\w.]+$",
        description="Name one of timm's MobileNetV2s, or give null to train the layout given here.",
    )
    stem: PositiveInt | None = None
    blocks: list[tuple[NonNegativeInt, PositiveInt, Stride]] = Field(
        [], description="[hidden, outputs, stride]"
    )
    head: PositiveInt | None = None

    @model_validator(mode="after")
    def _is_complete(self) -> Self:
        if not self.pretrained and not (self.stem and self.blocks and self.head):
            raise ValueError("Without `pretrained`, give `stem`, `blocks` and `head`")
        return self


class Training(Batching):
    balance: Literal["weights", "sampling", "none"] = "none"


class Farm(Section):
    data: Literal["plantvillage-potato", "digits"]
    epochs: PositiveInt = Field(description="Before pruning, and again after it.")
    kept_macs: float = Field(gt=0, le=1, description="The share that pruning leaves.")
    aware_epochs: NonNegativeInt
    aware_learning_rate: PositiveFloat


class Second(Section):
    name: str = Field(pattern=r"^[\w.]+$", description="One of timm's models.")
    pretrained: bool
    size: Size


class Mobilenet(Section):
    seed: NonNegativeInt
    general: General
    network: Layout
    sizes: Annotated[list[Size], AfterValidator(each_once)] = Field(min_length=1)
    training: Training
    farm: Farm
    second: Second
    simulated_photos: PositiveInt
    synthesise_unpacked: bool
    hardware: Settings

    @property
    def pretrained_models(self) -> list[str]:
        """Their names in timm."""
        names = [self.network.pretrained, self.second.name if self.second.pretrained else None]
        return [name for name in names if name]
