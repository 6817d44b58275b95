import shutil

import numpy as np
from models import Model, small_convnet

from gatewright.dataflow import steps
from gatewright.settings import Settings

__all__ = ["Model", "write_build"]

SETTINGS = Settings(frames_per_second=200_000, reloadable=True, input_bits=24)


def write_build(folder, seed=0, like=None):
    """A small network's rtl/, its inputs and their expected outputs. `like` is a build to reload."""
    model, output = small_convnet(seed)
    path, inputs = model.save(output, folder)
    steps.write_network(
        folder, path, inputs, SETTINGS, like and steps.load_network(like / "network/network.onnx")
    )
    if like:
        shutil.copy(like / "folding.json", folder)
    else:
        steps.write_folding(folder, SETTINGS, False, 1)
    steps.write_rtl(folder, SETTINGS)
    np.save(folder / "expected.npy", model.values[output][:, 0])
    return folder
