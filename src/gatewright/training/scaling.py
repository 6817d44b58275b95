"""Brings every feature or channel of real-valued samples to one range, in which 8 bits serve them all."""

from typing import Self

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn

from gatewright.data.samples import Samples

LIMIT = 4.0
"""Scaled inputs lie within plus and minus this, which gives a normal feature a deviation of about 1."""
_FENCE = 12
"""In median deviations of the peaks. It lies over 5 standard deviations out for a normal feature."""


class InputScaling(nn.Module):
    """The model's first step, which the host runs. The float network is trained behind it too."""

    centre: Tensor
    step: Tensor

    def __init__(self, centre: Tensor, step: Tensor) -> None:
        super().__init__()
        self.register_buffer("centre", centre)
        self.register_buffer("step", step)

    @classmethod
    def fitted(cls, training: Samples) -> Self:
        """The range leaves out only what is far from the rest of its own class, so no class is clipped."""
        count, channels, *size = training.inputs.shape
        values = training.inputs.reshape(count, channels, -1)
        centre = np.median(values, axis=(0, 2))
        # A sample's peak stands for it, since a short pulse in a long sequence is no outlier.
        peaks = np.abs(values - centre[:, None]).max(axis=2)
        classes = [peaks[training.labels == label] for label in np.unique(training.labels)]
        reach = np.max([[_usual_peak(channel) for channel in members.T] for members in classes], axis=0)
        step = np.where(reach > 0, reach / LIMIT, 1)
        shape = (channels, *[1] * len(size))
        return cls(*(torch.tensor(each, dtype=torch.float32).view(shape) for each in (centre, step)))

    def forward(self, inputs: Tensor) -> Tensor:
        return ((inputs - self.centre) / self.step).clamp(-LIMIT, LIMIT)


def _usual_peak(peaks: NDArray[np.float32]) -> float:
    """The largest, or the fence beyond which they are outliers."""
    middle = np.median(peaks)
    deviations = np.abs(peaks - middle)
    if not deviations.any():
        return float(middle)
    return float(min(peaks.max(), middle + _FENCE * np.median(deviations[deviations > 0])))
