"""A small int8 TFLite model with random weights and the operators of MLPerf Tiny's four."""

from pathlib import Path

from gatewright.papers.mlperf.sketch import Sketch, fused

INPUT_SHAPE = (8, 8, 3)
CLASSES = 4


def write_stand_in(path: Path, seed: int = 0) -> Path:
    sketch = Sketch(seed)
    x = sketch.convolution(sketch.input(sketch.tensor((1, *INPUT_SHAPE))), 4, stride=2)
    y = sketch.convolution(sketch.convolution(x, 4, depthwise=True), 4, kernel=1, activation="NONE")
    x = sketch.add("ADD", [x, y], sketch.like(x, x.shape), "AddOptions", **fused("RELU"))
    x = sketch.pool(x, "AVERAGE_POOL_2D", 2, 2)
    x = sketch.add("RESHAPE", [x, [-1, 16]], sketch.like(x, (1, 16)))
    return sketch.save(path, sketch.softmax(sketch.dense(x, CLASSES)))
