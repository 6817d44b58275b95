"""The one guard for every place that a user names with `--out`, and for the workflow's results.

A command replaces only files that it wrote itself and that are unchanged. It lists those, with their
checksums, in a hidden folder beside them. All other files stay, and the folder itself is never swapped.
"""

import os
import shutil
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path

from filelock import FileLock, Timeout

from gatewright.errors import GatewrightError
from gatewright.files import atomic_path, digest, file_digest, files_under
from gatewright.records import read_record, write_record

WORK = ".gatewright"
_LAST = "metrics.json"
"""Removed first and written last, so that it never describes a mixture of two runs."""
_LITTER = (".snakemake_timestamp", ".DS_Store")


def files_that_matter(path: Path) -> list[Path]:
    """The files under `path`, without those that Snakemake, Python and file browsers leave there."""
    return [file for file in files_under(path) if file.name not in _LITTER]


class OutputFolder:
    """A user's folder, as `guarded` gives it. `work` is a hidden folder for the command's own use."""

    def __init__(self, folder: Path, work: Path, remedy: str = "Move it, or choose another --out.") -> None:
        self.folder, self.work, self._remedy = folder, work, remedy
        self._listing = work / "published.json"

    @property
    def has_listing(self) -> bool:
        return self._listing.exists()

    def check(self, names: Iterable[str]) -> None:
        """Refuse if writing `names`, or removing the last run's files, would lose anything of the user's."""
        published = self._published()
        for name in sorted({*names, *published}):
            file = self.folder / name
            if os.path.lexists(file) and _checksum(file) not in published.get(name, []):
                origin = (
                    "was changed after the last run" if name in published else "is not from an earlier run"
                )
                raise GatewrightError(f"{file} {origin}, so it will not be replaced. {self._remedy}")

    def check_all_under(self, name: str) -> None:
        """Refuse unless the file or whole folder `name` could be removed without loss."""
        self.check(self._names_under(name))

    def adopt(self, name: str) -> None:
        """List the file or folder `name`, which was just written in place, as the last run's."""
        self._list({each: [_checksum(self.folder / each)] for each in self._names_under(name)})

    def claim(self, checksums: Mapping[str, str]) -> None:
        """Count files of these names and SHA-256 checksums as ours, besides the last run's."""
        old = self._published()
        self._list(old | {name: sorted({*old.get(name, []), new}) for name, new in checksums.items()})

    def keep_only(self, checksums: Mapping[str, str]) -> None:
        """Remove the last run's files that are not among these."""
        for name in self._published().keys() - checksums.keys():
            self._remove(Path(name))

    def forget(self) -> None:
        self._listing.unlink(missing_ok=True)

    def publish(self, source: Path, results: Iterable[str] = (".",)) -> None:
        """Replace the last run's files with copies of `results`, which are files or folders in `source`."""
        files = [file for result in results for file in files_under(source / result)]
        new = {str(file.relative_to(source)): file_digest(file) for file in files}
        old = self._published()
        self.check(new)
        # Listed first, so that an interrupted copy is still known to be ours.
        self.claim(new)
        if _LAST in old:
            (self.folder / _LAST).unlink(missing_ok=True)
        self.keep_only(new)
        for name in sorted(new, key=lambda name: name == _LAST):
            if old.get(name) != [new[name]] or not (self.folder / name).exists():
                with atomic_path(self.folder / name) as scratch:
                    shutil.copyfile(source / name, scratch)
        self._list({name: [checksum] for name, checksum in new.items()})

    def _names_under(self, name: str) -> list[str]:
        return [os.path.relpath(file, self.folder) for file in files_that_matter(self.folder / name)]

    def _remove(self, name: Path) -> None:
        (self.folder / name).unlink(missing_ok=True)
        with suppress(OSError):  # a folder that holds anything else stays
            for parent in name.parents[:-1]:
                (self.folder / parent).rmdir()

    def _published(self) -> dict[str, list[str]]:
        return read_record(self._listing)["files"] if self.has_listing else {}

    def _list(self, files: dict[str, list[str]]) -> None:
        write_record(self._listing, {"files": files})


def _checksum(file: Path) -> str:
    if file.is_symlink():
        return f"link to {file.readlink()}"
    return file_digest(file) if file.is_file() else "no file"


@contextmanager
def guarded(folder: Path, expected: Iterable[str] = (), owner: str = "") -> Iterator[OutputFolder]:
    """Lock `folder` for one `owner`, a command, and refuse at once if `expected` files are at risk."""
    output = OutputFolder(folder, folder / WORK / owner)
    try:
        output.work.mkdir(parents=True, exist_ok=True)
        with FileLock(output.work / "lock", timeout=0):
            output.check(expected)
            yield output
    except Timeout:
        raise GatewrightError(
            f"Another command is writing {folder}. Wait for it, or choose another --out."
        ) from None
    except OSError as error:
        raise GatewrightError(f"Cannot write into {folder}: {error}.") from None


@contextmanager
def writing_folder(folder: Path, owner: str, expected: Iterable[str] = ()) -> Iterator[Path]:
    """Yield an empty folder, whose files are published into `folder` if the block succeeds."""
    with guarded(folder, expected, owner) as output:
        staged = output.work / "staged"
        shutil.rmtree(staged, ignore_errors=True)
        staged.mkdir()
        yield staged
        try:
            output.publish(staged)
        except GatewrightError as error:
            raise GatewrightError(f"{error} This run's results are in {staged}.") from None
        shutil.rmtree(staged)


@contextmanager
def writing_file(path: Path) -> Iterator[Path]:
    """Yield a scratch path of the same name, which is published as `path` if the block succeeds."""
    if path.is_dir():
        raise GatewrightError(f"{path} is a folder. Name a file with --out.")
    with writing_folder(path.parent, f"file-{digest(os.fsencode(path.name))}", [path.name]) as staged:
        yield staged / path.name
