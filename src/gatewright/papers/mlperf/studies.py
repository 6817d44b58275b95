"""Each model's files, and the comparison of its RTL with LiteRT's reference kernels."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np

from gatewright.errors import GatewrightError
from gatewright.files import atomic_path
from gatewright.frontend.model_files import MAX_NODES
from gatewright.frontend.tflite import litert
from gatewright.frontend.tflite.reader import parse
from gatewright.papers.mlperf import samples
from gatewright.papers.mlperf.settings import MODELS, TinyModel
from gatewright.papers.mlperf.stand_in import write_stand_in
from gatewright.records import Record
from gatewright.runtime.reference import Reference
from gatewright.settings import Settings

_READERS = {"cifar": samples.cifar_images, "keywords": samples.keywords}


class Comparison(Record):
    samples: int
    mismatches: int
    """The inputs on which any output code differs from LiteRT's."""
    distinct_outputs: int
    """How many different results there were, which shows how much the inputs tested."""
    accuracy: float | None = None


def write_model(
    folders: list[Path], model: Path, inputs: Path, expected: Path, spec: Mapping[str, Any], seed: int
) -> None:
    wanted, data = TinyModel(**spec), {folder.name: folder for folder in folders}
    if wanted.file is None:
        write_stand_in(model, seed)
    elif (file := data[MODELS] / wanted.file).is_file():
        with atomic_path(model) as scratch:
            scratch.write_bytes(file.read_bytes())
    else:
        raise GatewrightError(f"There is no {file}. Give a `file` from config/datasets/{MODELS}.tsv.")
    graph, known = parse(model, MAX_NODES), {}
    shape = graph.inputs[0].shape
    if wanted.data:
        codes, known["labels"] = (array[: wanted.samples] for array in _READERS[wanted.data](data))
    else:
        codes = samples.seeded(shape, wanted.samples, seed)
    if codes[0].size != np.prod(shape):
        raise GatewrightError(f"{wanted.file} does not take the data `{wanted.data}`. Give its own, or none.")

    last = graph.operators[-1]
    batches = [[sample.reshape(shape)] for sample in codes]
    results = litert.run(model.read_bytes(), batches, [last.operands[0].index, last.output.index])
    before, known["outputs"] = (np.reshape(each, (len(codes), -1)) for each in zip(*results, strict=True))
    if last.kind == "SOFTMAX":
        known["scores"] = before.astype(np.int64) - last.operands[0].zero_point
    with atomic_path(inputs) as scratch:
        np.save(scratch, codes.reshape(-1, *shape[1:]))
    with atomic_path(expected) as scratch:
        np.savez(scratch, allow_pickle=False, **known)


def compare(inputs: Path, expected: Path, network: Path, outputs: Path, record: Path) -> None:
    known = np.load(expected)
    results = np.load(outputs).reshape(len(known["outputs"]), -1)
    differs = (results != known["outputs"]).any(axis=1)
    if "scores" in known:
        # The host's softmax could hide a difference. The simulation that wrote `outputs` has shown that the
        # RTL's codes before it are the integer network's.
        reference = Reference.load(network, Settings())
        (stream,) = reference.host.outputs
        scores = stream.values(reference.output_codes(reference.samples(np.load(inputs))))
        differs |= (scores.reshape(len(results), -1) != known["scores"]).any(axis=1)
    Comparison(
        samples=len(results),
        mismatches=int(differs.sum()),
        distinct_outputs=len(np.unique(results, axis=0)),
        accuracy=float((results.argmax(axis=1) == known["labels"]).mean()) if "labels" in known else None,
    ).save(record)
