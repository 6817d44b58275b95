import numpy as np
from builds import TO_RTL, run_stages
from models import Model, small_convnet

from gatewright.compiler.reload import reload
from gatewright.settings import Settings

__all__ = ["Model", "write_build"]

SETTINGS = Settings(frames_per_second=200_000, reloadable=True, input_bits=24)


def write_build(folder, seed=0, like=None):
    """A small network's rtl/, its inputs and their expected outputs. `like` is a build to reload."""
    model, output = small_convnet(seed)
    path, inputs = model.save(output, folder)
    if like:
        reload(path, inputs, like / "rtl", folder / "rtl")
    else:
        run_stages(TO_RTL, folder, path, inputs, SETTINGS)
    np.save(folder / "expected.npy", model.values[output][:, 0])
    return folder
