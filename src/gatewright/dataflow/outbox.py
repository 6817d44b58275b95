"""The folder given to `--out`. Work happens in a hidden folder of it; the user's files are never replaced."""

from __future__ import annotations

import hashlib
import shutil
from pathlib import Path
from types import TracebackType

from filelock import FileLock, Timeout

from gatewright.errors import GatewrightError
from gatewright.files import atomic_path
from gatewright.records import read_record, write_record

WORK = ".gatewright"


class Outbox:
    def __init__(self, folder: Path) -> None:
        self.folder, self.work = folder, folder / WORK
        self.built = self.work / "build"
        self._listing = self.work / "published.json"
        self._lock = FileLock(self.work / "lock", timeout=0)

    def __enter__(self) -> Outbox:
        try:
            self.work.mkdir(parents=True, exist_ok=True)
            self._lock.acquire()
        except Timeout:
            raise GatewrightError(
                f"Another build is writing {self.folder}. Wait for it, or choose another --out."
            ) from None
        except OSError as error:
            raise GatewrightError(f"Cannot write into {self.folder}: {error.strerror}.") from None
        try:
            # Before the work rather than after it, for the files that any build would write.
            at_risk = {"outputs.npy", "metrics.json", "rtl/design.json", *self._published()}
            self._refuse_to_replace([name for name in at_risk if (self.folder / name).exists()])
        except GatewrightError:
            self._lock.release()
            raise
        return self

    def __exit__(self, kind: type | None, error: BaseException | None, trace: TracebackType | None) -> None:
        self._lock.release()

    def take(self, file: Path, name: str) -> str:
        """A link to `file` under a plain name, since Snakemake gives meaning to some characters in paths."""
        # The name changes with the contents, so an older file put in its place is still seen as new.
        parts = (file, file.with_name(f"{file.name}.data"))
        target = f"given/{''.join(_digest(part)[:16] for part in parts if part.is_file())}/{name}"
        link = self.work / target
        if not link.exists() or not link.samefile(file):
            link.parent.mkdir(parents=True, exist_ok=True)
            link.unlink(missing_ok=True)
            link.symlink_to(file.resolve())
        return target

    def publish(self, results: list[str]) -> None:
        """Replaces the last build's files with this one's."""
        new, old = (
            {name: _digest(self.built / name) for name in self._files(self.built, results)},
            self._published(),
        )
        self._refuse_to_replace([name for name in {*new, *old} if (self.folder / name).exists()])
        # Listed first, so that an interrupted copy is still known to be ours.
        write_record(
            self._listing, {"files": {n: [*old.get(n, []), new.get(n, "")] for n in sorted({*new, *old})}}
        )
        (self.folder / "metrics.json").unlink(missing_ok=True)
        for name in old.keys() - new.keys():
            (self.folder / name).unlink(missing_ok=True)
        for name in new:
            with atomic_path(self.folder / name) as scratch:
                shutil.copyfile(self.built / name, scratch)
        write_record(self._listing, {"files": {name: [digest] for name, digest in new.items()}})

    def _published(self) -> dict[str, list[str]]:
        return read_record(self._listing)["files"] if self._listing.exists() else {}

    def _refuse_to_replace(self, names: list[str]) -> None:
        published = self._published()
        for name in sorted(names):
            file = self.folder / name
            if not file.is_file() or _digest(file) not in published.get(name, []):
                origin = (
                    "was changed after the last build"
                    if name in published
                    else "is not from an earlier build"
                )
                raise GatewrightError(
                    f"{file} {origin}, so it will not be replaced. Move it, or choose another --out."
                )

    @staticmethod
    def _files(root: Path, results: list[str]) -> list[str]:
        found = (file for name in results for file in (root / name, *sorted((root / name).rglob("*"))))
        return [
            str(file.relative_to(root))
            for file in found
            if file.is_file() and "__pycache__" not in file.parts
        ]


def _digest(file: Path) -> str:
    with file.open("rb") as opened:
        return hashlib.file_digest(opened, "sha256").hexdigest()


def summary(folder: Path) -> str:
    """What `gatewright build` prints at the end."""
    metrics = read_record(folder / "metrics.json")
    synthesised, agreement = "lut" in metrics, metrics["qonnx_executor"]

    def row(name: str, cycles: float, used: dict[str, float], folding: str) -> str:
        amounts = f"{used['lut']:>9,}{used['ff']:>9,}{used['dsp']:>6}{used['bram36']:>8g}"
        return f"{name:14}{cycles:>10,}{amounts}  {folding}"

    lines = [f"{'layer':14}{'cycles':>10}{'LUT':>9}{'FF':>9}{'DSP':>6}{'bram36':>8}  folding"]
    for layer in metrics["layers"]:
        folding = " ".join(f"{key}={value}" for key, value in layer["folding"].items())
        lines.append(
            row(layer["name"], layer["cycles"], layer if "lut" in layer else layer["predicted"], folding)
        )
    basis = "routed" if "routed_clock_mhz" in metrics else "nominal"
    origin = f"by Yosys; fits {metrics['device']}" if synthesised else "predicted, not synthesised"
    lines += [
        row("total", metrics["cycles_per_frame"], metrics if synthesised else metrics["predicted"], origin),
        "",
    ]
    lines += [
        f"{metrics['frames_per_second']:,.0f} frames/s at a {basis} {metrics['clock_mhz']:g} MHz; "
        f"latency {metrics['latency_cycles']:,} cycles"
        + (f"; longest logic path {metrics['logic_ns']:.2f} ns." if synthesised else "."),
        f"Bit-exact on {metrics['frames']:,} inputs, with and without stalls. QONNX's executor agrees "
        + (
            f"but for near-ties on {agreement['samples_with_near_ties']:,} of {agreement['samples']:,}."
            if agreement["near_ties"]
            else f"on all {agreement['samples']:,} compared."
        ),
        *metrics["host"],
        f"The RTL is in {folder / 'rtl'}; its README.md describes the ports.",
    ]
    return "\n".join(lines)
