"""The `gatewright` command.

Each module of gatewright.commands is a subcommand. It has `add_parser(subparsers)`, which ends in
`parser.set_defaults(run=function)`; the function takes the parsed arguments and returns the exit status
or None. A subcommand that sets the default `extra_args=[]` gets the arguments that it does not know there.
Modules defer their heavy imports to that function, so that `--help` answers at once.
"""

import argparse
import importlib
import os
import pkgutil
import signal
import sys
from collections.abc import Sequence

import gatewright
from gatewright import commands
from gatewright.commands._options import Parser
from gatewright.errors import plain_message
from gatewright.processes import ending_on_signals


def main(argv: Sequence[str] | None = None) -> int:
    parser = argparse.ArgumentParser(prog="gatewright", description=gatewright.__doc__)
    subparsers = parser.add_subparsers(
        title="commands", metavar="COMMAND", required=True, parser_class=Parser
    )
    for module in pkgutil.iter_modules(commands.__path__):
        if not module.name.startswith("_"):
            importlib.import_module(f"{commands.__name__}.{module.name}").add_parser(subparsers)
    arguments, unknown = parser.parse_known_args(argv)
    if hasattr(arguments, "extra_args"):
        arguments.extra_args = unknown
    elif unknown:
        parser.error(f"unrecognised arguments: {' '.join(unknown)}")
    try:
        with ending_on_signals():
            return arguments.run(arguments) or 0
    except KeyboardInterrupt:
        return 128 + signal.SIGINT
    except Exception as error:
        if os.environ.get("GATEWRIGHT_TRACEBACK"):
            raise
        if message := plain_message(error):
            print(f"Error: {message}", file=sys.stderr)
            return 1
        print(
            f"Error: Gatewright did not expect this: {type(error).__name__}: {error}\n"
            "Check the inputs, or report it with what GATEWRIGHT_TRACEBACK=1 prints.",
            file=sys.stderr,
        )
        return os.EX_SOFTWARE
