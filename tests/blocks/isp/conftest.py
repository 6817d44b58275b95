import math

import numpy as np
import pytest

from gatewright.blocks.isp.recording import Recording
from gatewright.blocks.isp.sensor import Sensor


@pytest.fixture(scope="session")
def make_sensor():
    def make(width=40, height=30, **settings):
        lens = {"fx": max(width, height), "fy": max(width, height), "cx": width / 2, "cy": height / 2}
        defaults = {"width": width, "height": height, "phases": 4, "frequencies": [80, 100], "lens": lens}
        return Sensor.checked(defaults | settings)

    return make


@pytest.fixture(scope="session")
def ideal():
    """One noiseless frame of a distance map, straight from the textbook's formula."""

    def record(sensor, distance_mm, amplitude=1500.0):
        distance_mm = np.broadcast_to(distance_mm, (sensor.height, sensor.width))
        planes = []
        for index, step in sensor.arrivals:
            phase = 4 * math.pi * sensor.frequencies[index].mhz * 1e6 * distance_mm / 299_792_458e3
            planes.append(2048 + amplitude * np.cos(phase - math.tau * step / sensor.phases))
        return Recording(sensor, np.clip(np.rint([planes]), 0, 4095).astype(np.uint16))

    return record
