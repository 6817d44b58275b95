"""network/report.json: what the user should know of a model's lowering."""

from pydantic import BaseModel

from gatewright.records import Record


class Agreement(BaseModel):
    samples: int
    samples_with_near_ties: int
    near_ties: dict[str, int]
    """By node, the elements that QONNX's executor rounds or ranks the other way."""
    whole_file_samples: int = 0
    """Those that also went through the model's own executor, on the untouched file."""
    litert: bool = False
    """Whether that executor is LiteRT's reference kernels, which every quantised tensor then equals."""


class LoweringReport(Record):
    host: list[str]
    """The host's share of the model, in words."""
    qonnx_executor: Agreement
