"""Find Verilator, Yosys and the compilers: the user's own, or copies installed into the cache."""

from __future__ import annotations

import asyncio
import os
import platform
import re
import resource
import shutil
import subprocess
import sys
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache, partial
from pathlib import Path

from gatewright.eda.cache import cached_folder
from gatewright.errors import GatewrightError
from gatewright.files import digest

PACKAGES = ("verilator=5.052", "yosys=0.69", "gxx=16", "make")
# Installed apart, since only designs with a processor need them.
_FIRMWARE_PACKAGES = ("clang-20=20.1.8", "lld=20.1.8")
_FIRMWARE_PROGRAMS = {"clang": "clang-20", "lld": "ld.lld"}
# Verilator's Perl wrapper fails in a folder with a space, and only raises the stack limit.
_PROGRAMS = {"verilator": "verilator_bin", "yosys": "yosys", "cxx": "g++"}
_OLDEST = {"verilator": (5, 52), "yosys": (0, 69)}
_TITLES = {"verilator": "Verilator", "yosys": "Yosys", "cxx": "The C++ compiler"}
_ERROR_LINES = 20
# The linker names a full disk on a line that does not say "error".
_ERROR_LINE = re.compile(r"(?i)\berror\b|^%Warning|No space left")


@dataclass(frozen=True)
class Tool:
    name: str
    path: Path
    version: str

    def run(
        self,
        arguments: Sequence[str | Path],
        *,
        task: str,
        cwd: Path | None = None,
        cpu_seconds: int | None = None,
    ) -> str:
        """Run the tool and return what it printed. `task` completes "<tool> could not ..."."""
        result = _launch(self.path, arguments, cwd, cpu_seconds)
        title = _TITLES.get(self.name, self.name)
        if result.returncode < 0:
            raise GatewrightError(
                f"{title} could not {task}: it was stopped by signal {-result.returncode}. "
                f"If memory ran out, use fewer cores.\n{error_excerpt(result.stdout)}"
            )
        if result.returncode:
            raise GatewrightError(f"{title} could not {task}:\n{error_excerpt(result.stdout)}")
        return result.stdout


def error_excerpt(output: str) -> str:
    """The lines from a tool's first error on, or else its last ones."""
    lines = [line[:300] for line in output.splitlines()]
    errors = (index for index, line in enumerate(lines) if _ERROR_LINE.search(line))
    first = next(errors, max(0, len(lines) - _ERROR_LINES))
    return "\n".join(lines[first : first + _ERROR_LINES])


def tool(name: str) -> Tool:
    """The tool `verilator`, `yosys`, `cxx`, `clang` or `lld`, installed first if need be."""
    if own := _own_program(name):
        remedy = (
            f"Correct `tools: {name}` in the config (or GATEWRIGHT_{name.upper()}), "
            "or remove it to have the tool installed for you."
        )
        return _checked(name, os.path.expanduser(own), remedy)
    if not is_available(name):
        raise GatewrightError(
            "conda-forge has no Yosys for Arm. Install Yosys 0.69 or later yourself and name it as "
            "`tools: yosys` in the config (or GATEWRIGHT_YOSYS), or only simulate: `--no-synth`, or "
            "`synthesise: false`."
        )
    if name in _FIRMWARE_PROGRAMS:
        packages, title = list(_FIRMWARE_PACKAGES), "clang and lld"
    elif _is_arm():
        packages = [package for package in PACKAGES if not package.startswith("yosys")]
        title = "Verilator and a C++ compiler"
    else:
        packages, title = list(PACKAGES), "Verilator, Yosys and a C++ compiler"
    prefix = cached_folder("tools", digest(*packages)[:8], partial(_install, packages, title))
    program = prefix / "bin" / (_PROGRAMS | _FIRMWARE_PROGRAMS)[name]
    return _checked(name, str(program), f"Delete {prefix} to reinstall it.")


def is_available(name: str) -> bool:
    """Whether the user has named the tool, or it can be installed on this machine."""
    return name != "yosys" or not _is_arm() or bool(_own_program(name))


