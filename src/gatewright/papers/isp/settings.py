"""The settings of config/experiments/isp.yaml, and the files that they name."""

from pathlib import Path
from typing import Annotated, Any

from pydantic import Field, NonNegativeInt, PositiveFloat, PositiveInt

from gatewright.blocks.isp.sensor import Buffering, load_sensor
from gatewright.config import Section, unknown_name
from gatewright.errors import GatewrightError
from gatewright.paths import ROOT

_SENSOR = "Name a file of config/sensors, or give the path of your own .yaml."


class OwnRecording(Section):
    frames: str = Field(description="It names the .npy or .npz file of raw frames.")
    sensor: str = Field(description="It names the sensor's YAML file.")


class IspExperiment(Section):
    device: str | dict[str, Any] = Field(description="Name a part of config/devices.yaml, or describe one.")
    clock_mhz: PositiveFloat
    seed: NonNegativeInt
    profiles: list[str] = Field(min_length=1, description=_SENSOR)
    frames: int = Field(ge=2, le=16, description="A frame rate needs two frames or more.")
    strategies: list[Buffering]
    study: str = Field(description=_SENSOR)
    recordings: dict[Annotated[str, Field(pattern=r"^[A-Za-z0-9_-]+$")], OwnRecording]
    shrink: PositiveInt = Field(description="It divides the width and height of the modelled sensors.")
    captures: bool = Field(description="It says whether to fetch and process the real captures.")


def sensor_file(sensor: str) -> str:
    """A bundled sensor by name, or the user's own by path."""
    bundled = {path.stem: str(path) for path in (ROOT / "config" / "sensors").glob("*.yaml")}
    if sensor not in bundled and not Path(sensor).is_file():
        raise GatewrightError(unknown_name("sensor", sensor, bundled) + " Or give a YAML file.")
    return bundled.get(sensor, sensor)


def recording_files(profiles: list[str], own: dict[str, Any], modelled: str) -> dict[str, dict[str, str]]:
    """The files of each profile, which the sensor model writes in `modelled`, and of each own recording."""
    names = {"frames": "frames.npy", "sensor": "sensor.yaml", "pattern": "pattern.npy"}
    found = {
        profile: {key: f"{modelled}/{profile}/{name}" for key, name in names.items()} for profile in profiles
    }
    for name, given in own.items():
        if name in found:
            raise GatewrightError(f"isp.recordings.{name} has the name of a profile. Give it another.")
        files = {key: Path(path).expanduser() for key, path in given.items()}
        if pattern := load_sensor(files["sensor"]).pattern:
            files["pattern"] = files["sensor"].parent / pattern
        for path in files.values():
            if not path.is_file():
                raise GatewrightError(f"isp.recordings.{name} needs the file {path}, which does not exist.")
        found[name] = {key: str(path) for key, path in files.items()}
    return found
