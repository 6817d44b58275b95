"""Options that are made from settings."""

import argparse
from collections.abc import Callable, Collection
from pathlib import Path
from typing import Any, Literal, get_args, get_origin


class Parser(argparse.ArgumentParser):
    """A subcommand's parser. `add_late` adds options only once it is chosen, so `--help` stays quick."""

    add_late: Callable[["Parser"], None] | None = None

    def parse_known_args(self, *arguments: Any, **keywords: Any) -> Any:
        if add_late := self.add_late:
            self.add_late = None
            add_late(self)
        return super().parse_known_args(*arguments, **keywords)


def add_model_options(parser: Parser, without: Collection[str] = ()) -> None:
    """The model, its inputs, and an option for each of a build's settings that has one."""
    parser.add_argument("model", type=Path, metavar="MODEL", help="a QONNX model")
    parser.add_argument(
        "--inputs", type=Path, metavar="X.npy", help="sample inputs (default: seeded random ones)"
    )
    parser.add_argument("--config", type=Path, metavar="FILE.yaml", help="further settings; options win")
    parser.add_late = lambda parser: _add_settings(parser, without)


def _add_settings(parser: Parser, without: Collection[str]) -> None:
    from gatewright.settings import options

    group = parser.add_argument_group("settings")
    for option in options():
        if option.name in without:
            continue
        field, text = option.field, (option.field.description or "").replace("%", "%%")
        if field.annotation is bool:
            group.add_argument(option.name, action="store_true", default=argparse.SUPPRESS, help=text)
            continue
        kinds = [field.annotation, *get_args(field.annotation)]
        choices = next((get_args(kind) for kind in kinds if get_origin(kind) is Literal), None)
        if field.default is not None:
            text += f" Default: {field.default}."
        # The settings convert and check the text.
        group.add_argument(
            option.name, metavar=option.metavar, choices=choices, default=argparse.SUPPRESS, help=text
        )


def keywords(arguments: argparse.Namespace, *left_out: str) -> dict[str, Any]:
    """The parsed arguments, as the Python function of the same name takes them."""
    return {name: value for name, value in vars(arguments).items() if name not in ("run", *left_out)}
