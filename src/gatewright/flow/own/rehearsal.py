"""Takes a user's topology, untrained, as far as the integer network, so that a refusal costs no training."""

import tempfile
from pathlib import Path
from typing import Any

from gatewright.data.samples import Samples
from gatewright.errors import GatewrightError
from gatewright.frontend.lower import lower
from gatewright.training.quantise import quantise
from gatewright.training.run import Run
from gatewright.training.settings import Training

_BITS = 4
_SAMPLES = 16


def rehearse(samples: Path, network: dict[str, Any]) -> None:
    with tempfile.TemporaryDirectory() as scratch:
        run = Run(Samples.load(samples), Training.checked({"network": network}), 0, Path(scratch))
        quantised = quantise(
            run.network, run.batches.sample(_SAMPLES), _BITS, _BITS, pixels=run.samples.are_pixels
        )
        run.export(quantised, model := Path(scratch, "model.onnx"))
        try:
            lower(model)
        except GatewrightError as error:
            reason = str(error).replace(f"{model}: ", "")
            raise GatewrightError(f"`{network['topology']}` cannot become hardware. {reason}") from None
