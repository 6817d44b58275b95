"""Each model's scores for all of its test photos, by the engine's bit-exact model."""

from pathlib import Path

from gatewright.data.samples import Samples
from gatewright.engine.score import write_scores


def score_models(networks: list[Path], samples: list[Path], scores: list[Path]) -> None:
    for network, photos, path in zip(networks, samples, scores, strict=True):
        write_scores(network, Samples.load(photos).part("test"), path)