def install_all() -> list[str]:
    """Install every tool that this machine can have, and give their versions."""
    return [tool(name).version for name in _PROGRAMS | _FIRMWARE_PROGRAMS if is_available(name)]


def raise_stack_limit() -> None:
    """For child processes: Verilator recurses deeply, and its models keep wide temporaries on the stack."""
    _, most = resource.getrlimit(resource.RLIMIT_STACK)
    resource.setrlimit(resource.RLIMIT_STACK, (1 << 28 if most == resource.RLIM_INFINITY else most, most))


def _own_program(name: str) -> str | None:
    return os.environ.get(f"GATEWRIGHT_{name.upper()}")


def _is_arm() -> bool:
    return platform.machine().startswith(("aarch", "arm"))


@cache
def _checked(name: str, program: str, remedy: str) -> Tool:
    found = shutil.which(program)
    if found is None:
        raise GatewrightError(f"The {name} tool {program} is missing or not executable. {remedy}")
    path = Path(found).absolute()
    try:
        result = _launch(path, ["--version"])
    except OSError as error:
        raise GatewrightError(f"The {name} tool {path} does not start: {error}. {remedy}") from error
    number = re.search(r"(\d+)\.(\d+)", result.stdout)
    if result.returncode or number is None:
        raise GatewrightError(f"The {name} tool {path} is broken: {result.stdout.strip()[:300]!r}. {remedy}")
    if (int(number[1]), int(number[2])) < _OLDEST.get(name, (0, 0)):
        needed = next(package for package in PACKAGES if package.startswith(name)).replace("=", " ")
        raise GatewrightError(f"{path} is version {number[0]}, but {needed} or later is needed. {remedy}")
    return Tool(name, path, result.stdout.strip().splitlines()[0])


def _launch(
    path: Path, arguments: Sequence[str | Path], cwd: Path | None = None, cpu_seconds: int | None = None
) -> subprocess.CompletedProcess[str]:
    # Each tool finds its helpers (perl, the assembler, ABC) beside itself.
    environment = os.environ | {"PATH": f"{path.parent}{os.pathsep}{os.environ.get('PATH', os.defpath)}"}
    if not os.environ.get("GATEWRIGHT_VERILATOR"):
        environment.pop("VERILATOR_ROOT", None)  # it would belong to another installation
    raise_stack_limit()
    limit = ["/bin/sh", "-c", f'ulimit -t {cpu_seconds}; exec "$@"', "sh"] if cpu_seconds else []
    return subprocess.run(
        [*limit, path, *arguments],
        cwd=cwd,
        env=environment,
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        errors="replace",
    )


def _install(packages: Sequence[str], title: str, prefix: Path) -> None:
    import rattler  # only the first run needs it

    async def solve_and_install() -> None:
        gateway = rattler.Gateway(cache_dir=prefix.parent / "index")
        records = await rattler.solve(
            ["conda-forge"], packages, gateway, virtual_packages=rattler.VirtualPackage.detect()
        )
        await rattler.install(records, prefix, cache_dir=prefix.parent / "packages", show_progress=False)

    print(f"Installing {title} into {prefix} (once)", file=sys.stderr)
    try:
        asyncio.run(solve_and_install())
    except Exception as error:  # rattler's exceptions share no narrower base
        raise GatewrightError(
            f"Could not install {title} from conda-forge: {error}. Check the "
            "network and disk space and run again, or name your own under `tools:` in the config."
        ) from error
    # The compiler's specs name the prefix unquoted. Each is a copy, since installing wrote the prefix in.
    for specs in prefix.glob("lib/gcc/*/*/*specs"):
        if " " in str(prefix) and str(prefix) in (text := specs.read_text()):
            specs.write_text(text.replace(str(prefix), str(prefix).replace(" ", "\\ ")))


if __name__ == "__main__":
    try:
        print(*install_all(), sep="\n")
    except GatewrightError as failure:
        sys.exit(str(failure))
