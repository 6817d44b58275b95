"""Image files as people have them, turned into the pixels that a network sees."""

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageOps
from tqdm import tqdm

from gatewright.errors import GatewrightError

MAX_PIXELS = 170_000_000
_FORMATS = ("JPEG", "PNG", "BMP", "GIF", "TIFF", "WEBP", "PPM", "AVIF")
_FAULTS_SHOWN = 10


def read_images(paths: Sequence[Path], shape: Sequence[int], threads: int = 1) -> NDArray[np.uint8]:
    """[N, *shape] for a shape of (channels, height, width). One message names the unreadable files."""
    pixels = np.empty((len(paths), *shape), np.uint8)

    def read(index: int) -> str | None:
        try:
            pixels[index] = read_image(paths[index], shape)
        except GatewrightError as error:
            return str(error)
        return None

    with ThreadPoolExecutor(threads) as pool:
        outcomes = tqdm(pool.map(read, range(len(paths))), "images", len(paths), disable=None)
        faults = list(filter(None, outcomes))
    if faults:
        if len(faults) > _FAULTS_SHOWN:
            faults[_FAULTS_SHOWN:] = [f"... and {len(faults) - _FAULTS_SHOWN} more."]
        raise GatewrightError("\n".join(faults))
    return pixels


def read_image(path: str | Path, shape: Sequence[int]) -> NDArray[np.uint8]:
    """One image, upright, on white where it is transparent, and stretched to (channels, height, width)."""
    try:
        with Image.open(path, formats=_FORMATS) as image:
            if image.width * image.height > MAX_PIXELS:
                raise Image.DecompressionBombError
            # JPEG decodes several times faster at reduced size; twice the target keeps resizing smooth.
            image.draft(None, (2 * max(shape[1:]),) * 2)
            return fit(ImageOps.exif_transpose(image), shape)
    except Image.DecompressionBombError:
        raise GatewrightError(f"{path} has more than {MAX_PIXELS:,} pixels. Scale it down.") from None
    except (OSError, SyntaxError, ValueError, EOFError) as error:
        cause = "unknown format" if isinstance(error, Image.UnidentifiedImageError) else error
        raise GatewrightError(
            f"{path} is not a readable image ({cause}). Remove it, or save it again as PNG or JPEG."
        ) from None


def fit(image: Image.Image, shape: Sequence[int]) -> NDArray[np.uint8]:
    channels, height, width = shape
    if image.mode.startswith(("I", "F")):
        image = _to_eight_bits(image)
    if image.has_transparency_data:
        image = Image.alpha_composite(Image.new("RGBA", image.size, "white"), image.convert("RGBA"))
    image = image.convert("L" if channels == 1 else "RGB").resize((width, height), Image.Resampling.BILINEAR)
    return np.atleast_3d(np.asarray(image)).transpose(2, 0, 1)


def _to_eight_bits(image: Image.Image) -> Image.Image:
    """Pillow's own conversion clips at 255, which turns a 16-bit image white."""
    values = np.asarray(image, np.float64)
    full_scale = 1 if image.mode == "F" else 65535
    if not (values.min() >= 0 and values.max() <= full_scale):
        raise ValueError(f"its pixels lie outside 0 to {full_scale}")
    return Image.fromarray(np.rint(values * (255 / full_scale)).astype(np.uint8))
